"""The label column: which one it is, and its classes."""

import re
from collections.abc import Sequence
from itertools import islice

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
_UNKNOWN = ("unknown", "unlabelled", "unlabeled")


def labelled_tables(tables: Sequence[Sheet]) -> list[bool]:
    """Which have a label. Among several, a table's label is known only by its name."""
    stated = [table.file.options.label_column is not None for table in tables]
    if len(tables) == 1 or any(stated):
        return [
            (given or len(tables) == 1) and not table.declines("label_column")
            for given, table in zip(stated, tables, strict=True)
        ]
    return [
        any(
            table.columns[place].null_count < len(table)
            for place in {*_named_labels(table)} - {*table.stated_many("ignore_columns")}
        )
        for table in tables
    ]


def _named_labels(nodes: Sheet) -> list[int]:
    named = [p for p in names.matching(nodes.names, names.LABEL) if not _is_caption(nodes, p)]
    if "x" in map(fold, nodes.names):  # beside which y may as well be a position
        return [place for place in named if fold(nodes.names[place]) != "y"]
    return named


def find_label(nodes: Sheet, taken: set[int]) -> int | None:
    """None for a table without labels."""
    if (stated := nodes.stated("label_column")) is not None:
        return stated
    free = [place for place in range(len(nodes.columns)) if place not in taken]
    usual = [place for place in names.matching(nodes.names, names.LABEL) if place in free]
    named = [place for place in _named_labels(nodes) if place in free]
    scalar = [place for place in free if not cells.is_list(nodes.columns[place].type)]
    if not named and all(title.isdigit() or not title for title in nodes.header or ()):
        scalar = scalar[-1:]  # the custom in files that do not name their columns
    pool = named or scalar
    fitting = list(islice((place for place in pool if _has_classes(nodes, place)), 13))
    if not all(named and _agree(nodes, fitting[0], other) for other in fitting[1:]):
        raise InputError(
            "label_column",
            f"Several columns of {nodes.file.name} could be the label, such as "
            f"{listing([nodes.names[place] for place in fitting[:12]], 12)}. Set label_column, "
            "to none if the nodes have no labels.",
        )
    last = [place for place in scalar if place not in usual][-1:]
    if choices := fitting or named or [place for place in last if _has_few_values(nodes, place)]:
        if not named and len(scalar) > 1:
            nodes.file.warn(
                f"The label is the column {quoted(nodes.names[choices[0]])}, as no other holds "
                "classes. If that is wrong, set label_column."
            )
        return choices[0]
    return None


def _has_few_values(nodes: Sheet, place: int) -> bool:
    """Whether it may be the label of a handful of nodes, or of nodes that are all of one class."""
    found = _label_text(nodes, place).unique().drop_null()
    return 0 < len(found) <= 10 and not any(_value(cell) % 1 > 0 for cell in found.to_pylist())


def copies_of_label(nodes: Sheet, label: int, taken: set[int]) -> list[int]:
    """Columns such as `class_name` beside `class`, which spell the same classes another way."""
    stem = re.sub("(id|name|code)$", "", names.key(nodes.names[label]))
    stems = "|".join(map(re.escape, (stem, *names.LABEL)))
    alike = re.compile(f"({stems})(id|idx|index|name|code|text|str|num|encoded)?")
    return [
        place
        for place, name in enumerate(nodes.names)
        if place not in taken | {label}
        and alike.fullmatch(names.key(name))
        and _agree(nodes, label, place)
    ]


def _label_text(nodes: Sheet, place: int) -> pa.Array:
    column = nodes.columns[place]
    if not cells.is_list(column.type):
        return nodes.text(place, "label_column")
    return cells.as_text(pc.binary_join(column.cast(pa.list_(cells.TEXT)), ";"))


def _agree(nodes: Sheet, a: int, b: int) -> bool:
    """Whether two columns divide the nodes into the same classes, of more than a node or two."""
    left, right = _label_text(nodes, a), _label_text(nodes, b)
    pairs = pc.binary_join_element_wise(left, right, "\n")
    return distinct(pairs) == distinct(left) == distinct(right) < len(pairs.drop_null())


def _has_classes(nodes: Sheet, place: int) -> bool:
    text = _label_text(nodes, place)
    count, filled = distinct(text), len(text) - text.null_count
    if not 1 < count <= min(filled - 1, max(filled / 2, 10), MOST_CLASSES):
        return False
    return not any(_value(cell) % 1 > 0 for cell in text.unique().drop_null().to_pylist())


def _is_caption(nodes: Sheet, place: int) -> bool:
    """To Gephi and GML a label is a node's name, and to Neo4j its type."""
    name, text = fold(nodes.names[place]), _label_text(nodes, place)
    filled, count = len(text) - text.null_count, distinct(text)
    if name in ("labels", "_labels", ":label"):
        return count == 1
    measured = any(_value(cell) % 1 > 0 for cell in text[:100].drop_null().to_pylist())
    # A table's last column is where a label belongs, so no other stands in for it.
    meant = nodes.noun == "row" and (filled < 8 or place == len(nodes.columns) - 1)
    return names.key(name) == "label" and count > 0.9 * filled and not (meant or measured)


