"""An explanation as a picture, a page or a graph file. It needs only the `ExplanationData`."""

from gcensor_core.answers.pictures.figure import to_svg
from gcensor_core.answers.pictures.graphml import to_graphml
from gcensor_core.answers.pictures.page import to_html
from gcensor_core.answers.results import ExplanationData, PictureFormat
from gcensor_core.base.errors import InputError, suggest

WRITERS = {"svg": to_svg, "html": to_html, "graphml": to_graphml}


def render(explanation: ExplanationData, format: PictureFormat) -> str:
    if format not in WRITERS:
        raise InputError("format", suggest(format, WRITERS))
    return WRITERS[format](explanation)
