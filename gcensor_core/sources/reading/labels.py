"""The label column: which one it is, and its classes."""

from collections import Counter

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from gcensor_core.base.errors import InputError
from gcensor_core.data.features import cells
from gcensor_core.data.features.cells import distinct, quoted
from gcensor_core.data.features.schema import fold
from gcensor_core.data.labels import UNLABELLED
from gcensor_core.sources.reading import names
from gcensor_core.sources.reading.ids import all_whole, plain_whole
from gcensor_core.sources.reading.input_file import InputFile, counted, listing
from gcensor_core.sources.reading.sheet import Sheet

MOST_CLASSES = 1000
_NUMBER = r"^[-+]?\d*[.,]?\d+([eE][-+]?\d+)?$"
_BOOLEAN = ("true", "false")


def find_label(nodes: Sheet, taken: set[int]) -> int:
    if (stated := nodes.stated("label_column")) is not None:
        return stated
    free = [
        place
        for place, column in enumerate(nodes.columns)
        if place not in taken and not cells.is_list(column.type)
    ]
    usual = [place for place in names.matching(nodes.names, names.LABEL) if place in free]
    named = [place for place in usual if not _is_caption(nodes, place)]
    if named:
        fitting = [place for place in named if _has_classes(nodes, place)] or named
        if len(fitting) > 1:
            nodes.file.warn(
                f"The label is the column {quoted(nodes.names[fitting[0]])}, but could be "
                f"{quoted(nodes.names[fitting[1]])}. If so, set label_column."
            )
        return fitting[0]
    others = [place for place in free if place not in usual]
    if not others:
        why = f"The column {quoted(nodes.names[usual[0]])} holds no classes" if usual else ""
        raise InputError(
            "label_column",
            f"{why or nodes.file.name + ' has no column for the label'}. Add a column of "
            "classes, or name one with label_column.",
        )
    if any(nodes.header or ()) and len(nodes.columns) - len(taken) > 1:
        nodes.file.warn(
            f"No column has both a usual name and classes, so the label is the last, "
            f"{quoted(nodes.names[others[-1]])}. If that is wrong, set label_column."
        )
    return others[-1]


def _has_classes(nodes: Sheet, place: int) -> bool:
    text = nodes.text(place, "label_column")
    return 1 < distinct(text) < len(text) - text.null_count


def _is_caption(nodes: Sheet, place: int) -> bool:
    """To Gephi and GML a label is a node's name, and to Neo4j its type."""
    name, text = fold(nodes.names[place]), nodes.text(place, "label_column")
    filled, count = len(text) - text.null_count, distinct(text)
    if name in ("labels", "_labels", ":label"):
        return count == 1
    measured = any(_value(cell) % 1 > 0 for cell in text[:100].drop_null().to_pylist())
    if name == "y" and "x" in map(fold, nodes.names):  # a position
        return measured or count > 0.5 * filled > 5
    # A table's last column is where a label belongs, so no other stands in for it.
    meant = nodes.noun == "row" and (filled < 8 or place == len(nodes.columns) - 1)
    return names.key(name) == "label" and count > 0.9 * filled and not (meant or measured)


def read_labels(nodes: Sheet, place: int) -> tuple[np.ndarray, list[str]]:
    file, column = nodes.file, f"column {quoted(nodes.names[place])}"
    y, classes = code_labels(file, nodes.text(place, "label_column"), column)
    fractions = [name for name in classes if _value(name) % 1 > 0]
    labelled = int((y != UNLABELLED).sum())
    guessed = file.options.label_column is None
    crowded = len(classes) > max(0.5 * labelled, 10 if guessed else 50)
    if crowded or (guessed and len(fractions) > 10):
        raise InputError(
            "label_column",
            f"The {column} has {len(classes):,} different values in {labelled:,} nodes, so they "
            f"are not classes. Set label_column to another of {listing(nodes.names, 12)}.",
        )
    return y, classes


def code_labels(file: InputFile, text: pa.Array, where: str) -> tuple[np.ndarray, list[str]]:
    """Each node's class or UNLABELLED, and the classes in order."""
    text = _blanked(file, text)
    if text.null_count == len(text):
        cure = "Fill some in, or set label_column."
        raise InputError("label_column", f"No node has a label in the {where}. {cure}")
    if all_whole(plain_whole(text.unique())):
        text = plain_whole(text)
    text = cells.per_value(text, cells.composed)
    spellings = text.unique().drop_null()
    if len(spellings) > MOST_CLASSES:
        raise InputError(
            "label_column",
            f"The {where} has {len(spellings):,} different values, and a model takes "
            f"{MOST_CLASSES:,} classes at most. Set label_column to a column of classes.",
        )
    if len(spellings) > 2 and cells.among(spellings, _BOOLEAN).false_count == 0:
        text = pc.utf8_lower(text)
    classes = sorted(text.unique().drop_null().to_pylist(), key=_order)
    _report_doubts(file, classes)
    return pc.index_in(text, pa.array(classes)).fill_null(UNLABELLED).to_numpy(), classes


def stated_blanks(file: InputFile) -> tuple[str, ...]:
    words = (file.options.missing_values or "").split(",")
    return tuple(word.strip() for word in words if word.strip())


def _blanked(file: InputFile, text: pa.Array) -> pa.Array:
    if file.options.missing_values is not None:
        return cells.without(text, stated_blanks(file))
    rest = cells.without(text.unique(), (*cells.NULLS, *cells.WORDS_FOR_NONE)).drop_null()
    coded = pc.or_(pc.match_substring_regex(rest, _NUMBER), cells.among(rest, _BOOLEAN))
    # Among numbers NA can only be a blank. Among words it may be North America.
    words = ("na", "n.a.", "none", ".", "-") if len(rest) and not coded.false_count else ()
    blank = cells.among(text, (*cells.NULLS, *words))
    if blank.true_count:
        file.warn(
            f"Took the label {listing(text.filter(blank).unique().to_pylist())} as blank, in "
            f"{counted(blank.true_count, 'node')}. To choose such texts, set missing_values."
        )
    return pc.if_else(blank, cells.NO_TEXT, text)


def _report_doubts(file: InputFile, classes: list[str]) -> None:
    doubtful = [
        name
        for name in classes
        if fold(name) in (*cells.WORDS_FOR_NONE, "unlabelled", "unlabeled")
        or (name == "-1" and "0" in classes)
    ]
    if doubtful and file.options.missing_values is None:
        file.warn(
            f"The label {listing(doubtful)} was read as a class. If it means unlabelled, put it "
            "in missing_values."
        )
    loose = {name: fold(name).rstrip(".") for name in classes}
    counts = Counter(loose.values())
    if alike := [name for name in classes if counts[loose[name]] > 1]:
        file.warn(f"The labels {listing(alike)} are separate classes. If not, spell them alike.")


def _value(name: str) -> float:
    try:
        return float(name.replace(",", "."))
    except ValueError:
        return np.nan


def _order(name: str) -> tuple[float, str]:
    """Numbers by value, and then words."""
    value = _value(name)
    return value if np.isfinite(value) else np.inf, name
