import json
import re
from html.parser import HTMLParser
from xml.etree import ElementTree

import networkx as nx
import numpy as np
import pytest

from gcensor_core import Predictor, fit
from gcensor_core.answers.explanation import Explanation
from gcensor_core.answers.pictures.layout import DrawingLimits, lay_out
from gcensor_core.answers.reasons import Contribution, Counterfactual, Reasons
from gcensor_core.answers.results import Edge, FeaturesOnly, Node, Prediction, View, WhatIf
from gcensor_core.base.errors import InputError
from support import small_graph, small_spec

ODD = ["<script>x</script>", "\"'&amp;]]>", "\x00\x1b[2J\ufffe", r"\x00\x1b[2J\ufffe", "é" * 5000]


@pytest.fixture(scope="module")
def predictor():
    graph = small_graph()
    return Predictor(fit(small_spec(train__epochs=1), graph), graph)


def made_up(pairs, classes=("a", "b"), scored=True):
    """Of node "0", from edges (farther end, nearer end), the nearest first."""
    distance = {"0": 0}
    for far, near in pairs:
        distance.setdefault(far, distance[near] + 1)
    chances = np.random.default_rng(0).random(len(pairs)).tolist()
    edges = [
        Edge(
            source=far,
            target=near,
            hop=distance[near] + 1,
            probability=chance if scored else None,
            effect=chance - 0.5,
            effect_exact=True,
            view="positive" if chance > 0.5 else "negative",
            connected=True,
        )
        for chance, (far, near) in sorted(zip(chances, pairs, strict=True), reverse=True)
    ]
    prediction = Prediction(
        label=classes[0], probabilities=dict.fromkeys(classes, 1 / len(classes))
    )
    view = View(nodes=[], edges=[], prediction=prediction)
    return Explanation(
        node="0",
        split=None,
        prediction=prediction,
        edges=edges,
        edges_total=len(edges),
        nodes=[
            Node(id=name, distance=hops, label=classes[place % len(classes)])
            for place, (name, hops) in enumerate(distance.items())
        ],
        positive_view=view,
        negative_view=view,
        features_only=FeaturesOnly(prediction=prediction),
        truncated=False,
        warnings=list(classes[:5]),
    )


def star(count):
    return [(str(number), "0") for number in range(1, count + 1)]


class Panel:
    """What a reader finds by hovering: nodes by id, and edges by their ends."""

    def __init__(self, explanation, name):
        panel = ElementTree.fromstring(explanation.render()).find(f".//*[@class='{name}']")
        self.texts = [text.text for text in panel.iterfind(".//{*}text")]
        titled = [(part[0].text, part) for part in panel.iterfind(".//{*}title/..")]
        self.edges = {t.rpartition(": ")[0]: part for t, part in titled if part.get("d")}
        self.nodes = {t.rpartition(" (")[0]: part for t, part in titled if t.endswith(")")}

    def directions(self):
        at = {n: complex(float(p.get("cx")), float(p.get("cy"))) for n, p in self.nodes.items()}
        return {n: (p - at["0"]) / abs(p - at["0"]) for n, p in at.items() if n != "0"}


class Page(HTMLParser):
    def __init__(self, html):
        super().__init__()
        self.tags, self.attributes, self.texts = [], set(), []
        self.feed(html)

    def handle_starttag(self, tag, attributes):
        self.tags.append(tag)
        self.attributes |= {name for name, _ in attributes}

    def handle_data(self, text):
        self.texts.append(text)


def test_each_view_has_its_edges_and_its_prediction_in_the_layout_of_the_whole(predictor):
    explanation = predictor.explain("0", top=25)
    whole = Panel(explanation, "ego")
    listed = explanation.edges + explanation.left_out
    assert set(whole.edges) == {f"{e.source} - {e.target}" for e in listed}
    middle = explanation.edges[12].probability
    explanation = predictor.explain("0", middle, top=25).model_copy(update={"left_out": []})
    whole = Panel(explanation, "ego").directions()
    for side in ("positive", "negative"):
        panel, view = Panel(explanation, side), getattr(explanation, f"{side}_view")
        assert set(panel.edges) == {f"{a} - {b}" for a, b in view.edges}
        assert f"{view.prediction.probabilities[view.prediction.label]:.1%}" in panel.texts
        assert panel.directions() == pytest.approx({n: whole[n] for n in view.nodes[1:]}, abs=0.01)
    assert explanation.positive_view.edges + explanation.negative_view.edges


@pytest.mark.parametrize("scored", [True, False])
def test_width_follows_the_probability_or_else_the_size_of_the_effect(scored):
    explanation = made_up(star(8), scored=scored)
    drawn = Panel(explanation, "ego").edges
    edges = sorted(explanation.edges, key=lambda e: e.probability or abs(e.effect))
    widths = [float(drawn[f"{edge.source} - 0"].get("stroke-width")) for edge in edges]
    assert widths == sorted(widths) and widths[0] < widths[-1] / 2


