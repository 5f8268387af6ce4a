"""How a table's columns are written, and how each becomes features."""

import json
import unicodedata
from collections.abc import Sequence
from typing import TYPE_CHECKING, Literal

import numpy as np

from gcensor_core.answers.profile import Kind
from gcensor_core.base.config import Config
from gcensor_core.data.features.scaling import Scaling

if TYPE_CHECKING:
    import pyarrow as pa

Decimal = Literal["point", "comma"]
DateOrder = Literal["dmy", "mdy", "ymd"]
_FORMAT, _UNUSED = b"gcensor.format", b"gcensor.unused"


class Format(Config):
    """How a column's cells are written, so that a new node's are read as the file's were."""

    kind: Kind
    decimal: Decimal = "point"
    unit: str = ""
    date_order: DateOrder | None = None
    separator: str = ","
    """Between the items of a list."""
    blanks: tuple[str, ...] = ()
    """Further texts that mean no value."""

    @classmethod
    def of(cls, field: "pa.Field") -> "Format":
        """As the reader noted it. A table from elsewhere goes by its types."""
        from gcensor_core.data.features.cells import kind_of

        noted = (field.metadata or {}).get(_FORMAT)
        return cls.model_validate_json(noted) if noted else cls(kind=kind_of(field.type))

    def metadata(self) -> dict[bytes, str]:
        return {_FORMAT: self.model_dump_json(exclude_defaults=True)}


class Clock(Config):
    """How a file wrote its edges' times, so that a new edge's time is read as theirs were."""

    format: Format = Format(kind="number")
    factor: float = 1.0
    """Brings a time as the file has it, with a date as epoch seconds, to the graph's unit."""

    def shown(self, time: float) -> float | str:
        """A stored time as the file meant it: a number, or a date such as 2024-01-31T09:30:00."""
        given = float(time / self.factor)
        if self.format.kind != "date":  # the division may leave a whole number a little off
            return float(np.rint(given)) if np.rint(given) * self.factor == time else given
        seconds, micros = divmod(round(given * 1e6), 10**6)
        return f"{np.datetime64(seconds, 's')}.{micros:06}".removesuffix(".000000")


class Encoding(Config):
    """How one column becomes features, in the order of the fields below."""

    column: str
    format: Format
    scaling: Scaling = Scaling()
    periods: tuple[float, ...] = ()
    """Of a date, in seconds. Each gives a sine and a cosine."""
    tokens: tuple[str, ...] = ()
    """Categories, tags or words."""
    weights: tuple[float, ...] = ()
    """Of words: their inverse document frequencies."""
    marks_missing: bool = False

    @property
    def width(self) -> int:
        numbers = len(self.scaling.centres) + 2 * len(self.periods)
        return numbers + len(self.tokens) + self.marks_missing


def unused_metadata(names: list[str]) -> dict[bytes, str]:
    """Notes the file's columns that are not features, which a new node may therefore carry."""
    return {_UNUSED: json.dumps(names)}


def unused_columns(table: "pa.Table") -> tuple[str, ...]:
    return tuple(json.loads((table.schema.metadata or {}).get(_UNUSED, "[]")))


def fold(text: str) -> str:
    """One spelling for texts that differ only in case, spacing or Unicode form."""
    return " ".join(unicodedata.normalize("NFKC", text).casefold().split())


def places_by_name(names: Sequence[str], known: Sequence[str]) -> np.ndarray:
    """Each name's place in `known`, or -1. Case and spacing count only to tell two names apart."""
    places = {fold(name): place for place, name in enumerate(known)}
    places |= {name: place for place, name in enumerate(known)}
    return np.array([places.get(name, places.get(fold(name), -1)) for name in names], np.int64)
