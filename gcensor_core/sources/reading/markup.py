"""GraphML and GEXF. NetworkX would merge repeated nodes and invent those that edges name."""

import io
from collections import defaultdict
from collections.abc import Iterator
from xml.etree.ElementTree import Element, TreeBuilder

from defusedxml import DefusedXmlException
from defusedxml.ElementTree import DefusedXMLParser, iterparse

from gcensor_core.data.features.cells import quoted
from gcensor_core.sources.reading.document import Document
from gcensor_core.sources.reading.source import Source

_BOOKKEEPING = ("networkx_key",)


def read_markup(source: Source, data: bytes) -> Document:
    document = Document(source)
    titles: dict[str, dict[str | None, str]] = defaultdict(dict)  # by owner, then by key
    defaults: dict[str, dict[str, str]] = defaultdict(dict)
    graphs = 0
    for element, parents in _elements(source, data):
        tag = element.tag
        if tag in ("key", "attribute") and parents[-1].tag in ("graphml", "attributes"):
            owner = element.get("for") or parents[-1].get("class") or "all"
            title = element.get("attr.name") or element.get("title") or element.get("id", "")
            default = element.findtext("default")
            for kind in ("node", "edge") if owner == "all" else (owner,):
                titles[kind][element.get("id")] = title
                if default is not None:
                    defaults[kind][title] = default
        elif tag in ("node", "edge") and parents[-1].tag in ("graph", "nodes", "edges"):
            records = document.nodes if tag == "node" else document.edges
            values = _values(source, element, titles[tag])
            values |= {name: text for name, text in defaults[tag].items() if name not in values}
            records.add([element.get(name) for name in records.keys], values)
            document.directed |= element.get("directed") == "true" or _is_directed(element)
            del parents[-1][:1]  # keeps the tree small
        elif tag == "graph":
            document.directed |= _is_directed(element)
            graphs += len(parents) == 1
        elif tag == "hyperedge":
            source.warn(f"The hyperedges of {source.name} were not used. List them as pairs.")
    if graphs > 1:
        raise source.error(f"{source.name} holds {graphs} graphs. Save each in its own file.")
    return document


def _elements(source: Source, data: bytes) -> Iterator[tuple[Element, list[Element]]]:
    """Each element below the root once it is whole, without its namespace, and its ancestors."""
    parser = DefusedXMLParser(target=TreeBuilder(), encoding="utf-8")
    parents: list[Element] = []
    try:
        for event, element in iterparse(io.BytesIO(data.lstrip()), ("start", "end"), parser):
            if event == "start":
                element.tag = element.tag.rpartition("}")[2]
                if not parents and element.tag not in ("graphml", "gexf"):
                    what = f"{source.name} is XML that starts with {quoted(element.tag)}"
                    raise source.error(f"{what}. Export the graph as GraphML or GEXF.")
                parents.append(element)
            elif parents.pop() is not None and parents:
                yield element, parents
    except DefusedXmlException:
        cure = "Remove its DOCTYPE, and write their values in place."
        raise source.error(f"{source.name} declares XML entities. {cure}") from None


def _is_directed(element: Element) -> bool:
    return "directed" in map(element.get, ("edgedefault", "defaultedgetype", "type"))


def _values(source: Source, element: Element, titles: dict[str | None, str]) -> dict[str, str]:
    own = ("label", "weight", "kind", "start", "end", "timestamp")  # GEXF
    values = {name: element.attrib[name] for name in own if name in element.attrib}
    seen = set()
    for child in (*element.iterfind("data"), *element.iterfind("attvalues/attvalue")):
        key = child.get("key") or child.get("for") or child.get("id")
        title = titles.get(key, key or "")
        if len(child):
            source.warn(f"The drawing instructions in {source.name} were not used.")
        elif title not in _BOOKKEEPING:
            if title in seen:
                source.warn(f"Where {quoted(title)} has several values, the last was used.")
            seen.add(title)
            values[title] = child.get("value", child.text or "")
    return values
