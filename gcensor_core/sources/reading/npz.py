"""NumPy archives, under the array names that PyG, SciPy and the public benchmarks use."""

import io
from collections.abc import Sequence
from typing import Any

import numpy as np
import pyarrow as pa
import scipy.sparse as sp

from gcensor_core.answers.profile import Profile, Roles
from gcensor_core.base.errors import InputError
from gcensor_core.data.edge_arrays import TIMES, edge_arguments, flat
from gcensor_core.data.edge_table import ascending
from gcensor_core.data.features.cells import as_text, quoted
from gcensor_core.data.graph import Graph
from gcensor_core.data.labels import UNLABELLED, class_numbers
from gcensor_core.data.stated_splits import part_named, splits_from_arrays, splits_from_words
from gcensor_core.sources.reading import direction
from gcensor_core.sources.reading.input_file import InputFile, counted, listing
from gcensor_core.sources.reading.labels import MOST_CLASSES, code_labels
from gcensor_core.sources.reading.stored_splits import kept_splits
from gcensor_core.sources.reading.summary import summarise
from gcensor_core.sources.upstream import read_csr

_FEATURES = ("x", "features", "node_features", "node_feat", "feat", "attr_matrix", "attr")
_LABELS = ("y", "labels", "node_labels", "label", "node_label", "target")
_EDGES = ("edge_index", "edges", "edge_list")
_ADJACENCY = ("adj", "adjacency", "adj_matrix")
_IDS = ("node_ids", "ids", "node_id", "id", "node_names")
_TIMES = ("time", "node_time", "timestamp")
_MOST_FEATURES = 2**20


class Arrays:
    """An archive's arrays by name in any letter case, noting which have been used."""

    def __init__(self, file: InputFile, data: bytes) -> None:
        self.file, self.archive = file, np.load(io.BytesIO(data), allow_pickle=False)
        self.files = {name.lower(): name for name in self.archive}
        self.unused = dict.fromkeys(self.files)

    def __getitem__(self, name: str) -> np.ndarray:
        self.unused.pop(name, None)
        try:
            array = self.archive[self.files[name]]
        except ValueError as error:
            if "pickle" not in str(error):
                raise
            raise self.file.error(
                f"The array {quoted(name)} of {self.file.name} holds pickled objects, which could "
                "run code. Save numbers, or text with .astype(str)."
            ) from None
        self.file.require_bytes(4 * array.size)  # features become float32
        return array

    def find(self, usual: Sequence[str], option: str = "") -> str | None:
        wanted = getattr(self.file.options, option, None)
        if wanted is None:
            return next((name for name in usual if name in self.files), None)
        if wanted.lower() in self.files:
            return wanted.lower()
        if wanted.lower() == "none" and option not in ("id_column", "label_column"):
            return None
        raise InputError(option, f"There is no array {quoted(wanted)}. {self.contents()}")

    def matrix(self, usual: Sequence[str]) -> Any:
        """Dense, or sparse from `name_data`, `name_indices`, `name_indptr` and `name_shape`."""
        for name in usual:
            if f"{name}_indptr" in self.files:
                return read_csr(self, f"{name}_")
            if name in self.files:
                return self[name]
        return None

    def contents(self) -> str:
        return f"{self.file.name} holds {listing(self.files, 12)}."


def read_npz(file: InputFile, data: bytes) -> tuple[Graph, Profile]:
    arrays = Arrays(file, data)
    label = arrays.find(_LABELS, "label_column")
    if label is None:
        raise InputError("label_column", f"No array is called y or labels. {arrays.contents()}")
    rivals = [name for name in _LABELS if name in arrays.files and name != label]
    if not file.options.label_column and any(
        not np.array_equal(arrays[name], arrays[label]) for name in rivals
    ):
        cause = f"Several arrays could be the label: {listing([label, *rivals])}."
        raise InputError("label_column", f"{cause} Set label_column.")
    y, classes = _labels(arrays, label)
    id_name, time = arrays.find(_IDS, "id_column"), arrays.find(_TIMES, "time_column")
    listed, weights = _edges(arrays, len(y))
    of_edges = _edge_arrays(arrays, weights)
    if time and arrays[time].shape == (listed.shape[1],) != y.shape:  # as PyG names both
        of_edges, time = {"edge_time": arrays[time]} | of_edges, None
    directed, reason = _direction(arrays, listed)
    ids = None if id_name is None else _text(arrays[id_name]).fill_null("").to_pylist()
    if ids is not None and len(ids) != len(y):
        raise file.error(f"{file.name} has {len(ids):,} ids for {len(y):,} labels. Give one each.")
    split_name, split = _split(arrays, len(y), ids)
    split = kept_splits(file, split, y, ids)
    x = arrays.matrix(_FEATURES)
    if x is not None:
        x = x[:, None] if x.ndim == 1 else x
        if (
            x.ndim != 2
            or x.shape[0] != len(y)
            or x.shape[1] > _MOST_FEATURES
            or x.dtype.kind not in "biuf"
        ):
            raise file.error(
                f"The features of {file.name} are {x.dtype} of the shape {x.shape}. Give a row "
                f"of numbers for each of the {len(y):,} labels."
            )
    extras: dict[str, Any] = {
        "ids": ids,
        "time": None if time is None else arrays[time],
        "table": pa.table({}) if x is None else None,
    }
    try:
        extras |= edge_arguments(of_edges, listed.shape[1]) | {"directed": directed}
        graph = Graph.from_edges(listed, x, y, classes=classes, split=split, **extras)
    except InputError as error:
        raise file.error(f"In {file.name}, {error}") from None
    if file.options.ignore_columns:
        raise InputError("ignore_columns", "An npz has no named columns. Remove them in the array.")
    if arrays.unused:
        file.warn(f"These arrays of {file.name} were not used: {listing(arrays.unused, 8)}.")
    roles = Roles(id=id_name, label=label, split=split_name, time=time)
    return graph, summarise(file, graph, listed, direction.sentence(graph, [reason]), roles)


