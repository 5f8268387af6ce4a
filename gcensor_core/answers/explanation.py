"""An explanation, and the ways to show and save it."""

from pathlib import Path
from typing import TYPE_CHECKING, cast, get_args

from gcensor_core.answers.pictures import render
from gcensor_core.answers.pictures.details import by_row
from gcensor_core.answers.pictures.page import to_fragment
from gcensor_core.answers.results import Edge, ExplanationData, PictureFormat
from gcensor_core.base.errors import InputError
from gcensor_core.base.files import staged

if TYPE_CHECKING:
    import pandas as pd


class Explanation(ExplanationData):
    def render(self, format: PictureFormat = "svg") -> str:
        """The picture, a page that holds it and the tables, or the graph for Gephi."""
        return render(self, format)

    def save(self, path: str | Path) -> None:
        """Write what `render` gives for the file's ending."""
        content = self.render(picture_format(Path(path), "path"))
        with staged(Path(path)) as scratch:
            scratch.write_text(content, encoding="utf-8")

    def to_frame(self, rows: bool = False) -> "pd.DataFrame":
        """A line for each of `edges`.

        With `rows`, a line for each of their listed rows, which has the row's own `source` and
        `target`, its type and time, and its columns under their names.
        """
        import pandas as pd

        if not self.edges:
            return pd.DataFrame(
                columns=[k for k, f in Edge.model_fields.items() if f.is_required()]
            )
        if rows:
            return pd.DataFrame(record for edge in self.edges for record in by_row(edge))
        return pd.DataFrame(edge.model_dump(mode="json") for edge in self.edges)

    def _repr_svg_(self) -> str:
        return self.render("svg")

    def _repr_html_(self) -> str:
        return to_fragment(self)


def picture_format(path: Path, field: str) -> PictureFormat:
    if (ending := path.suffix.lower().removeprefix(".")) not in get_args(PictureFormat):
        raise InputError(field, "End the file's name in .svg, .html or .graphml.")
    return cast(PictureFormat, ending)
