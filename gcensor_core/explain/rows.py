"""The rows of the edge table behind each pair of nodes that an explanation lists."""

import math
from collections.abc import Iterator
from typing import Any

import numpy as np
from pydantic_core import to_jsonable_python

from gcensor_core.answers.results import EdgeRow
from gcensor_core.base.interrupts import interruptible
from gcensor_core.data.edge_table import EdgeTable
from gcensor_core.inference.edits import Edits

ROWS_OF_A_PAIR = 10
# Once an answer's rows take about this much room, each further pair lists one row.
ANSWER_BYTES, ROW_BYTES = 2**24, 160
DIRECTIONS = (None, "forward", "backward", "both")  # by the bits of the ways that rows run


def pair_details(edits: Edits, pairs: np.ndarray) -> list[dict[str, Any]]:
    """For each of the pairs [pairs, 2] of a far and a near end, an `Edge`'s fields on its rows."""
    stored, count = edits.graph.edge_table, len(pairs)
    if stored is None or not count:
        return [{}] * count
    tables = [stored] if edits.rows is None else [stored, edits.rows]
    found = [_find(table, pairs) for table in tables]
    added = np.repeat(np.arange(len(found)), [len(part[0]) for part in found])
    pair, row, backward, type, time = map(np.concatenate, zip(*found, strict=True))

    # Each direction and type takes its turn, so that a rare one is not crowded out.
    newest = np.lexsort((-time, -added, pair))
    kind = (pair * max(1, len(stored.types)) + type) * 2 + backward
    turn = _places(kind, newest)
    place = _places(pair, newest[np.lexsort((turn[newest], -added[newest]))])
    shown = newest[place[newest] < ROWS_OF_A_PAIR]
    width = 0 if stored.columns is None else stored.columns.nbytes // len(stored)
    shown = shown[
        (np.arange(len(shown)) < ANSWER_BYTES // (ROW_BYTES + width)) | (place[shown] == 0)
    ]

    details: list[dict[str, Any]] = [
        {"direction": None, "types": [], "rows": [], "rows_total": total}
        for total in np.bincount(pair, minlength=count).tolist()
    ]
    if stored.directed:
        ways = np.zeros(count, np.int64)
        np.bitwise_or.at(ways, pair, 1 + backward)
        for fields, way in zip(details, ways.tolist(), strict=True):
            fields["direction"] = DIRECTIONS[way]
    if stored.types:
        kinds, sizes = np.unique(kind // 2, return_counts=True)
        for key in kinds[np.argsort(-sizes, kind="stable")].tolist():
            index, code = divmod(key, len(stored.types))
            details[index]["types"].append(stored.types[code])
    rows = [
        _rows(edits, table.take(row[shown[added[shown] == new]]), bool(new))
        for new, table in enumerate(tables)
    ]
    for index, new in interruptible(zip(pair[shown].tolist(), added[shown].tolist(), strict=True)):
        details[index]["rows"].append(next(rows[new]))
    return details


def _find(table: EdgeTable, pairs: np.ndarray) -> tuple[np.ndarray, ...]:
    """For each row of these pairs: its pair, its number, whether it runs back, type and time."""
    found = [table.between(far, near) for far, near in interruptible(pairs.tolist())]
    pair, row = np.repeat(np.arange(len(pairs)), list(map(len, found))), np.concatenate(found)
    backward = (table.ends[0, row] != pairs[pair, 0]).astype(np.int64)
    type = np.zeros(len(row), np.int64) if table.type is None else table.type[row]
    return pair, row, backward, type, np.zeros(len(row)) if table.time is None else table.time[row]


def _places(group: np.ndarray, order: np.ndarray) -> np.ndarray:
    """How many items of its group come before each item in `order`."""
    order = order[np.argsort(group[order], kind="stable")]
    places = np.empty(len(order), np.int64)
    places[order] = np.arange(len(order)) - np.searchsorted(group[order], group[order])
    return places


def _rows(edits: Edits, table: EdgeTable, added: bool) -> Iterator[EdgeRow]:
    values = [{}] * len(table) if table.columns is None else table.columns.to_pylist()
    values = to_jsonable_python(values, inf_nan_mode="null", bytes_mode="hex", fallback=str)
    blank, clock = [None] * len(table), edits.graph.edge_clock
    types = blank if table.type is None else [table.types[code] for code in table.type.tolist()]
    times = (
        blank
        if table.time is None
        else [None if math.isnan(t) else clock.shown(t) for t in table.time.tolist()]
    )
    for index, (source, target) in enumerate(table.ends.T.tolist()):
        yield EdgeRow(
            source=edits.id_of(source),
            target=edits.id_of(target),
            type=types[index],
            time=times[index],
            columns=values[index],
            added=added,
        )
