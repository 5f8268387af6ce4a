"""What a caller can say about the files of a graph, and how large they may be."""

from typing import Literal

from pydantic import Field, field_validator

from gcensor_core.base.config import Config
from gcensor_core.base.errors import InputError

_DELIMITERS = {"tab": "\t", "\\t": "\t", "space": " ", "comma": ",", "semicolon": ";", "pipe": "|"}


class ReadOptions(Config):
    """All are optional: a file that needs one gets an error or a warning that names it."""

    id_column: str | None = None
    """The column of node ids: a name or a 1-based position."""
    label_column: str | None = None
    """The column of classes, blank for an unlabelled node, or `none`."""
    split_column: str | None = None
    """The column that holds train, val and test, or `none`."""
    time_column: str | None = None
    """The column of dates or numbers that the time split orders nodes by, or `none`."""
    source_column: str | None = None
    """The column of the edge table that holds one end."""
    target_column: str | None = None
    """The column of the edge table that holds the other end."""
    edge_type_column: str | None = None
    """The column of the edge table that holds each edge's type, or `none`."""
    edge_time_column: str | None = None
    """The column of the edge table that holds each edge's date or time, or `none`."""
    directed: bool | None = None
    """Whether edges run from source to target: true or false."""
    ignore_columns: str | None = None
    """Columns of nodes or edges to leave out, separated by commas."""
    number_columns: str | None = None
    """Columns of nodes or edges to read as numbers, separated by commas."""
    category_columns: str | None = None
    """Columns of nodes or edges to read as categories, separated by commas."""
    text_columns: str | None = None
    """Columns of nodes or edges to read as free text, separated by commas."""
    tag_columns: str | None = None
    """Columns of nodes or edges to read as lists of tags, separated by commas."""
    vector_columns: str | None = None
    """Columns of nodes or edges to read as lists of numbers, separated by commas."""
    date_columns: str | None = None
    """Columns of nodes or edges to read as dates, separated by commas."""
    boolean_columns: str | None = None
    """Columns of nodes or edges to read as true or false, separated by commas."""
    missing_values: str | None = None
    """Texts that mean a blank label or feature, separated by commas."""
    decimal: Literal["point", "comma"] | None = None
    """The decimal mark of numbers such as 1,234: point or comma."""
    date_order: Literal["dmy", "mdy", "ymd"] | None = None
    """The order in dates such as 01/02/03: dmy, mdy or ymd."""
    encoding: str | None = None
    """The encoding of text files that are not UTF-8, such as cp1252 or utf-16."""
    delimiter: str | None = None
    """What separates cells: tab, space, comma, semicolon, pipe or one character."""
    nodes_header: int | None = Field(None, ge=0, le=1000)
    """The row of the node table that names the columns, or 0 if none does."""
    edges_header: int | None = Field(None, ge=0, le=1000)
    """The row of the edge table that names the columns, or 0 if none does."""
    nodes_sheet: str | None = None
    """The workbook's sheet of nodes: a name or a 1-based position."""
    edges_sheet: str | None = None
    """The workbook's sheet of edges: a name or a 1-based position."""
    stored_split: int | None = Field(None, ge=1)
    """Which of the file's splits to use, from 1."""

    @field_validator("*", mode="before")
    @classmethod
    def _as_a_form_sends_it(cls, value: object) -> object:
        """A form's empty field is unset, and a position may come as a number."""
        return None if value == "" else str(value) if type(value) is int else value

    @field_validator("decimal", mode="before")
    @classmethod
    def _name_the_mark(cls, value: object) -> object:
        return {".": "point", ",": "comma"}.get(str(value), value)

    @field_validator("delimiter")
    @classmethod
    def _check_delimiter(cls, value: str | None) -> str | None:
        mark = value and _DELIMITERS.get(value.lower(), value)
        if mark and (len(mark) > 1 or not mark.isascii() or mark.isalnum() or mark in '"\r\n\0'):
            raise InputError("", "Use tab, space, comma, semicolon, pipe or one punctuation mark.")
        return mark

    @field_validator("encoding")
    @classmethod
    def _check_encoding(cls, value: str | None) -> str | None:
        try:
            "a".encode(value or "utf-8")
        except (LookupError, ValueError):
            raise InputError("", "Unknown encoding. Use a name such as cp1252 or gbk.") from None
        return value


class Limits(Config):
    """Each applies to each file, and to the tables of several types of node or edge together."""

    unpacked_bytes: int = Field(2 * 2**30, gt=0)
    """The size of its content once decompressed."""
    cells: int = Field(300_000_000, gt=0)
    """Rows times columns: a short cell takes more room in memory than in a file."""
    columns: int = Field(50_000, gt=0)

    @classmethod
    def for_size(cls, unpacked_bytes: int) -> "Limits":
        """Where larger files than usual are allowed, they may hold more cells in proportion."""
        usual = cls()
        cells = usual.cells * max(unpacked_bytes, usual.unpacked_bytes) // usual.unpacked_bytes
        return cls(unpacked_bytes=unpacked_bytes, cells=cells)


class TooLargeError(InputError):
    """A file that is over one of the `Limits`."""
