"""The Explain and Models screens."""

import json
import re
from itertools import combinations
from urllib.parse import urlencode

import pytest
from playwright.sync_api import expect

from browsing import CROWD, EDGES, IDS, MARKUP, NODES, RISKY, button, link
from own_data import upload

COLOURS = ["#0072B2", "#E69F00", "#009E73", "#CC79A7", "#56B4E9", "#D55E00", "#F0E442", "#000000"]
MODEL, WITHOUT_SCORER = "drawn/1", "drawn/2"


def chance(probability):
    return ">99%" if probability >= 0.995 else f"{probability:.0%}"


def ask(stack, node, **more):
    return stack.http.post("/explain", json={"model": MODEL, "node": node} | more).json()


def open_node(page, node, model=MODEL, **more):
    page.goto("/#/explain?" + urlencode({"model": model, "node": node} | more))
    shows(page, node)


def shows(page, node):
    expect(page.get_by_role("heading", level=1)).to_contain_text(f"Node {node} is predicted")


def says(page, answer):
    """Each panel has its own prediction."""
    views = {"Ego-graph": answer, "Positive view": answer["positive_view"]}
    for title, view in (views | {"Negative view": answer["negative_view"]}).items():
        label, shares = view["prediction"].values()
        said = page.get_by_role("region", name=title).locator(".prediction:not([aria-busy]) .said")
        expect(said).to_have_text(label + chance(shares[label]))


def drawn(page, view="whole"):
    """What Cytoscape holds: nodes by id, and edges by their ends."""
    found = page.locator(f".{view} .picture").evaluate("""(box) => {
        const cy = box._cyreg.cy, told = (e, at) => ({...e.data(), classes: e.classes(), at});
        return [cy.nodes(".member").map((node) => told(node, node.renderedPosition())),
                cy.edges().map((edge) => told(edge, edge.renderedMidpoint()))];
    }""")
    return {n["node"]: n for n in found[0]}, {frozenset(json.loads(e["key"])): e for e in found[1]}


def visible(page, view):
    return {ends for ends, edge in drawn(page, view)[1].items() if "absent" not in edge["classes"]}


@pytest.fixture(scope="module", autouse=True)
def models(stack):
    assert upload(stack, "drawn", NODES["buffer"].decode(), EDGES["buffer"].decode()).is_success
    spec = {
        "dataset": "drawn",
        "split": {"kind": "random", "train": 0.5, "val": 0.3},
        "encoder": {"hidden": 8},
        "train": {"epochs": 3, "lr": 0.03},
        "grid": {"method.name": ["gcensor", "supervised"]},
    }
    stack.ended(stack.submit(spec))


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
    open_node(page, "n7")  # of the tenth class
    assert drawn(page)[0]["n7"]["shape"] != "ellipse"
    assert page.refused == []


