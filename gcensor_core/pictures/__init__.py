"""An explanation as a picture, a page or a graph file. It needs only the `Explanation`."""

from gcensor_core.answers import Explanation, PictureFormat
from gcensor_core.errors import InputError, suggest
from gcensor_core.pictures.figure import to_svg
from gcensor_core.pictures.graphml import to_graphml
from gcensor_core.pictures.page import to_html

WRITERS = {"svg": to_svg, "html": to_html, "graphml": to_graphml}


def render(explanation: Explanation, format: PictureFormat) -> str:
    if format not in WRITERS:
        raise InputError("format", suggest(format, WRITERS))
    return WRITERS[format](explanation)
