"""What a table of nodes says: its ids, labels, splits, times and columns."""

from dataclasses import dataclass

import numpy as np
import pyarrow as pa

from gcensor_core.answers.profile import LeftOut
from gcensor_core.data.guesses import SetAside
from gcensor_core.data.labels import UNLABELLED
from gcensor_core.sources.reading.columns import IGNORED, feature_table
from gcensor_core.sources.reading.ids import NodeIds, one_row_each
from gcensor_core.sources.reading.kinds import Formats, stated_kinds
from gcensor_core.sources.reading.labels import copies_of_label, find_label, read_labels
from gcensor_core.sources.reading.sheet import Sheet
from gcensor_core.sources.reading.split_columns import read_splits
from gcensor_core.sources.reading.times import Times, find_time, read_time


@dataclass(frozen=True)
class NodeData:
    sheet: Sheet
    ids: pa.Array
    y: np.ndarray
    classes: list[str]
    splits: np.ndarray | None
    time: Times | None
    columns: pa.Table
    roles: dict[str, str]
    left_out: list[LeftOut]
    set_aside: list[SetAside]


def read_node_data(table: NodeIds, labelled: bool) -> NodeData:
    """The edges name nodes by the table's key. In a graph file, another column may give the ids."""
    nodes, key, ids = table.sheet, table.key, table.ids
    ignored, named = set(nodes.stated_many("ignore_columns")), nodes.stated("id_column")
    if named is not None and named != key:
        one_row_each(nodes, named, (), set())  # the keys differ, so any repeat is an error
        ids = nodes.text(named, "id_column")

    formats = Formats(nodes, {key} | ignored, stated_kinds(nodes))
    roles = {"id": key if named is None else named}
    # A column that the caller named for one use is never guessed for another.
    taken = {key, roles["id"], *ignored, *formats.stated, *([0] if nodes.has_index else [])}
    if labelled and (label := nodes.stated("label_column")) is not None:
        taken.add(label)
    parts, splits = read_splits(nodes, taken, formats.blanks)
    roles |= {"split": parts[0]} if parts else {}
    roles = _roles(nodes, roles, taken | set(parts), formats, labelled)
    y, classes, reasons = np.full(len(nodes), UNLABELLED), list[str](), {}
    if "label" in roles:
        y, classes = read_labels(nodes, roles["label"])
        copies = copies_of_label(nodes, roles["label"], taken)
        reasons = dict.fromkeys(copies, "a copy of the label")
    time = read_time(nodes, roles["time"], formats) if "time" in roles else None
    reasons |= dict.fromkeys(ignored, IGNORED)
    found = feature_table(nodes, ids, formats, {key, *parts, *roles.values()}, reasons)
    used = {role: nodes.names[place] for role, place in roles.items()}
    used |= {"split": ", ".join(nodes.names[place] for place in parts)} if parts else {}
    return NodeData(nodes, ids, y, classes, splits, time, found.columns, used, *found[1:])


def _roles(
    nodes: Sheet, roles: dict[str, int], taken: set[int], formats: Formats, labelled: bool
) -> dict[str, int]:
    """Adds the time and the label."""
    options = nodes.file.options
    # In a table of ids and one more column, that is the label, whatever its name.
    spare = options.label_column or options.time_column or len(nodes.columns) - len(taken) > 1
    if (spare or not labelled) and (time := find_time(nodes, taken, formats)) is not None:
        roles = roles | {"time": time}
    if labelled and (label := find_label(nodes, taken | set(roles.values()))) is not None:
        roles = roles | {"label": label}
    nodes.require_one_role(roles)
    return roles
