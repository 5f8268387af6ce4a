"""Finding a model's nodes by a part of their id."""

from collections.abc import Iterator, Sequence
from contextlib import suppress
from itertools import islice

from gcensor_core.answers.picks import FoundNode, FoundNodes
from gcensor_core.base.errors import NotFoundError
from gcensor_core.data.labels import UNLABELLED
from gcensor_core.data.parts import NO_PART, PARTS
from gcensor_core.serving.predictor import Predictor


def find_nodes(predictor: Predictor, text: str, limit: int) -> FoundNodes:
    graph, exact = predictor.graph, []
    for spelling in (text, text.strip()):  # a pasted id often brings a space along
        with suppress(NotFoundError):
            exact.append(graph.row_of(spelling))
    text = text.strip() or text
    if graph.ids is None:
        rows = list(islice(_numbers_from(text, graph.num_nodes), limit))
    else:
        rows = _holding(text.casefold(), graph.ids, limit)
    best = islice(dict.fromkeys(exact + rows), limit)
    nodes = [describe_node(predictor, row) for row in best]
    return FoundNodes(classes=list(graph.classes), nodes=nodes)


def describe_node(predictor: Predictor, row: int) -> FoundNode:
    graph, part = predictor.graph, predictor.bundle.split[row]
    return FoundNode(
        id=graph.id_of(row),
        label=None if graph.y[row] == UNLABELLED else graph.classes[graph.y[row]],
        split=None if part == NO_PART else PARTS[part],
        degree=int(graph.indptr[row + 1] - graph.indptr[row]),
    )


def _holding(text: str, ids: Sequence[str], limit: int) -> list[int]:
    leading: list[int] = []
    inner: list[int] = []
    for row, node in enumerate(ids):
        if text in (folded := node.casefold()):
            found = leading if folded.startswith(text) else inner
            if len(found) < limit:
                found.append(row)
            if len(leading) == limit:
                break
    return leading + inner


def _numbers_from(digits: str, count: int) -> Iterator[int]:
    """Row numbers that start with these digits: 4, then 40 to 49, then 400 to 499."""
    if not digits:
        yield from range(count)
    elif digits.isascii() and digits.isdecimal() and digits[0] != "0" and len(digits) < 19:
        first, width = int(digits), 1
        while first < count:
            yield from range(first, min(first + width, count))
            first, width = 10 * first, 10 * width
