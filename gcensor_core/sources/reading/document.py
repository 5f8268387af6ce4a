"""What the readers of GraphML, GEXF and GML collect: nodes and edges, with their attributes."""

from dataclasses import dataclass, field

import numpy as np
import pyarrow as pa

from gcensor_core.data.features.cells import TEXT, as_text
from gcensor_core.sources.reading.sheet import Sheet
from gcensor_core.sources.reading.source import Source


@dataclass
class Records:
    """Rows with any attributes, by column. The `keys` come first, whatever those are called."""

    source: Source
    noun: str
    keys: tuple[str, ...]
    count: int = 0
    columns: dict[str | int, list[str | None]] = field(default_factory=dict)

    def add(self, keys: list[str | None], attributes: dict[str, str]) -> None:
        values: list[tuple[str | int, str | None]] = [*enumerate(keys), *attributes.items()]
        self.source.require_cells(self.count + 1, max(len(self.columns), len(values)))
        for name, value in values:
            column = self.columns.setdefault(name, [])
            column.extend([None] * (self.count - len(column)))
            column.append(value)
        self.count += 1

    def sheet(self) -> Sheet:
        names = [name for name in self.columns if isinstance(name, str)]
        cells = [self.columns.get(name, []) for name in (*range(len(self.keys)), *names)]
        columns = [as_text(pa.array(c + [None] * (self.count - len(c)), TEXT)) for c in cells]
        rows = np.arange(1, self.count + 1)
        return Sheet(self.source, [*self.keys, *names], columns, rows, noun=self.noun)


class Document:
    def __init__(self, source: Source) -> None:
        self.nodes = Records(source, "node", ("id",))
        self.edges = Records(source, "edge", ("source", "target"))
        self.directed = False
