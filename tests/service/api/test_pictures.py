from xml.etree import ElementTree

import networkx as nx
import pytest

from gcensor_service import Client

BROWSER = "text/html,application/xhtml+xml,application/xml;q=0.9,image/webp,*/*;q=0.8"


@pytest.mark.parametrize(
    ("format", "kind"),
    [("svg", "image/svg+xml"), ("html", "text/html"), ("graphml", "application/graphml+xml")],
)
def test_the_routes_and_the_client_draw_the_same(stack, study, format, kind):
    drawn = Client(stack.url).explain("1", "study/1", top=4).render(format)
    query = {"format": format, "top": 4}
    for response in (
        stack.http.get("/explain/1", params=query | {"model": "study/1"}),
        stack.http.post("/explain", params=query, json={"node": "1", "model": "study/1"}),
    ):
        assert response.headers["content-type"].partition(";")[0] == kind
        assert response.text == drawn and "study/1" in drawn


@pytest.mark.parametrize(
    ("accept", "query", "kind"),
    [
        (BROWSER, {}, "text/html"),
        (BROWSER, {"format": "json"}, "application/json"),
        ("*/*", {}, "application/json"),
        ("application/json, text/html", {}, "application/json"),
        ("text/html;q=0.5, */*", {}, "application/json"),
        ("application/json;q=0.1, text/html; q=0.2", {}, "text/html"),
        (";q=x,,", {}, "application/json"),
    ],
)
def test_only_a_browser_gets_the_picture_unasked(stack, study, accept, query, kind):
    query = query | {"model": "study/1"}
    headers = stack.http.get("/explain/1", params=query, headers={"Accept": accept}).headers
    assert headers["content-type"].startswith(kind) and "Accept" in headers["vary"].split(", ")


def test_an_odd_id_breaks_neither_the_file_nor_its_name(stack, study):
    name = '../"Zoë\r\nX: 漢<svg>' + "x" * 3000
    new = {"new_nodes": [{"id": name, "features": {"1": 1}}], "add_edges": [[name, "1"]]}
    request = {"model": "study/1", "node": name} | new
    response = stack.http.post("/explain?format=graphml", json=request)
    assert nx.parse_graphml(response.text).has_edge(name.replace("\r\n", r"\r\n"), "1")
    end = f"_svg_{'x' * 37}-what-if.graphml"
    assert response.headers["content-disposition"] == (
        f'attachment; filename="node-_Zo__X__{end}"; '
        f"filename*=UTF-8''node-_Zo%C3%AB_X_%E6%BC%A2{end}"
    )
    picture = ElementTree.fromstring(stack.http.post("/explain?format=svg", json=request).content)
    assert picture.find(".//{*}svg") is None and "<svg>" in picture.get("aria-label")
