"""What the reader concluded from one file's values alone, kept so that a model can overrule it."""

from typing import Literal

from gcensor_core.base.config import Config
from gcensor_core.data.features.schema import Format

Listing = Literal["one_way", "both_ways", "ascending"]


class SetAside(Config):
    """A column that gave no features: it was empty or constant, or its few cells all differed."""

    column: str
    of: Literal["node", "edge"]
    format: Format = Format(kind="category")
    cells: tuple[str | None, ...] = (None,)
    rows: tuple[int, ...] | None = None
    """Those that hold `cells`, while the others are blank. Null: every row holds the one cell."""


class Guesses(Config):
    set_aside: tuple[SetAside, ...] = ()
    label: str | None = None
    """The column that was taken for the label, although neither its name nor an option said so."""
    edge_type: str | None = None
    """What a column that is named like the edges' types holds, if that is the same for all."""
    listing: Listing | None = None
    """How the edges were listed, where nothing else told their direction."""
