"""Removing edges on the Explain screen, which must never pass for the real answer."""

import json
import re

import networkx as nx
import pytest
from playwright.sync_api import expect

from browsing import IDS, MARKUP, button
from explaining import (
    ask,
    chance,
    drawn,
    ends,
    hold,
    open_node,
    saved,
    says,
    shows,
    strongest,
    table_row,
)

pytestmark = pytest.mark.usefixtures("drawn_models")


def test_a_click_removes_an_edge_or_moves_to_a_neighbour(stack, page):
    open_node(page, "..", threshold=0.4)
    picture, pair = page.locator(".whole .picture"), [MARKUP, ".."]
    nodes, edges = drawn(page)
    row = table_row(page, *pair)
    picture.hover(position=edges[frozenset(pair)]["at"])
    expect(row).to_have_class("stressed")
    picture.click(position=edges[frozenset(pair)]["at"])
    without = ask(stack, "..", threshold=0.4, remove_edges=[pair])
    label = ask(stack, "..")["prediction"]["label"]
    now = chance(without["prediction"]["probabilities"][label])
    expect(page.locator(".what-if")).to_have_text(re.compile(f"^What-ifWithout 1 edge.* to {now} "))
    says(page, without)
    expect(page.locator(".edges tbody tr").first).to_contain_text("removed")

    page.reload()
    expect(page.locator(".what-if")).to_contain_text("Without 1 edge")
    expect(page.get_by_label("Threshold")).to_have_value("0.4")
    assert "removed" in drawn(page)[1][frozenset(pair)]["classes"]
    assert drawn(page)[0][MARKUP]["at"] == pytest.approx(nodes[MARKUP]["at"])
    rows = sum(edge["rows_total"] for edge in without["edges"])
    assert saved(page, "GraphML").count("<edge ") == rows
    assert without["edges_total"] < len(edges)
    button(page, "Restore all").click()
    expect(page.locator(".what-if")).to_be_hidden()

    picture.click(position=nodes[IDS[2]]["at"])
    shows(page, IDS[2])
    page.go_back()
    shows(page, "..")


def test_the_counterfactual_is_one_click_away_and_is_marked_as_a_what_if(stack, page):
    answers = (ask(stack, node, reasons=True) for node in IDS[3:])
    real = next(answer for answer in answers if answer["reasons"]["counterfactual"])
    node, label, found = (
        real["node"],
        real["prediction"]["label"],
        real["reasons"]["counterfactual"],
    )
    open_node(page, node)
    button(page, "Try it").click()
    headline = f"What-if Node {node} would be predicted {found['prediction']['label']} "
    expect(page.get_by_role("heading", level=1)).to_contain_text(headline)
    verdict = page.locator(".headline")
    expect(verdict).to_contain_text(f"The real prediction is {label} (")
    expect(verdict).not_to_contain_text(re.compile("Misclassified|Correct"))
    expect(page.locator(".what-if")).to_be_in_viewport(ratio=1)
    expect(page.locator(".what-if")).to_contain_text(found["edges"][0][0])
    expect(button(page, f"Effect on {label}")).to_be_visible()
    expect(page.locator(".why h2")).to_have_text(f"Why the real prediction is {label}")
    assert "This is a what-if" in saved(page, "SVG") and "This is a what-if" in saved(page, "HTML")
    button(page, "Undo").click()
    shows(page, node)


def test_back_undoes_the_slider_and_then_the_removal(page):
    open_node(page, "n41")
    page.get_by_role("button", name="Remove the edge").first.click()
    expect(page.locator(".what-if")).to_contain_text("Without 1 edge")
    for threshold in ("0.3", "0.7"):
        page.get_by_label("Threshold").fill(threshold)
    page.go_back()
    expect(page.get_by_label("Threshold")).to_have_value("0.5")
    expect(page.locator(".what-if")).to_contain_text("Without 1 edge")
    page.go_back()
    shows(page, "n41")


def test_a_removal_that_is_still_loading_is_saved_and_outlasts_the_slider(stack, page):
    open_node(page, "n42")
    hold(page, lambda body: body.get("remove_edges") and body["threshold"] == 0.5)
    pair = ends(strongest(ask(stack, "n42"), 1)[0])
    table_row(page, *pair).get_by_role("button").click()
    about = nx.parse_graphml(saved(page, "GraphML")).graph
    assert [set(removed) for removed in json.loads(about["remove_edges"])] == [set(pair)]
    page.get_by_label("Threshold").fill("0.6")
    expect(page.locator(".what-if")).to_contain_text("Without 1 edge")
    expect(page.locator(".threshold strong")).to_have_text("0.60")
