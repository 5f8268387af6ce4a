"""The edge table: which columns hold the ends, and which nodes those are."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from gcensor_core.base.errors import InputError
from gcensor_core.data.features.cells import distinct, is_list, per_value, quoted
from gcensor_core.data.features.schema import fold
from gcensor_core.sources.reading import names
from gcensor_core.sources.reading.ids import all_whole, id_text, plain_whole
from gcensor_core.sources.reading.input_file import counted, listing
from gcensor_core.sources.reading.sheet import Sheet

NO_NODE = -1
_SAMPLE = 10_000


@dataclass(frozen=True)
class EdgeEnds:
    sheet: Sheet
    places: tuple[int, int]  # of the source and the target
    ends: Sequence[pa.Array]  # their ids


def read_ends(edges: Sheet, types: Sequence[str]) -> EdgeEnds:
    """`types` are those of the nodes, where each has a table."""
    source, target = _find_ends(edges, usual_ends(edges) or _typed_ends(edges, types))
    ends = [id_text(edges, source, "source_column"), id_text(edges, target, "target_column")]
    return EdgeEnds(edges, (source, target), ends)


def _typed_ends(edges: Sheet, types: Sequence[str]) -> list[int]:
    """Columns such as user_id and item_id."""

    def columns(*kinds: str) -> list[int]:
        titles = enumerate(edges.names)
        return [p for p, title in titles if any(names.stands_for(title, kind) for kind in kinds)]

    if edges.file.joins:
        sources, targets = map(columns, edges.file.joins)
        found = sources[:1] + [place for place in targets if place not in sources[:1]][:1]
        if len(found) == 1 and found[0] < 2:  # the other is the other of the first two columns
            return [found[0], 1 - found[0]][:: 1 if sources else -1]
    else:
        found = columns(*types)
    if len(found) > 2 and not (
        edges.file.options.source_column or edges.file.options.target_column
    ):
        raise edges.file.error(
            f"The columns {listing(edges.names[place] for place in found)} of {edges.file.name} "
            "could all hold its ends. Give it a type such as user:rates:item, or set source_column "
            "and target_column."
        )
    return found if len(found) == 2 else []


def _find_ends(edges: Sheet, usual: list[int]) -> tuple[int, int]:
    source, target = edges.stated("source_column"), edges.stated("target_column")
    if source is not None and source == target:
        raise InputError("target_column", "It is the same column as source_column. Name another.")
    places = list(range(len(edges.columns)))
    counters = {0} if edges.has_index else set()
    counters |= set(names.matching(edges.names, names.EDGE_ID)[:1]) if len(places) > 2 else set()
    free = [*usual, *sorted(places, key=counters.__contains__)]
    if source is None:
        source = next(place for place in free if place != target)
    if target is None:
        target = next(place for place in [*usual[::-1], *free] if place != source)
    return source, target


def usual_ends(edges: Sheet) -> list[int]:
    """Also pairs such as from_account and to_account, where they hold no dates or amounts."""
    keys = [names.end_key(name) for name in edges.names]
    whole = [names.key(name) for name in edges.names]
    for a, b in names.ENDS:
        for known in (keys, whole):
            # Bare `start` and `end` after two other columns are the times of an edge.
            if (
                a in known
                and b in known
                and not (whole[known.index(a)] == "start" and _timed(edges))
            ):
                return [known.index(a), known.index(b)]
    for a, b in names.ENDS:
        for place, name in enumerate(keys):
            rest = name.removeprefix(a)
            if rest != name and rest in names.NODE_WORDS and b + rest in keys:
                return [place, keys.index(b + rest)]
    return []


def _timed(edges: Sheet) -> bool:
    return any(fold(name) == "start" for name in edges.names[2:])


def link(edges: Sheet, ends: Sequence[pa.Array], ids: pa.Array) -> tuple[np.ndarray, pa.Array]:
    """[2, edges] row numbers or NO_NODE, and the ids, which lose a `.0` that the edges lack."""
    rows = look_up(ends, ids)
    lost = rows == NO_NODE
    if lost.any():
        plain = plain_whole(ids)
        plain = plain if all_whole(plain) else ids  # among 1.1 and 1.2, 1.0 is a name
        strays = [end.filter(mask) for end, mask in zip(ends, lost, strict=True)]
        found = look_up([plain_whole(pa.concat_arrays(strays))], plain)[0]
        if (found != NO_NODE).any() and pc.count_distinct(plain).as_py() == len(ids):
            rows[lost] = found
            ids = plain
            edges.file.warn("Ids such as 7.0 and 7 were taken as one, since the files differ so.")
    return rows, ids


def report_dangling(
    edges: Sheet, ends: Sequence[pa.Array], ids: pa.Array, rows: np.ndarray, hint: str
) -> None:
    lost = rows == NO_NODE
    dangling = lost.any(0)
    if not dangling.any():
        return
    strays = pa.concat_arrays(
        [end.filter(mask)[:_SAMPLE] for end, mask in zip(ends, lost, strict=True)]
    )
    examples = listing((text or "" for text in strays.unique()[:3].to_pylist()), 3)
    options = edges.file.options
    mistaken = hint or dangling.sum() > max(20, len(edges) / 2)
    if mistaken and not (options.id_column or options.source_column or dangling.all()):
        raise edges.file.error(
            f"{dangling.mean():.0%} of the edges of {edges.file.name} have an end that is not a "
            f"node, such as {examples}."
            + (hint or " Add those nodes, or set id_column to confirm the ids and drop the edges.")
        )
    hint = hint or _near_miss(strays.drop_null().unique(), ids)
    if dangling.all():
        raise edges.file.error(
            f"No edge of {edges.file.name} joins two nodes: it names {examples}, and the ids "
            f"begin {listing(ids[:3].to_pylist())}."
            + (hint or " Check id_column, source_column and target_column.")
        )
    edges.file.warn(
        f"Left out {counted(int(dangling.sum()), 'dangling edge')} of {len(edges):,}, with an end "
        f"that is not a node, such as {examples}. The first is {edges.where(dangling.argmax())}."
        + hint
    )


def better_ends(edges: Sheet, places: tuple[int, int], ids: pa.Array) -> str:
    """A sentence about another column that holds node ids, if one does."""
    for place, column in enumerate(edges.columns[:40]):
        if place not in places and not is_list(column.type):
            sample = edges.text(place, "source_column")[:_SAMPLE]
            varied = 2 * distinct(sample) > distinct(edges.text(places[1], "")[:_SAMPLE])
            if varied and pc.is_in(sample, ids).true_count > 0.9 * len(sample):
                name = quoted(edges.names[place])
                return f" If the column {name} holds ends, set source_column and target_column."
    return ""


def look_up(ends: Sequence[pa.Array], ids: pa.Array) -> np.ndarray:
    found = pc.index_in(pa.chunked_array(ends), ids).fill_null(NO_NODE)
    return np.array(found.to_numpy()).reshape(len(ends), -1)


def _near_miss(strays: pa.Array, ids: pa.Array) -> str:
    def loosely(text: pa.Array) -> pa.Array:
        return pc.utf8_ltrim(per_value(text, fold), "0")

    close = pc.index_in(loosely(strays), loosely(ids))
    if close.null_count == len(close):
        return ""
    stray, node = strays.filter(close.is_valid())[0], ids[close.drop_null()[0].as_py()]
    return f" Ids are exact text, so {quoted(stray)} is not {quoted(node)}: spell them alike."
