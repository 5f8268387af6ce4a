"""The Explain screen, for a node as it is stored."""

import json
import re
from itertools import combinations

import pytest
from playwright.sync_api import expect

from browsing import CROWD, MARKUP, RISKY, button
from explaining import (
    MODEL,
    WITHOUT_SCORER,
    ask,
    drawn,
    ends,
    hold,
    open_node,
    saved,
    says,
    shows,
    strongest,
    table_row,
    visible,
)

pytestmark = pytest.mark.usefixtures("drawn_models")
COLOURS = ["#0072B2", "#E69F00", "#009E73", "#CC79A7", "#56B4E9", "#D55E00", "#F0E442", "#000000"]


def test_the_views_share_a_layout_and_follow_the_threshold(stack, page):
    open_node(page, MARKUP, draw=150)
    answer = ask(stack, MARKUP)
    says(page, answer)
    nodes, edges = drawn(page)
    for view in ("positive", "negative"):
        for id, node in drawn(page, view)[0].items():
            assert node["at"] == pytest.approx(nodes[id]["at"], abs=1)
    widths = [edges[frozenset((e["source"], e["target"]))]["width"] for e in answer["edges"]]
    assert widths == sorted(widths, reverse=True) and widths[0] > widths[-1]

    classes = list(answer["prediction"]["probabilities"])
    for node in answer["nodes"][:12]:
        label = node["label"] or stack.get(f"/predict/{node['id']}", model=MODEL)["label"]
        look, place = nodes[node["id"]], classes.index(label)
        assert (look["colour"], look["hollow"]) == (COLOURS[place % 8], not node["label"])
        assert (look["shape"] == "ellipse") == (place < 8)
    assert nodes[CROWD[0]]["hollow"]
    expect(page.get_by_role("list", name="Classes")).to_contain_text(RISKY)
    assert page.locator("main img, main b").count() == 0

    own = sorted(edge["probability"] for edge in answer["edges"] if edge["hop"] == 1)
    for threshold in (1, round(own[2], 2)):
        page.get_by_label("Threshold").fill(str(threshold))
        moved = ask(stack, MARKUP, threshold=threshold)
        says(page, moved)
        for view in ("positive", "negative"):
            assert visible(page, view) == set(map(frozenset, moved[f"{view}_view"]["edges"]))
    assert f"threshold={threshold}" in page.url
    page.get_by_label("Threshold").fill("0")
    expect(page.locator(".negative .bare")).to_contain_text("own edges are in the positive view")
    open_node(page, "n7")  # of the tenth class
    assert drawn(page)[0]["n7"]["shape"] != "ellipse"
    assert page.refused == []


def test_edges_show_their_direction_types_and_rows(stack, page):
    open_node(page, "n20")
    nodes, edges = drawn(page)
    own = {other: edges[frozenset(("n20", other))] for other in ("n10", "n30", "n21")}
    heads = {other: (edge["farHead"], edge["nearHead"]) for other, edge in own.items()}
    assert heads == {
        "n10": ("none", "triangle"),
        "n30": ("triangle", "none"),
        "n21": ("triangle", "triangle"),
    }
    assert own["n10"]["types"] == "<u>pays"
    picture, tooltip = page.locator(".whole .picture"), page.locator(".tooltip")

    def point_at(other):
        """Near the middle, where no farther edge crosses it."""
        middle, end = nodes["n20"]["at"], nodes[other]["at"]
        picture.hover(position={axis: 0.6 * middle[axis] + 0.4 * end[axis] for axis in "xy"})

    point_at("n30")
    expect(tooltip).to_contain_text(re.compile("^n20 → n30.*<u>pays, <i>sum</i> 6.5Click"))
    point_at("n21")
    row = table_row(page, "n21", "n20")
    row.get_by_text("2 rows").click()
    expect(row.get_by_role("listitem").filter(has_text="knows")).to_have_text(
        "→ knows, <i>sum</i> 12"
    )
    read = next(node["id"] for node in ask(stack, "n20")["nodes"] if node["label_is_input"])
    picture.hover(position=nodes[read]["at"])
    expect(tooltip).to_contain_text("The model reads this label")


