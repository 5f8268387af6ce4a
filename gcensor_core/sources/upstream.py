"""The layouts in which benchmarks are published, read as PyG reads them and without pickles."""

import json
from contextlib import suppress
from itertools import chain
from pathlib import Path
from typing import Any

import numpy as np
import scipy.sparse as sp

from gcensor_core.data.graph import Graph
from gcensor_core.data.labels import UNLABELLED
from gcensor_core.data.parts import MASKS
from gcensor_core.data.stated_splits import splits_from_arrays


def read_gnn_benchmark(path: Path, binary: bool) -> Graph:
    """One npz: CSR arrays `adj_*` and `attr_*` (or a dense `attr_matrix`), and `labels`."""
    # Upstream files also hold pickled entries, which stay unread.
    with np.load(path, allow_pickle=False) as file:
        x = read_csr(file, "attr_") if "attr_data" in file else file["attr_matrix"]
        classes = None
        with suppress(KeyError, ValueError):  # absent, or pickled
            classes = file["class_names"].tolist()
        return Graph.from_edges(
            np.stack(read_csr(file, "adj_").nonzero()),
            x > 0 if binary else x,
            file["labels"],
            classes=classes,
            split=splits_from_arrays({n: file[n] for n in MASKS if n in file}, x.shape[0]),
            causal_edges=file.get("edge_gt_index"),
        ).pairs_only()


def read_graphsaint(folder: Path) -> Graph:
    """Flickr's four files (Zeng et al. 2020), with their one split."""
    with np.load(folder / "adj_full.npz", allow_pickle=False) as file:
        edges = np.stack(read_csr(file, "").nonzero())
    x = np.load(folder / "feats.npy", allow_pickle=False)
    labels = json.loads((folder / "class_map.json").read_bytes())
    roles = json.loads((folder / "role.json").read_bytes())
    parts = {"train": roles["tr"], "val": roles["va"], "test": roles["te"]}
    masks = {part: np.isin(np.arange(len(x)), rows) for part, rows in parts.items()}
    y = [labels.get(str(row), UNLABELLED) for row in range(len(x))]
    return Graph.from_edges(edges, x, y, split=splits_from_arrays(masks, len(x))).pairs_only()


def read_wiki_cs(folder: Path) -> Graph:
    """`data.json` (Mernyei and Cangea 2020), whose splits share their test nodes.

    Each split holds out `stopping` nodes for early stopping and `val` nodes for tuning. A fit has
    one validation part for both. As in GCA's evaluation it is `val`, and the `stopping` nodes are
    in no part, so a fit sees the labels that GCA's published figures saw.
    """
    data = json.loads((folder / "data.json").read_bytes())
    links = data["links"]
    sources = np.repeat(np.arange(len(links)), [len(targets) for targets in links])
    masks = {
        name: np.array(data[key], bool).T
        for name, key in zip(MASKS, ("train_masks", "val_masks", "test_mask"), strict=True)
    }
    return Graph.from_edges(
        [sources, list(chain.from_iterable(links))],
        data["features"],
        data["labels"],
        split=splits_from_arrays(masks, len(links)),
    ).pairs_only()


def read_csr(file: Any, prefix: str) -> sp.csr_array:
    """From an archive's arrays `data`, `indices`, `indptr` and `shape`, each after `prefix`."""
    parts = tuple(file[prefix + part] for part in ("data", "indices", "indptr"))
    matrix = sp.csr_array(parts, shape=tuple(file[f"{prefix}shape"]))
    matrix.check_format(full_check=True)  # SciPy trusts the indices otherwise
    return matrix
