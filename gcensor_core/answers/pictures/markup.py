"""Elements of SVG, HTML and GraphML. Every text and attribute goes through here, and stays text."""

from xml.etree.ElementTree import Element

from gcensor_core.answers.pictures.text import code_parts, showable


def tag(name: str, /, *content: Element | str, **attributes: object) -> Element:
    """`stroke_width` stands for `stroke-width`, and `class_` for `class`. None is left out."""
    element = Element(name)
    for key, value in attributes.items():
        if value is not None:
            text = f"{round(value, 2):g}" if isinstance(value, float) else str(value)
            element.set(key.rstrip("_").replace("_", "-"), showable(text))
    for part in content:
        if isinstance(part, Element):
            element.append(part)
        elif len(element):
            element[-1].tail = (element[-1].tail or "") + showable(part)
        else:
            element.text = (element.text or "") + showable(part)
    return element


def prose(sentence: str, name: str = "code", **attributes: object) -> list[Element | str]:
    """The content of an element, with each name that stood in backticks in a `name` of its own."""
    return [tag(name, part, **attributes) if code else part for part, code in code_parts(sentence)]


def number_cell(content: Element | str, cell: str = "td") -> Element:
    return tag(cell, content, class_="number")


def table(head: list[Element], rows: list[Element], kind: str | None = None) -> Element:
    whole = tag("table", tag("thead", tag("tr", *head)), tag("tbody", *rows), class_=kind)
    return tag("div", whole, class_="wide")
