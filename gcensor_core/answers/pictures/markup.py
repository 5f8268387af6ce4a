"""Elements of SVG, HTML and GraphML. Every text and attribute goes through here, and stays text."""

from xml.etree.ElementTree import Element

from gcensor_core.answers.pictures.text import showable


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