def test_a_hub_is_drawn_in_part_and_listed_in_full(stack, page):
    open_node(page, CROWD[5])
    answer = ask(stack, CROWD[5])
    nodes, edges = drawn(page)
    assert answer["edges_total"] > 2000 and len(edges) == 60
    own = sum(edge["hop"] == 1 for edge in answer["edges"])
    expect(page.locator(".headline")).to_contain_text(f"covers {own} of its 69 neighbours")
    for a, b in combinations(nodes.values(), 2):
        assert abs(complex(*a["at"].values()) - complex(*b["at"].values())) > a["size"] / 2
    reached = {CROWD[5]}
    for _ in range(2):
        reached |= {end for pair in edges if pair & reached for end in pair}
    assert reached == set(nodes)

    button(page, f"All {answer['edges_total']:,}").click()
    expect(page.get_by_text(f"1–10 of {answer['edges_total']:,}")).to_be_visible()  # noqa: RUF001
    assert {frozenset(ends(edge)) for edge in strongest(answer, 10)} <= set(edges)
    first = page.locator(".edges tbody tr").first
    expect(first.get_by_role("link")).to_have_text(ends(strongest(answer, 1)[0]))
    button(page, "Drawn").click()
    first.hover()
    stressed = [pair for pair, edge in drawn(page)[1].items() if "stressed" in edge["classes"]]
    assert stressed == [frozenset(first.get_by_role("link").all_inner_texts())]


def test_odd_nodes_models_and_addresses_say_what_is_the_matter(stack, page):
    open_node(page, "alone", threshold="x", remove="{", draw=7)
    expect(page.get_by_role("list", name="Warnings")).to_contain_text("The node has no edges")
    open_node(page, "n7", WITHOUT_SCORER)
    says(page, ask(stack, "n7", model=WITHOUT_SCORER))
    expect(page.get_by_label("Threshold")).to_be_disabled()
    expect(page.get_by_role("list", name="Warnings")).to_contain_text("has no edge scorer")
    page.goto(f"/#/explain?model={MODEL}&node=<b>none")
    expect(page.get_by_role("alert")).to_contain_text("The graph has no node '<b>none'")


def test_the_keyboard_alone_explains_a_node(page):
    def tab_to(target):
        for _ in range(40):
            page.keyboard.press("Tab")
            if target.evaluate("(element) => element === document.activeElement"):
                return
        pytest.fail(f"Tab never reaches {target}")

    page.goto("/#/explain?model=drawn")
    tab_to(page.get_by_role("combobox", name="Node"))
    page.keyboard.type("N4")
    expect(page.get_by_role("listbox").get_by_role("option").nth(1)).to_contain_text("n40")
    for key in ("ArrowDown", "ArrowDown", "Enter"):
        page.keyboard.press(key)
    shows(page, "n40")
    page.get_by_label("Model").select_option(MODEL)
    expect(page.get_by_label("Threshold")).to_be_enabled()
    tab_to(page.get_by_label("Threshold"))
    page.keyboard.press("ArrowRight")
    expect(page).to_have_url(re.compile("threshold=0.51"))
    tab_to(page.locator(".edges").get_by_role("button", name="Remove the edge").first)
    page.keyboard.press("Enter")
    expect(page.locator(".what-if")).to_contain_text("Without 1 edge")
    expect(page.locator(":focus")).to_have_text("Restore")