def _text(values: np.ndarray) -> pa.Array:
    return as_text(pa.array(values.astype(values.dtype.newbyteorder("="))))


def _labels(arrays: Arrays, name: str) -> tuple[np.ndarray, list[str]]:
    labels = flat(arrays[name])
    if labels.ndim == 2 and np.isin(labels, (0, 1)).all() and (labels.sum(1) <= 1).all():
        labels = np.where(labels.any(1), labels.argmax(1), UNLABELLED)
    if labels.ndim != 1 or (labels.dtype.kind == "f" and np.nansum(labels % 1)):
        message = f"The array {quoted(name)} must hold one class for each node. Name another."
        raise InputError("label_column", message)
    file, titles = arrays.file, arrays.find(("class_names", "classes"))
    if labels.dtype.kind not in "iuf" or file.options.missing_values is not None:
        return code_labels(file, _text(labels), f"array {quoted(name)}")
    if ((labels == UNLABELLED) | np.isnan(labels)).all():
        return np.full(len(labels), UNLABELLED), []
    try:
        y, numbers = class_numbers(labels, None, len(labels))
    except InputError as error:
        raise InputError("label_column", f"The array {quoted(name)}: {error.message}") from None
    if len(numbers) > MOST_CLASSES:
        cause = f"The array {quoted(name)} has more than {MOST_CLASSES:,} different values."
        raise InputError("label_column", f"{cause} Name an array of classes.")
    known = [] if titles is None else _text(arrays[titles]).to_pylist()
    if known and int(numbers[0]) >= 0 and int(numbers[-1]) < len(known):
        known = [known[int(number)] for number in numbers]
    elif known and len(known) != len(numbers):
        raise file.error(f"{titles} has no name for the class {numbers[-1]}. Add one.")
    return y, [title or number for title, number in zip(known or numbers, numbers, strict=True)]


def _edge_arrays(arrays: Arrays, weights: np.ndarray | None) -> dict[str, np.ndarray]:
    found = {
        "edge_attr": arrays.find(("edge_attr", "edge_features", "edge_feat")),
        "edge_weight": arrays.find(("edge_weight", "edge_weights", "weights")),
        "edge_type": arrays.find(("edge_type", "edge_types"), "edge_type_column"),
        "edge_time": arrays.find(TIMES, "edge_time_column"),
    }
    found |= {key: arrays.find((key,)) for key in ("edge_attr_names", "edge_type_names")}
    given = {key: arrays[name] for key, name in found.items() if name is not None}
    return given if weights is None else {"edge_weight": weights} | given


def _direction(arrays: Arrays, ends: np.ndarray) -> tuple[bool | None, str]:
    """For `Graph.from_edges`, and the reason. The ends are compared by their row numbers."""
    if (stated := arrays.file.options.directed) is not None:
        return stated, direction.STATED
    declared = None
    if arrays.find(("directed",)):
        declared = np.full(ends.shape[1], not arrays["directed"].all())
    once, reason = direction.find_direction(ends, None, declared)
    if reason == direction.ONE_WAY and ascending(ends, None):
        return False, direction.ASCENDING
    return None if reason == direction.BOTH_WAYS else not once.all(), reason


def _edges(arrays: Arrays, count: int) -> tuple[np.ndarray, np.ndarray | None]:
    """The ends, and the weights of an adjacency matrix that has some."""
    file, name = arrays.file, arrays.find(_EDGES)
    if name is None:
        adjacency = arrays.matrix(_ADJACENCY)
        if adjacency is None or adjacency.shape != (count, count):
            raise file.error(
                f"Found neither edge_index, nor edges, nor an adj of {count:,} rows and columns. "
                + arrays.contents()
            )
        matrix = sp.coo_array(adjacency)
        weights = matrix.data[matrix.data != 0]
        return np.stack(matrix.nonzero()), None if (weights == 1).all() else weights
    ends = arrays[name]
    if ends.ndim != 2 or 2 not in ends.shape or ends.dtype.kind not in "iuf" or (ends % 1).any():
        raise file.error(
            f"The array {quoted(name)} is {ends.dtype} of the shape {ends.shape}. Give row numbers "
            "in the shape [2, edges] or [edges, 2]."
        )
    ends = ends if len(ends) == 2 and (name == "edge_index" or ends.shape[1] != 2) else ends.T
    inside = (ends >= 0) & (ends < count)
    if not inside.all():
        # Unlike a stray id, this casts doubt on all the others: they may count from 1.
        raise file.error(
            f"{quoted(name)} has {counted(int((~inside).sum()), 'end')} outside the nodes, such as "
            f"{ends[~inside][0]}. Give row numbers from 0 to {count - 1}."
        )
    return ends.astype(np.int64), None


def _split(
    arrays: Arrays, count: int, ids: list[str] | None
) -> tuple[str | None, np.ndarray | None]:
    """The names of the arrays that state it, and [splits, nodes]."""
    name = arrays.find(("split", "splits"), "split_column")
    if name is None and arrays.file.options.split_column:
        return None, None
    try:
        if name and not part_named(name):
            split = np.atleast_2d(splits_from_words(name, arrays[name]))
            split = split.T if len(split) == count else split
            if split.shape[1:] != (count,):
                raise InputError(name, f"Give a part for each of the {count:,} nodes.")
            return name, split
        stated = {name: arrays[name] for name in arrays.files if part_named(name)}
        return ", ".join(stated) or None, splits_from_arrays(stated, count, ids)
    except InputError as error:
        raise arrays.file.error(str(error)) from None
