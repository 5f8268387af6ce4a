"""Node ids: which column holds them, and that each names one node."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from gcensor_core.data.features.cells import (
    NO_TEXT,
    as_text,
    distinct,
    flags,
    floats,
    is_list,
    quoted,
)
from gcensor_core.sources.reading import names
from gcensor_core.sources.reading.input_file import counted
from gcensor_core.sources.reading.sheet import Sheet

_TOTAL = r"(?i)^(grand |sub)?(totals?|sum|summe|gesamt):?$"
_WHOLE = r"^(-?\d{1,15})(\.0+|,00?)$"  # longer ones may have been rounded
_EXPONENT = r"^\d(\.\d+)?[eE]\+(0\d|10)$"
_ROUNDED = r"^\d(\.\d+)?[eE]\+1[1-9]$"  # from 1e11 on, a spreadsheet saves a few digits only
_SAMPLE = 2000


@dataclass(frozen=True)
class NodeIds:
    """A table with one row for each node."""

    sheet: Sheet
    key: int  # the column by which edges name its nodes
    ids: pa.Array


def id_text(sheet: Sheet, place: int, option: str) -> pa.Array:
    column = sheet.columns[place]
    if pa.types.is_floating(column.type):
        exact = 2.0 ** (53 if pa.types.is_float64(column.type) else 24)
        if (np.abs(floats(column)) >= exact).any():
            raise sheet.file.error(
                f"The ids in the column {quoted(sheet.names[place])} of {sheet.file.name} are "
                "floating-point numbers too long to be exact. Export them as text or integers."
            )
    text = sheet.text(place, option)
    rounded = text[:_SAMPLE].filter(pc.match_substring_regex(text[:_SAMPLE], _ROUNDED))
    if len(rounded):
        sheet.file.warn(
            f"A spreadsheet may have rounded ids in {sheet.file.name}, such as "
            f"{quoted(rounded[0])}. Export long ids as text."
        )
    return text


def plain_whole(text: pa.Array) -> pa.Array:
    """7.0 as 7, and 1e+05 as 100000: pandas, R and NumPy each write whole numbers so."""
    exponent = pc.match_substring_regex(text, _EXPONENT)
    if exponent.true_count:
        text = pc.coalesce(as_text(pc.if_else(exponent, text, NO_TEXT).cast(pa.float64())), text)
    return pc.replace_substring_regex(text, _WHOLE, r"\1")


def all_whole(text: pa.Array) -> bool:
    return not pc.match_substring_regex(text, r"^-?\d+$").false_count


def find_id(nodes: Sheet, ends: Sequence[pa.Array]) -> int:
    if (stated := nodes.stated("id_column")) is not None:
        return stated
    label = None if nodes.declines("label_column") else nodes.stated("label_column")
    usual = [place for place in names.matching(nodes.names, names.ID) if place != label]
    named = [p for p, name in enumerate(nodes.names) if names.stands_for(name, nodes.file.type)]
    if usual := [place for place in named if place != label][:1] + usual:
        return max(usual, key=lambda place: coverage(nodes, place, ends))
    if nodes.has_index and len(nodes.columns) > 2 and label != 1:
        # Row names are the ids, unless the next column suits the edges as well.
        unique = _is_scalar(nodes, 1) and distinct(nodes.text(1, "id_column")) > 0.9 * len(nodes)
        if unique and coverage(nodes, 1, ends) >= max(coverage(nodes, 0, ends), 0.01):
            return 1
    return int(label == 0)


def coverage(nodes: Sheet, place: int, ends: Sequence[pa.Array]) -> float:
    """The share of edge ends that a column holds, from a sample."""
    sample = pa.concat_arrays([end[:_SAMPLE] for end in ends]).drop_null()
    if not (len(sample) and _is_scalar(nodes, place)):
        return 0
    ids = plain_whole(nodes.text(place, "id_column"))
    return pc.is_in(plain_whole(sample), ids).true_count / len(sample)


def better_id(nodes: Sheet, place: int, ends: Sequence[pa.Array]) -> str:
    """A sentence about another column that suits the edges, if one does."""
    others = [other for other in range(min(len(nodes.columns), 40)) if other != place]
    for other in others:
        unique = _is_scalar(nodes, other) and distinct(nodes.text(other, "")) > 0.9 * len(nodes)
        if unique and coverage(nodes, other, ends) > max(0.5, coverage(nodes, place, ends)):
            return f" The edges fit the column {quoted(nodes.names[other])}: set id_column to it."
    return ""


def one_row_each(nodes: Sheet, place: int, ends: Sequence[pa.Array], skip: set[int]) -> Sheet:
    """Without a row of totals and exact repeats. The columns `skip` may differ between repeats."""
    ids, file = id_text(nodes, place, "id_column"), nodes.file
    last = ids[-1:]
    totals = nodes.noun == "row" and pc.match_substring_regex(last, _TOTAL).true_count
    if totals and not any(pc.is_in(end, last).true_count for end in ends) and len(ids) > 1:
        file.warn(f"Skipped {nodes.where(-1)}, {quoted(last[0])}, as a row of totals.")
        nodes, ids = nodes.keep(np.arange(len(ids)) < len(ids) - 1), ids[:-1]
    column = f"the column {quoted(nodes.names[place])}"
    if ids.null_count:
        raise file.error(
            f"There is no id in {column} in {nodes.where(int(flags(ids.is_null()).argmax()))}. "
            f"Fill it in, remove it if it holds only units or notes, or set id_column."
            + better_id(nodes, place, ends)
        )
    first = pc.index_in(ids, ids).to_numpy()
    repeats = np.flatnonzero(first != np.arange(len(ids)))
    if not len(repeats):
        return nodes
    for other in sorted(set(range(len(nodes.columns))) - skip):
        values = nodes.columns[other]
        differ = _differ(values.take(repeats), values.take(first[repeats]))
        if differ.any():
            row = repeats[differ.argmax()]
            raise file.error(
                f"The id {quoted(ids[row])} is in {nodes.noun}s {nodes.rows[first[row]]} and "
                f"{nodes.rows[row]} of {file.name}, which disagree on "
                f"{quoted(nodes.names[other])}. Keep one, or set id_column if {column} does not "
                f"hold the ids.{better_id(nodes, place, ends)}"
            )
    file.warn(
        f"Skipped {counted(len(repeats), 'exact repeat')} of a node, such as "
        f"{quoted(ids[repeats[0]])} in {nodes.where(repeats[0])}."
    )
    return nodes.keep(first == np.arange(len(ids)))


def _is_scalar(nodes: Sheet, place: int) -> bool:
    return not is_list(nodes.columns[place].type)


def _differ(a: pa.Array, b: pa.Array) -> np.ndarray:
    if is_list(a.type):
        return np.array(
            [str(x) != str(y) for x, y in zip(a.to_pylist(), b.to_pylist(), strict=True)]
        )
    same = flags(pc.equal(a, b))
    return ~(same | flags(a.is_null(nan_is_null=True)) & flags(b.is_null(nan_is_null=True)))