def test_the_summary_and_columns_lead_and_the_pictures_do_not_wait_for_them(stack, page):
    held, answer = hold(page, lambda body: body.get("reasons")), ask(stack, "n31", reasons=True)
    page.goto(f"/#/explain?model={MODEL}&node=n31")
    says(page, answer)
    expect(page.locator(".summary")).to_contain_text("Working out")
    listed = page.get_by_role("list", name="Edges with the largest effects").get_by_role("listitem")
    expect(listed.first.locator(".ends bdi")).to_have_text(ends(strongest(answer, 1)[0]))
    held.pop().fulfill(status=503, json={"detail": "No room for `reasons`."})
    expect(page.get_by_role("alert").locator("code")).to_have_text("reasons")
    page.unroute_all()
    button(page, "Try again").click()

    reasons = answer["reasons"]
    expect(page.locator(".summary")).to_have_text(reasons["summary"].replace("`", ""))
    if len(reasons["columns"]) > 6:
        page.get_by_role("button", name="Show all").click()
    rows = page.get_by_role("list", name="Columns").get_by_role("listitem")
    expect(rows.locator(".name")).to_have_text([c["column"] for c in reasons["columns"]])
    shown = [
        float(text.replace("\N{MINUS SIGN}", "-"))
        for text in rows.locator(".figure").all_inner_texts()
    ]
    assert shown == pytest.approx([c["contribution"] for c in reasons["columns"]], abs=0.0051)
    own = page.locator("[data-of=node]").filter(has_text="<i>size</i>")
    expect(own.locator(".value")).to_have_text("1.25")
    assert page.locator("main i").count() == 0
    assert "Contribution" in saved(page, "HTML")


def test_a_probability_is_shown_on_its_own_side_of_the_threshold(stack, page):
    edge = next(
        e for e in strongest(ask(stack, "n32"), 10) if round(e["probability"], 2) > e["probability"]
    )
    threshold = round(edge["probability"], 2)
    open_node(page, "n32", threshold=threshold)
    row = table_row(page, *ends(edge))
    expect(row.locator(".badge")).to_have_text("negative")
    assert edge["probability"] - 0.001 < float(row.locator(".probability").inner_text()) < threshold
    open_node(page, "n33", threshold=0.505)
    expect(page.locator(".threshold strong")).to_have_text("0.505")


def test_a_pasted_id_is_found_and_focus_follows_a_neighbour(page):
    open_node(page, "n34")
    page.get_by_role("combobox", name="Node").fill("n35 ")
    expect(page.get_by_role("listbox").get_by_role("option")).to_contain_text("n35")
    page.keyboard.press("Enter")
    shows(page, "n35")
    expect(page.get_by_role("combobox", name="Node")).to_be_focused()
    page.get_by_role("table", name="Edges").get_by_role(
        "link", name=re.compile("^(?!n35)")
    ).last.press("Enter")
    expect(page.locator(".headline")).to_be_focused()
    expect(page.locator(".headline")).to_be_in_viewport(ratio=1)


def test_a_name_or_an_alias_is_resolved_anew_in_an_open_tab(stack, page):
    open_node(page, "n7")
    for version, wanted in ((2, "drawn"), (1, "drawn@champion")):
        assert stack.http.put(
            "/models/drawn/aliases/champion", json={"version": version}
        ).is_success
        open_node(page, "n7", wanted)
        expect(page).to_have_url(re.compile(f"model=drawn/{version}&"))
        expect(page.get_by_label("Model").locator(":checked")).to_contain_text("champion")


def test_a_phone_shows_every_effect_and_button_without_scrolling_sideways(page):
    page.set_viewport_size({"width": 390, "height": 800})
    open_node(page, MARKUP)
    button(page, "Probability").click()
    for part in page.locator(".edges :is(.effect, button), .why :is(.figure, button)").all():
        box = part.bounding_box()
        assert 0 < box["x"] < box["x"] + box["width"] < 390
    assert page.locator(".edges .scroller").evaluate("(e) => e.scrollWidth - e.clientWidth") == 0


def test_a_trimmed_answer_still_draws_the_largest_effects(stack, page):
    def trim(route):
        asked = route.request.post_data_json
        route.continue_(post_data=json.dumps(asked | {"top": min(asked["top"], 2)}))

    page.route("**/explain", trim)
    open_node(page, "n20")
    own = [edge for edge in ask(stack, "n20", top=2)["left_out"] if edge["hop"] == 1]
    nodes, edges = drawn(page)
    assert own and {frozenset(ends(edge)) for edge in own} <= set(edges)
    assert not any(nodes[edge["source"]].get("hollow") for edge in own)
