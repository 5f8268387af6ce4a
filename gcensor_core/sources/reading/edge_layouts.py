"""Edge files that would pass for a list of id pairs, and so be read as another graph."""

import re
from collections.abc import Sequence

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from gcensor_core.data.features.cells import distinct, floats, is_list, quoted
from gcensor_core.sources.reading.ids import all_whole, plain_whole
from gcensor_core.sources.reading.sheet import Sheet

_CURE = "List one edge in each row. If it already does, set source_column and target_column."


def refuse_matrix(edges: Sheet, nodes: int) -> None:
    """For a table whose ends have neither been named nor have the usual names."""
    width, rows, name = len(edges.columns), len(edges), edges.file.name
    square = nodes > 4 and width - nodes in (0, 1) and abs(rows - nodes) <= 1
    if square or (width > 8 and (rows <= 2 or abs(rows - width) <= 1)):
        raise edges.file.error(
            f"{name} looks like an adjacency matrix or an edge_index, with {rows} rows and {width} "
            f"columns. {_CURE}"
        )


def refuse_third_end(edges: Sheet, first: int, ids: pa.Array) -> None:
    """Where a third column holds ids too. Weights may be ids by chance, but take fewer values."""
    if len(edges.columns) < first + 3 or any(is_list(c.type) for c in edges.columns):
        return
    a, b, c = (edges.text(first + step, "source_column") for step in range(3))
    more = c.filter(pc.not_equal(c, "-1"))  # the usual padding
    sample = plain_whole(more[:10_000])
    if len(a) < 5 or pc.is_in(sample, plain_whole(ids)).true_count <= 0.9 * len(sample):
        return
    if distinct(a) == len(a) and distinct(more) > 0.5 * distinct(b.filter(pc.is_in(c, more))):
        raise edges.file.error(
            f"{edges.file.name} looks like an adjacency list, with a node and all its neighbours "
            f"in one row. {_CURE}"
        )
    if distinct(more) > 5 * min(distinct(a), distinct(b)):
        raise edges.file.error(
            f"Three columns of {edges.file.name} could hold node ids. Set source_column and "
            "target_column to the two that do."
        )


def refuse_misfit(edges: Sheet, ends: Sequence[pa.Array], lost: np.ndarray, ids: pa.Array) -> None:
    """Where the ends that are no nodes show that the others name the wrong nodes."""
    everything, name = pa.concat_arrays(ends), edges.file.name
    strays = everything.filter(lost.ravel()).drop_null().unique()
    lists = {s: re.findall(r"[^\s,;|:'\"\[\](){}]+", s) for s in strays[:100].to_pylist()}
    items = pa.array([item for cell in lists.values() for item in cell], ids.type)
    named = set(items.filter(pc.is_in(items, ids)).to_pylist())
    known = [s for s, cell in lists.items() if cell and named.issuperset(cell)]
    if len(known) > len(lists) / 2 and any(len(lists[s]) > 1 or s[-1] == ":" for s in known):
        raise edges.file.error(
            f"{name} looks like an adjacency list, with cells such as {quoted(known[0])}. List one "
            "edge in each row."
        )
    if not (len(strays) and all_whole(plain_whole(strays)) and all_whole(plain_whole(ids))):
        return
    used, nodes = floats(plain_whole(everything.unique().drop_null())), floats(plain_whole(ids))
    low, high = nodes.min(), nodes.max()
    for shift, unused in ((1, low), (-1, high)):
        beyond = used.max() == high + 1 if shift == 1 else used.min() == low - 1 >= 0
        if beyond and unused not in used and np.isin(used - shift, nodes).all():
            raise edges.file.error(
                f"The edges of {name} seem shifted by one: they count from {low + shift:.0f}, and "
                f"the ids from {low:.0f}. Number the nodes alike in both files."
            )
    numbered = used.min() >= 0 and used.max() <= len(ids) < high
    if numbered and lost.mean() > 0.2 and len(used) > max(10, len(ids) / 2):
        raise edges.file.error(
            f"The edges of {name} seem to be row numbers, from {used.min():.0f} to "
            f"{used.max():.0f}, and the ids run to {high:.0f}. Give the ends as ids."
        )