def read_labels(nodes: Sheet, place: int) -> tuple[np.ndarray, list[str]]:
    file, column = nodes.file, f"column {quoted(nodes.names[place])}"
    y, classes = code_labels(file, _label_text(nodes, place), column)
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
        return np.full(len(text), UNLABELLED), []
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
    text = _without_minus_one(file, _one_spelling(file, text), where)
    classes = sorted(text.unique().drop_null().to_pylist(), key=class_order)
    _refuse_lists(classes, where)
    doubtful = [name for name in classes if fold(name) in cells.WORDS_FOR_NONE]
    if doubtful and file.options.missing_values is None:
        cure = "If it means unlabelled, put it in missing_values."
        file.warn(f"The label {listing(doubtful)} was read as a class. {cure}")
    return pc.index_in(text, pa.array(classes)).fill_null(UNLABELLED).to_numpy(), classes


def stated_blanks(file: InputFile) -> tuple[str, ...]:
    words = (file.options.missing_values or "").split(",")
    return tuple(word.strip() for word in words if word.strip())


def _blanked(file: InputFile, text: pa.Array) -> pa.Array:
    if file.options.missing_values is not None:
        return cells.without(text, stated_blanks(file))
    rest = cells.without(
        text.unique(), (*cells.NULLS, *cells.WORDS_FOR_NONE, *_UNKNOWN)
    ).drop_null()
    coded = pc.or_(pc.match_substring_regex(rest, _NUMBER), cells.among(rest, _BOOLEAN))
    # Among numbers NA can only be a blank. Among words it may be North America.
    words = cells.WORDS_FOR_NONE if len(rest) and not coded.false_count else ()
    blank = cells.among(text, (*cells.NULLS, *_UNKNOWN, *words))
    if blank.true_count:
        file.warn(
            f"Took the label {listing(text.filter(blank).unique().to_pylist())} as blank, in "
            f"{counted(blank.true_count, 'node')}. To choose such texts, set missing_values."
        )
    return pc.if_else(blank, cells.NO_TEXT, text)


def _one_spelling(file: InputFile, text: pa.Array) -> pa.Array:
    """Fraud, fraud and "fraud." as the commonest of them. Short codes such as a and A differ."""
    counts = dict(row.values() for row in text.drop_null().value_counts().to_pylist())
    usual: dict[str, str] = {}
    spelling = {
        name: usual.setdefault(fold(name).rstrip(".") if len(name) > 2 else name, name)
        for name in sorted(counts, key=lambda name: (-counts[name], name))
    }
    if odd := [name for name in spelling if spelling[name] != name]:
        file.warn(f"Took the label {quoted(odd[0])} for {quoted(spelling[odd[0]])}.")
    return cells.per_value(text, spelling.__getitem__)


def _without_minus_one(file: InputFile, text: pa.Array, where: str) -> pa.Array:
    """Beside classes that count upwards, -1 marks the unlabelled nodes."""
    others = set(text.unique().drop_null().to_pylist())
    if "-1" not in others or file.options.missing_values is not None:
        return text
    others.remove("-1")
    if others in ({"0"}, {"0", "1"}):
        raise InputError(
            "missing_values",
            f"In the {where}, -1 could be a class or mean no label. Set missing_values to -1 if "
            "it means no label, and to NaN if it is a class.",
        )
    if len(others) < 2 or not all(_value(name) >= 0 for name in others):
        return text
    file.warn("Took the label '-1' as blank. To choose such texts, set missing_values.")
    return cells.without(text, ("-1",))


def _refuse_lists(classes: list[str], where: str) -> None:
    """A cell lists classes if it is in brackets, or if its items are used apart from it too."""
    words = [name for name in classes if not re.match(r"\d+,\d+$", name)]  # 1,5 is a number
    lists = {name: re.split(r"""['"\s]*[;|,]['"\s]*""", name.strip("[]{}'\"")) for name in words}
    firsts = {items[0] for items in lists.values()}
    alone = {items[0] for items in lists.values() if len(items) == 1}
    for name, items in lists.items():
        apart = alone.intersection(items) or firsts.intersection(items[1:])
        if len(items) > 1 and (apart or re.match(r"\[.*\]$|\{.*\}$", name)):
            raise InputError(
                "label_column",
                f"The {where} has several labels in one cell, such as {quoted(name)}, and a node "
                "takes one. Keep one, or join them with + to make each combination a class.",
            )


def _value(name: str) -> float:
    try:
        return float(name.replace(",", "."))
    except ValueError:
        return np.nan


def class_order(name: str) -> tuple[float, str]:
    """Numbers by value, and then words."""
    value = _value(name)
    return value if np.isfinite(value) else np.inf, name