def test_classes_take_the_palette_in_order_and_then_other_shapes():
    nodes = Panel(made_up(star(19), [f"c{n}" for n in range(20)]), "ego").nodes
    colours = "#0072B2 #E69F00 #009E73 #CC79A7 #56B4E9 #D55E00 #F0E442 #000000"
    assert " ".join(nodes[str(number)].get("fill") for number in range(8)) == colours
    assert nodes["8"].get("fill") == "#0072B2" and nodes["8"].tag != nodes["0"].tag
    pairs = star(20) + [(f"far{n}", str(1 + n % 20)) for n in range(40)]
    assert "21 other classes" in made_up(pairs, [f"c{n}" for n in range(500)]).render()


def test_a_hub_keeps_both_views_with_room_between_nodes_and_counts_what_it_leaves_out():
    hub = made_up(star(300) + [(f"far{n}", str(1 + n % 300)) for n in range(2700)])
    panel = Panel(hub, "ego")
    drawn = len(panel.edges)
    assert 100 < drawn < 200 and f"The other {3000 - drawn:,} are left out" in hub.render()
    own = [f"{edge.source} - 0" for edge in hub.edges if edge.hop == 1]
    assert own[0] in panel.edges and own[-1] in panel.edges
    x, y, r = np.array(
        [[n.get(k) for k in ("cx", "cy", "r")] for n in panel.nodes.values()], float
    ).T
    touching = np.hypot(x - x[:, None], y - y[:, None]) < r + r[:, None]
    assert touching.sum() == len(r)  # each touches itself
    assert nx.parse_graphml(hub.render("graphml")).number_of_edges() == 3000
    listed = hub.render("html").partition("Its own edges")[2]
    assert listed.count(">negative<") == sum(e.view == "negative" for e in hub.edges)


def test_an_edge_whose_path_was_trimmed_is_drawn_on_its_ring():
    whole = made_up([("1", "0"), ("2", "1"), ("3", "2")])
    edges = [edge for edge in whole.edges if edge.hop == 3]
    nodes = [node for node in whole.nodes if node.id != "1"]
    trimmed = whole.model_copy(update={"edges": edges, "nodes": nodes})
    layout = lay_out(trimmed, DrawingLimits())
    assert (layout.edges, layout.detached) == (edges, ["2"])
    assert [abs(layout.places[name]) for name in "23"] == pytest.approx(layout.rings[1:])
    assert "path not listed" in trimmed.render() and "top 1 of 3 edges" in trimmed.render()


def test_a_node_without_edges_and_a_new_node_are_drawn(predictor):
    for explanation in (
        predictor.explain("59"),
        predictor.explain("0", top=0).model_copy(update={"left_out": []}),
        predictor.explain("new", new_nodes=[{"id": "new", "features": {"1": 1}}]),
    ):
        assert list(Panel(explanation, "ego").nodes) == [explanation.node]
        assert list(nx.parse_graphml(explanation.render("graphml"))) == [explanation.node]
        assert Page(explanation.render("html")).tags.count("table") == 1
        assert explanation.to_frame().shape == (
            0,
            len(predictor.explain("0", top=1).to_frame().columns),
        )


def test_graphml_reads_back_with_every_field(predictor):
    explanation = predictor.explain("0")
    graph = nx.parse_graphml(explanation.render("graphml"))
    assert not graph.is_directed() and graph.number_of_edges() == explanation.edges_total
    for edge in explanation.edges:
        fields = edge.model_dump(exclude={"source", "target"})
        assert graph.edges[edge.source, edge.target] == fields | {"weight": edge.probability}
    found = {name: (node["class"], node["distance"]) for name, node in graph.nodes.items()}
    assert found == {node.id: (node.label, node.distance) for node in explanation.nodes}
    assert graph.graph["ego_graph_label"] == explanation.prediction.label


def test_odd_ids_and_labels_stay_text():
    explanation = made_up([(name, "0") for name in ODD], ODD)
    picture = ElementTree.fromstring(explanation.render("svg"))
    assert picture.find(".//{*}script") is None and ODD[0] in picture.itertext()
    for html in (explanation.render("html"), explanation._repr_html_()):
        page = Page(html)
        assert not {"script", "link", "img"} & set(page.tags)
        assert not {"src", "href"} & page.attributes and not re.search(r"url\(|@import|\x1b", html)
        assert {ODD[0], ODD[1], ODD[3]} <= set(page.texts) and "table" in page.tags
    graph = nx.parse_graphml(explanation.render("graphml"))
    assert len(graph) == 6 and set(ODD) - set(graph) == {ODD[2]}


def test_saving_goes_by_the_ending(predictor, tmp_path):
    explanation = predictor.explain("0", top=3)
    explanation.save(tmp_path / "new/picture.SVG")
    assert (tmp_path / "new/picture.SVG").read_text() == explanation._repr_svg_()
    with pytest.raises(InputError, match=r"\.svg, \.html or \.graphml"):
        explanation.save(tmp_path / "picture.png")
    with pytest.raises(InputError, match="Did you mean 'graphml'"):
        explanation.render("graphxml")
    assert explanation.to_frame().to_dict("records") == explanation.model_dump()["edges"]


