"""The ids of a large saved graph. They stay in its mapped files, so loading reads none of them."""

from bisect import bisect_left
from collections.abc import Iterator, Sequence
from itertools import pairwise
from typing import Any, NamedTuple

import numpy as np

BLOCK = 2**16  # ids that are decoded at once


class IdArrays(NamedTuple):
    id_bytes: np.ndarray  # of all ids, in UTF-8
    id_starts: np.ndarray  # [nodes + 1]
    id_order: np.ndarray  # [nodes] the rows, sorted by those bytes


def id_arrays(ids: Sequence[str]) -> IdArrays:
    import pyarrow as pa
    import pyarrow.compute as pc

    texts = pa.array(map(_encoded, ids), pa.large_binary(), size=len(ids))
    _, starts, content = texts.buffers()
    return IdArrays(
        np.frombuffer(content, np.uint8),
        np.frombuffer(starts, np.int64, len(ids) + 1),
        pc.sort_indices(texts).to_numpy().astype(np.int32),
    )


class StoredIds(Sequence[str]):
    def __init__(self, arrays: IdArrays) -> None:
        self._bytes, self._starts, self._order = arrays

    def __len__(self) -> int:
        return len(self._order)

    def __getitem__(self, place: int | slice) -> Any:
        rows = range(len(self))[place]
        if isinstance(rows, range):
            return tuple(self[row] for row in rows)
        return _decoded(self._bytes_of(rows))

    def __iter__(self) -> Iterator[str]:
        for first in range(0, len(self), BLOCK):
            starts = self._starts[first : first + BLOCK + 1]
            content = self._bytes[starts[0] : starts[-1]].tobytes()
            yield from (_decoded(content[a:b]) for a, b in pairwise((starts - starts[0]).tolist()))

    def get(self, node: str) -> int | None:
        """Its row, if it has one."""
        place = bisect_left(self._order, _encoded(node), key=self._bytes_of)
        row = int(self._order[min(place, len(self) - 1)])
        return row if self[row] == node else None

    def _bytes_of(self, row: int) -> bytes:
        return self._bytes[self._starts[row] : self._starts[row + 1]].tobytes()


def _encoded(node: str) -> bytes:
    return node.encode(errors="surrogatepass")


def _decoded(content: bytes) -> str:
    return content.decode(errors="surrogatepass")
