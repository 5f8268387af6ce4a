"""Ways to drive and read the web page's Explain screen."""

import json
from urllib.parse import urlencode

from playwright.sync_api import expect

MODEL, WITHOUT_SCORER = "drawn/1", "drawn/2"


def chance(probability):
    return ">99%" if probability > 0.99 else f"{probability:.0%}"


def ask(stack, node, **more):
    return stack.http.post("/explain", json={"model": MODEL, "node": node} | more).json()


def open_node(page, node, model=MODEL, **more):
    page.goto("/#/explain?" + urlencode({"model": model, "node": node} | more))
    shows(page, node)


def shows(page, node):
    expect(page.get_by_role("heading", level=1)).to_contain_text(f"Node {node} is predicted")
    expect(page.locator(".explanation[aria-busy], .awaited")).to_have_count(0)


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


def table_row(page, a, b):
    remove = page.get_by_role("button", name=f"the edge from {a} to {b}")
    return page.get_by_role("table", name="Edges").get_by_role("row").filter(has=remove)


def ends(edge):
    """In the order that the page shows them."""
    return [edge["source"], edge["target"]][:: -1 if edge["direction"] == "backward" else 1]


def strongest(answer, count):
    return sorted(answer["edges"], key=lambda edge: -abs(edge["effect"]))[:count]


def saved(page, format):
    with page.expect_download() as download:
        page.get_by_role("button", name=f"Download {format}").click()
    return download.value.path().read_text()


def hold(page, wanted):
    """Gives a list of the requests for explanations that it keeps back, as `wanted` says."""
    held = []

    def decide(route):
        if wanted(route.request.post_data_json):
            held.append(route)
        else:
            route.continue_()

    page.route("**/explain", decide)
    return held
