"""Every listed edge as GraphML, with attributes that Gephi reads as place, colour and weight."""

from collections.abc import Iterator
from xml.etree.ElementTree import Element, indent, tostring

from gcensor_core.answers.pictures.layout import lay_out
from gcensor_core.answers.pictures.marks import OTHER, Palette, Strength, predictions
from gcensor_core.answers.pictures.markup import tag
from gcensor_core.answers.pictures.text import showable
from gcensor_core.answers.results import ExplanationData

TYPES = {str: "string", int: "int", float: "double", bool: "boolean"}
LEAST_WEIGHT = 0.001  # Gephi drops an edge of weight 0


def to_graphml(explanation: ExplanationData) -> str:
    layout, strength = lay_out(explanation, None), Strength(explanation.edges)
    palette, ids = Palette(explanation, explanation.nodes), _ids(list(layout.nodes))
    keys: dict[str, Element] = {}

    def data(owner: str, values: dict[str, object]) -> Iterator[Element]:
        for name, value in values.items():
            if value is not None:
                # Gephi knows its own attributes by their ids, which must differ between owners.
                key = f"graph_{name}" if owner == "graph" else name
                if key not in keys:
                    typed = {"attr.name": name, "attr.type": TYPES[type(value)]}
                    keys[key] = tag("key", id=key, for_=owner, **typed)
                yield tag(
                    "data", str(value).lower() if type(value) is bool else str(value), key=key
                )

    about = explanation.model_dump(include={"node", "split", "model", "edges_total", "truncated"})
    for title, prediction in predictions(explanation).items():
        name = title.lower().replace(" ", "_").replace("-", "_")
        about[f"{name}_label"] = prediction.label
        about[f"{name}_probability"] = prediction.probabilities[prediction.label]
    about["warnings"] = " ".join(explanation.warnings) or None
    graph = tag("graph", *data("graph", about), edgedefault="undirected")

    radius = 300 + 2 * len(layout.nodes)
    for name, node in layout.nodes.items():
        place, mark = (
            radius * layout.places[name],
            OTHER if node.label is None else palette[node.label],
        )
        values: dict[str, object] = {"label": name, "class": node.label, "distance": node.distance}
        values |= {"x": round(place.real, 1), "y": round(-place.imag, 1)}
        values |= {"size": 30 / (1 + node.distance)}
        values |= dict(zip("rgb", bytes.fromhex(mark.colour[1:]), strict=True))
        graph.append(tag("node", *data("node", values), id=ids[name]))
    for edge in explanation.edges:
        values = edge.model_dump(exclude={"source", "target"})
        values["weight"] = max(strength(edge), LEAST_WEIGHT)
        ends = {"source": ids[edge.source], "target": ids[edge.target]}
        graph.append(tag("edge", *data("edge", values), **ends))

    root = tag("graphml", *keys.values(), graph, xmlns="http://graphml.graphdrawing.org/xmlns")
    indent(root)
    return f'<?xml version="1.0" encoding="UTF-8"?>\n{tostring(root, "unicode")}\n'


def _ids(names: list[str]) -> dict[str, str]:
    """Each as it is if XML can hold it. An escaped one must not become another node's."""
    ids, taken = {}, set(names)
    for name in names:
        ids[name] = showable(name)
        while ids[name] != name and ids[name] in taken:
            ids[name] += "'"
        taken.add(ids[name])
    return ids
