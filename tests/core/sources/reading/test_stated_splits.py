"""A split that the input states is the one that the graph gets, however it is written."""

import io

import numpy as np
import pandas as pd
import pytest
import torch
from torch_geometric.data import Data

from gcensor_core import Graph
from gcensor_core.base.errors import InputError

PART, Y = np.repeat([2, 0, 1, 0], 10), np.arange(40) % 2
TRAIN, VAL, TEST = (part == PART for part in range(3))
EDGES = np.array([range(39), range(1, 40)])


def words(*names):
    return np.array(names)[PART]


@pytest.fixture
def files():
    def files(rows=slice(None), **columns):
        nodes = pd.DataFrame({"id": range(40), "label": Y, **columns}).iloc[rows]
        return nodes.to_csv(index=False), pd.DataFrame(EDGES.T, columns=[*"uv"]).to_csv(index=False)

    return files


@pytest.fixture(params=["npz", "pyg"])
def from_arrays(request, read):
    def from_arrays(**arrays):
        arrays |= {"x": np.eye(40), "y": Y, "edge_index": EDGES}
        if request.param == "pyg":
            tensors = {k: v if v.dtype.kind == "U" else torch.tensor(v) for k, v in arrays.items()}
            return Graph.from_pyg(Data(**tensors))
        np.savez(file := io.BytesIO(), **arrays)
        return read(graph=file.getvalue())[0]

    return from_arrays


@pytest.mark.parametrize(
    "columns",
    [
        {"train_mask": TRAIN, "valid_mask": VAL, "test_mask": TEST},
        {"isTrain": TRAIN * 1, "is_dev": VAL * 1.0, "Is Test": np.where(TEST, "yes", "")},
        {"train": TRAIN, "val": VAL, "test": TEST},
        {"is_val": VAL, "is_test": TEST},
        {"is_train": TRAIN, "is_test": TEST},
        {"split": PART},
        {"split": PART * 1.0},
        {"stage": words("Train", "dev", "test")},
        {"split": words("", "valid", "test")},
        {"set": words("train", "val", "test"), "train_mask": TRAIN, "test_mask": TEST},
    ],
    ids=",".join,
)
def test_columns_state_a_split_and_are_no_features(read, files, columns):
    graph, profile = read(*files(**columns))
    assert graph.stored_splits.tolist() == [PART.tolist()] and not profile.feature_columns


@pytest.mark.parametrize(
    "arrays",
    [
        {"train_mask": TRAIN, "valid_mask": VAL * 1, "test_mask": TEST},
        {f"idx_{n}": np.flatnonzero(i == PART) for i, n in enumerate(("train", "dev", "test"))},
        {"train_index": np.flatnonzero(TRAIN), "val": VAL, "test_nodes": np.flatnonzero(TEST)},
        {"split": PART},
        {"split": words("train", "validation", "test")},
    ],
    ids=",".join,
)
def test_arrays_state_a_split(from_arrays, arrays):
    assert from_arrays(**arrays).split.tolist() == PART.tolist()


def test_lists_of_ids_are_not_taken_for_row_numbers(from_arrays):
    ids = np.arange(40)[::-1].copy()
    graph = from_arrays(node_ids=ids, train_ids=ids[TRAIN], val_ids=ids[VAL], test_ids=ids[TEST])
    assert graph.split.tolist() == PART.tolist()


def test_pyg_data_may_hold_the_dictionary_of_ogb():
    rows = {n: np.flatnonzero(i == PART) for i, n in enumerate(("train", "valid", "test"))}
    data = Data(torch.eye(40), torch.tensor(EDGES), y=torch.tensor(Y), split_idx=rows)
    assert Graph.from_pyg(data).split.tolist() == PART.tolist()


def test_a_missing_part_is_taken_from_training_nodes_of_each_class(read, files, from_arrays):
    graph, _ = read(*files(is_test=TEST))
    assert ((graph.split == 2) == TEST).all()
    assert np.bincount(Y[graph.split == 1]).tolist() == [3, 3]
    backwards, _ = read(*files(slice(None, None, -1), is_train=~TEST))
    assert backwards.split[::-1].tolist() == graph.split.tolist()
    assert from_arrays(train_mask=~TEST, test_mask=TEST).split.tolist() == graph.split.tolist()


def test_numbered_columns_are_several_splits(read, files):
    parts = words("train", "val", "test")
    graph, _ = read(*files(split_0=parts, split_1=parts[::-1]))
    assert graph.stored_splits.tolist() == [PART.tolist(), PART[::-1].tolist()]


@pytest.mark.parametrize(
    ("columns", "message"),
    [
        ({"split": PART + 1}, "all of 0, 1 and 2"),
        ({"split": TEST * 1}, "all of 0, 1 and 2"),
        ({"split": words("train", "eval", "test")}, "'eval' in row 22"),
        ({"partition": PART}, "If those mean train"),
        ({"is_train": ~TEST, "is_valid": TRAIN}, "overlaps"),
        ({"train_mask": PART}, "true and false"),
    ],
)
def test_an_unclear_split_is_refused_unless_declined(read, refusal, files, columns, message):
    error = refusal(*files(**columns))
    assert error.field == "split_column" and message in error.message
    assert read(*files(**columns), split_column="none")[0].split is None


def test_arrays_that_disagree_or_point_outside_are_refused(from_arrays):
    with pytest.raises(InputError, match="other nodes than"):
        from_arrays(train_mask=TRAIN, train_idx=np.arange(3))
    with pytest.raises(InputError, match="from 0 to 39"):
        from_arrays(train_idx=np.array([5, 40]))


def test_features_with_such_names_are_no_split(read, files):
    columns = {"is_valid": VAL, "test": PART * 1.5, "team": words("dev", "test", "dev")}
    graph, _ = read(*files(**columns))
    assert graph.split is None and graph.table.column_names == list(columns)