def words(explanation, format):
    """All the text that a reader of the file gets."""
    content = explanation.render(format)
    if format == "html":
        return "".join(Page(content).texts)
    root = ElementTree.fromstring(content)
    parts = root.iterfind(".//{*}text" if format == "svg" else ".//{*}data")
    return " ".join("".join(part.itertext()) for part in parts)


@pytest.mark.parametrize("format", ["svg", "html", "graphml"])
def test_every_format_states_a_what_if_its_threshold_and_its_warnings(format):
    real = Prediction(label="b", probabilities={"a": 0.03, "b": 0.97})
    edits = WhatIf(remove_edges=[("7", "0")], add_edges=[("n", "0")], new_nodes=["n"], real=real)
    stored = made_up(star(3)).model_copy(update={"threshold": 0.625, "warnings": ["Go by `<b>`."]})
    text = words(stored.model_copy(update={"what_if": edits, "effect_class": "b"}), format)
    assert "This is a what-if" in text and "The real prediction is b (97.0%)." in text
    assert "Edges removed: 7 - 0." in text and "Edges added: n - 0." in text
    assert "Nodes added: n." in text and "is predicted" not in text
    assert format == "graphml" or re.search("[Ee]ffects? on b", text)
    text = words(stored, format)
    assert "0.625" in text and "Go by <b>." in text and "what-if" not in text.lower()


def test_a_real_what_if_reads_back_from_graphml(predictor):
    real = predictor.explain("0")
    pair = next((edge.source, edge.target) for edge in real.edges if edge.hop == 1)
    graph = nx.parse_graphml(predictor.explain("0", 0.3, remove_edges=[pair]).render("graphml"))
    about = graph.graph
    assert about["real_label"] == about["effect_class"] == real.prediction.label
    assert about["real_probability"] == real.prediction.probabilities[real.prediction.label]
    assert (about["threshold"], json.loads(about["remove_edges"])) == (0.3, [list(pair)])
    assert graph.nodes["0"]["label"] == "0 (what-if)"


def test_a_hub_gives_its_degree_and_draws_the_largest_effects_wherever_they_are():
    far = [(f"far{n}", str(1 + n % 300)) for n in range(900)]
    hub = made_up(star(300) + far + [(str(n), str(n + 1)) for n in range(1, 200)])
    middling = hub.edges[695:705]
    edges = [e.model_copy(update={"effect": -9.0}) if e in middling else e for e in hub.edges]
    hub = hub.model_copy(update={"edges": edges, "neighbours": 795})
    assert {f"{e.source} - {e.target}" for e in middling} <= set(Panel(hub, "ego").edges)
    assert "300 of its 795 neighbours" in words(hub, "svg")


def test_the_largest_effects_are_named_even_where_top_trims_them(predictor):
    best = max(predictor.explain("0").edges, key=lambda edge: abs(edge.effect))
    for format in ("svg", "html"):
        assert f"{best.effect:+.3f}" in words(predictor.explain("0", top=0), format)


@pytest.mark.parametrize("top", [0, 3])
def test_the_largest_effects_are_drawn_even_where_top_trims_them(predictor, top):
    whole, trimmed = predictor.explain("0"), predictor.explain("0", top=top)
    largest = sorted(whole.edges, key=lambda edge: -abs(edge.effect))[:10]
    assert {f"{e.source} - {e.target}" for e in largest} <= set(Panel(trimmed, "ego").edges)
    graph = nx.parse_graphml(trimmed.render("graphml"))
    assert all(graph.has_edge(edge.source, edge.target) for edge in largest)
    text = words(trimmed, "svg")
    assert f"and {len(trimmed.left_out)} more for their large effects" in text


def test_a_probability_is_written_on_its_own_side_of_the_threshold():
    explanation = made_up(star(1))
    edge = explanation.edges[0].model_copy(update={"probability": 0.49996, "view": "negative"})
    explanation = explanation.model_copy(update={"edges": [edge]})
    assert "0.49996" in Panel(explanation, "ego").texts
    assert "0.500" not in explanation.render("html")
    assert "No edge here joins the node." in Panel(explanation, "positive").texts


def test_the_page_leads_with_the_reasons_as_text():
    explanation = made_up(star(3))
    reasons = Reasons(
        label="a",
        baseline=-2,
        log_odds=1,
        columns=[
            Contribution(column=ODD[0], of="node", value=ODD[1], contribution=3.5),
            Contribution(column="age", of="node", value=None, contribution=-0.5),
        ],
        counterfactual=Counterfactual(edges=[("2", "0")], prediction=explanation.prediction),
        summary=f"It is `{ODD[0]}`.",
    )
    explanation = explanation.model_copy(update={"reasons": reasons})
    text = words(explanation, "html")
    assert f"{ODD[0]}The node{ODD[1]}+3.50ageThe nodemissing-0.50" in text
    assert "from -2.00, for a typical node, to +1.00" in text and "without the edge 2 - 0" in text
    assert text.index("It is") < text.index("Ego-graph")
    assert "script" not in Page(explanation.render("html")).tags
    assert all(f"It is {ODD[0]}." in words(explanation, format) for format in ("svg", "graphml"))