def test_a_click_removes_an_edge_or_moves_to_a_neighbour(stack, page):
    open_node(page, "..", threshold=0.4)
    picture, pair = page.locator(".whole .picture"), [MARKUP, ".."]
    nodes, edges = drawn(page)
    row = page.get_by_role("row").filter(has=button(page, f"Remove the edge from {MARKUP} to .."))
    picture.hover(position=edges[frozenset(pair)]["at"])
    expect(row).to_have_class("stressed")
    picture.click(position=edges[frozenset(pair)]["at"])
    without = ask(stack, "..", threshold=0.4, remove_edges=[pair])
    label = ask(stack, "..")["prediction"]["label"]
    now = chance(without["prediction"]["probabilities"][label])
    expect(page.locator(".what-if")).to_have_text(re.compile(f"^Without 1 edge.* to {now} "))
    says(page, without)

    page.reload()
    expect(page.locator(".what-if")).to_contain_text("Without 1 edge")
    expect(page.get_by_label("Threshold")).to_have_value("0.4")
    assert "removed" in drawn(page)[1][frozenset(pair)]["classes"]
    assert drawn(page)[0][MARKUP]["at"] == pytest.approx(nodes[MARKUP]["at"])
    with page.expect_download() as saved:
        button(page, "Download GraphML").click()
    rows = sum(edge["rows_total"] for edge in without["edges"])
    assert saved.value.path().read_text().count("<edge ") == rows
    assert without["edges_total"] < len(edges)
    button(page, "Restore all").click()
    expect(page.locator(".what-if")).to_contain_text("Click an edge")

    picture.click(position=nodes[IDS[2]]["at"])
    shows(page, IDS[2])
    page.go_back()
    shows(page, "..")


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
    row = page.get_by_role("row").filter(has=button(page, "Remove the edge from n21 to n20"))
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
    for a, b in combinations(nodes.values(), 2):
        assert abs(complex(*a["at"].values()) - complex(*b["at"].values())) > a["size"] / 2
    reached = {CROWD[5]}
    for _ in range(2):
        reached |= {end for ends in edges if ends & reached for end in ends}
    assert reached == set(nodes)

    button(page, f"All {answer['edges_total']:,}").click()
    button(page, "Effect").click()
    expect(page.get_by_text(f"1–10 of {answer['edges_total']:,}")).to_be_visible()  # noqa: RUF001
    best = max(answer["edges"], key=lambda edge: edge["effect"])
    first = page.locator(".edges tbody tr").first
    ends = [best["source"], best["target"]][:: -1 if best["direction"] == "backward" else 1]
    expect(first.get_by_role("link")).to_have_text(ends)
    button(page, "Drawn").click()
    first.hover()
    stressed = [ends for ends, edge in drawn(page)[1].items() if "stressed" in edge["classes"]]
    assert stressed == [frozenset(first.get_by_role("link").all_inner_texts())]


def test_odd_nodes_models_and_addresses_say_what_is_the_matter(stack, page):
    open_node(page, "alone", threshold="x", remove="{", draw=7)
    expect(page.get_by_role("list", name="Warnings")).to_contain_text("The node has no edges")
    open_node(page, "n7", WITHOUT_SCORER)
    says(page, ask(stack, "n7", model=WITHOUT_SCORER))
    expect(page.get_by_label("Threshold")).to_be_disabled()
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
    tab_to(page.get_by_role("button", name="Remove the edge").first)
    page.keyboard.press("Enter")
    expect(page.locator(".what-if")).to_contain_text("Without 1 edge")
    expect(page.locator(":focus")).to_have_text("Restore")


def test_no_screen_is_wider_than_a_phone(page):
    screens = {
        "explain?" + urlencode({"model": MODEL, "node": MARKUP}): ".edges td",
        f"explain?model={MODEL}": ".suggestions",
        "models/drawn": ".chart",
    }
    page.set_viewport_size({"width": 360, "height": 700})
    for screen, last in screens.items():
        page.goto(f"/#/{screen}")
        expect(page.locator(last).first).to_be_visible()
        assert page.evaluate("document.documentElement.scrollWidth") == 360, screen


def test_tokens_empty_lists_and_promotion(stack, page, guarded):
    def give(token):
        page.get_by_role("dialog").get_by_label("Token").fill(token)
        page.keyboard.press("Enter")

    page.goto(f"{guarded}/#/jobs")
    give("may-not")
    expect(page.get_by_role("dialog")).to_contain_text("That token is wrong")
    give("may-read")
    expect(page.locator(".empty")).to_contain_text("No jobs yet")
    link(page, "Datasets").click()
    expect(page.locator(".empty")).to_contain_text("Upload a dataset")
    page.goto(f"{guarded}/#/explain?model={MODEL}&node=n7")
    page.reload()
    with page.expect_download() as saved:
        button(page, "Download SVG").click()
    assert "<svg" in saved.value.path().read_text() and "may-" not in page.url

    link(page, "Models").click()
    link(page, "drawn").click()
    expect(page.get_by_text("Removing a random half changes")).to_be_visible()
    button(page, f"Promote {WITHOUT_SCORER}").click()
    expect(page.get_by_role("alert")).to_contain_text("Your token may only read")
    button(page, "Token").click()
    give("may-write")
    button(page, f"Promote {WITHOUT_SCORER}").click()
    expect(page.get_by_role("row", name=WITHOUT_SCORER)).to_contain_text("servingchampion")
    assert stack.get("/models/drawn")["serving"] == WITHOUT_SCORER
