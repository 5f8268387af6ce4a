import http.server
import json
import os
import shutil
import threading
from dataclasses import replace
from functools import partial
from pathlib import Path

import numpy as np
import pytest
import scipy.sparse as sp
from torch_geometric.datasets import CitationFull, Flickr, WikiCS
from torch_geometric.io import read_npz

from gcensor_core import Graph, load_dataset
from gcensor_core.base.errors import InputError
from gcensor_core.data.parts import masks_from_splits
from gcensor_core.sources.benchmarks import BENCHMARKS
from support import needs_benchmarks

FOLDERS = {"flickr": Flickr, "wiki_cs": partial(WikiCS, is_undirected=True)}
X = [[-0.5, 2], [3, 0], [0.25, 7], [1, 1], [0, -4]]
Y = [2, 0, 1, 1, 0]
LINKS = [[1, 2], [0, 1], [], [2], []]  # one way, both ways, a self-loop and an isolated node


def adjacency():
    return sp.csr_matrix([np.isin(range(5), targets) for targets in LINKS])


def write_flickr(folder):
    folder.mkdir()
    sp.save_npz(folder / "adj_full.npz", adjacency())
    np.save(folder / "feats.npy", X)
    (folder / "class_map.json").write_text(json.dumps({row: Y[row] for row in (4, 2, 0, 1, 3)}))
    (folder / "role.json").write_text(json.dumps({"tr": [3, 0], "va": [4], "te": [1, 2]}))


def write_wiki_cs(folder):
    folder.mkdir()
    data = {"features": X, "labels": Y, "links": LINKS, "test_mask": [False] * 4 + [True]}
    for shift, part in enumerate(("train", "val", "stopping")):
        data[f"{part}_masks"] = [[row == (k + shift) % 4 for row in range(5)] for k in range(20)]
    (folder / "data.json").write_text(json.dumps(data))


@pytest.fixture
def upstream(tmp_path, monkeypatch):
    """Small stand-ins on a local server. `tiny` has pickled entries, as the real npz files do."""
    folder = tmp_path / "upstream"
    folder.mkdir()
    arrays = {"labels": np.array([0, 1, 1]), "class_names": np.array([{"pickled": 1}, None])}
    for key, rows in {
        "adj": [[1, 1, 0], [0, 0, 1], [0, 0, 0]],
        "attr": [[0.3, 0], [0, 7], [1, 1]],
    }.items():
        matrix = sp.csr_array(np.array(rows))
        arrays |= {f"{key}_{p}": getattr(matrix, p) for p in ("data", "indices", "indptr", "shape")}
    np.savez(folder / "tiny.npz", **arrays)
    write_flickr(folder / "flickr")
    write_wiki_cs(folder / "wiki_cs")
    handler = partial(http.server.SimpleHTTPRequestHandler, directory=folder)
    with http.server.ThreadingHTTPServer(("127.0.0.1", 0), handler) as server:
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        url = f"http://127.0.0.1:{server.server_port}"
        tiny = replace(BENCHMARKS["cora_full"], counts=(3, 2, 2, 2), source=f"{url}/tiny.npz")
        monkeypatch.setitem(BENCHMARKS, "tiny", tiny)
        for name in FOLDERS:
            real = BENCHMARKS[name]
            urls = {file: f"{url}/{name}/{file}" for file in real.source.urls}
            small = replace(real, counts=(5, 3, 2, 3), source=replace(real.source, urls=urls))
            monkeypatch.setitem(BENCHMARKS, name, small)
        monkeypatch.delenv("GCENSOR_DATA_DIR", raising=False)
        yield folder
        server.shutdown()


def downloaded():
    files = Path(os.environ["GCENSOR_HOME"], "downloads").glob("*")
    return [file.name for file in files if file.suffix != ".lock"]


def test_a_benchmark_is_downloaded_once_with_progress(upstream, capsys):
    graph = load_dataset("tiny")
    assert graph.x.tolist() == [[1, 0], [0, 1], [1, 1]]
    assert "Downloading tiny" in capsys.readouterr().err
    (upstream / "tiny.npz").unlink()
    assert load_dataset("tiny").fingerprint == graph.fingerprint
    assert downloaded() == ["tiny.npz"]


def test_the_data_folder_comes_before_a_download(upstream, monkeypatch):
    monkeypatch.setenv("GCENSOR_DATA_DIR", str(upstream))
    assert load_dataset("tiny").num_edges == 2
    assert downloaded() == []


@pytest.mark.parametrize("fault", ["missing", "garbage", "counts"])
def test_a_bad_download_is_refused_and_not_kept(upstream, monkeypatch, fault):
    if fault == "missing":
        (upstream / "tiny.npz").unlink()
    elif fault == "garbage":
        (upstream / "tiny.npz").write_text("<html>Sign in</html>")
    else:
        monkeypatch.setitem(BENCHMARKS, "tiny", replace(BENCHMARKS["tiny"], counts=(3, 9, 2, 2)))
    cause = {"missing": "404", "garbage": "not a graph npz", "counts": "should have"}[fault]
    with pytest.raises(InputError, match=f"{cause}.*GCENSOR_DATA_DIR"):
        load_dataset("tiny")
    assert downloaded() == []


@pytest.mark.parametrize("name", FOLDERS)
def test_a_folder_is_downloaded_once_and_is_what_pyg_reads(upstream, tmp_path, name):
    graph = load_dataset(name)
    (tmp_path / "pyg").mkdir()
    shutil.move(upstream / name, tmp_path / "pyg/raw")  # with these there, PyG downloads nothing
    theirs = Graph.from_pyg(FOLDERS[name](tmp_path / "pyg")[0])
    assert theirs.pairs_only().fingerprint == graph.fingerprint
    assert graph.x.tolist() == X
    assert load_dataset(name).fingerprint == graph.fingerprint
    assert downloaded() == [name]


def test_the_stopping_nodes_of_wiki_cs_are_in_no_part(upstream):
    splits = load_dataset("wiki_cs").stored_splits
    assert splits[[0, 19]].tolist() == [[0, 1, -1, -1, 2], [1, -1, -1, 0, 2]]


@pytest.mark.parametrize("name", FOLDERS)
def test_the_data_folder_may_hold_the_published_files_or_an_npz(upstream, monkeypatch, name):
    monkeypatch.setenv("GCENSOR_DATA_DIR", str(upstream))
    graph = load_dataset(name)
    arrays = {f"adj_{p}": getattr(adjacency(), p) for p in ("data", "indices", "indptr", "shape")}
    arrays |= {"attr_matrix": X, "labels": Y}
    np.savez(upstream / f"{name}.npz", **arrays)
    with pytest.raises(InputError, match=r"masks .* has 0"):
        load_dataset(name)
    np.savez(upstream / f"{name}.npz", **arrays, **masks_from_splits(graph.stored_splits))
    assert load_dataset(name).fingerprint == graph.fingerprint
    assert downloaded() == []


def test_an_incomplete_folder_is_refused_and_not_kept(upstream, monkeypatch):
    (upstream / "flickr/role.json").unlink()
    with pytest.raises(InputError, match=r"role\.json .*404.*GCENSOR_DATA_DIR"):
        load_dataset("flickr")
    assert downloaded() == []
    monkeypatch.setenv("GCENSOR_DATA_DIR", str(upstream))
    with pytest.raises(InputError, match=r"lacks role\.json"):
        load_dataset("flickr")


@pytest.mark.parametrize("content", ["<html>Quota exceeded</html>", "", "[]"])
@pytest.mark.parametrize(
    "file",
    [f"{name}/{file}" for name in FOLDERS for file in BENCHMARKS[name].source.urls],
)
def test_a_folder_with_a_wrong_file_is_refused_and_not_kept(upstream, file, content):
    (upstream / file).write_text(content)
    with pytest.raises(InputError, match=r"not as its authors publish it.*GCENSOR_DATA_DIR"):
        load_dataset(file.partition("/")[0])
    assert downloaded() == []


def test_the_addresses_are_those_of_pyg():
    assert BENCHMARKS["cora_full"].source == CitationFull.url.format("cora")
    assert BENCHMARKS["wiki_cs"].source.urls == {"data.json": f"{WikiCS.url}/data.json"}
    for file, url in BENCHMARKS["flickr"].source.urls.items():
        assert f"?id={getattr(Flickr, f'{Path(file).stem}_id')}&" in url


def test_a_misspelt_name_gets_a_suggestion():
    with pytest.raises(InputError, match="Did you mean 'cora_ml'"):
        load_dataset("CoraML")


@needs_benchmarks
@pytest.mark.parametrize("name", BENCHMARKS)
def test_every_benchmark_has_its_known_counts(name):
    path = Path(os.environ["GCENSOR_DATA_DIR"], f"{name}.npz")
    if not path.exists():  # never download in a test
        pytest.skip(f"{path} is absent")
    graph = load_dataset(name)
    assert (graph.num_nodes, graph.num_edges) == BENCHMARKS[name].counts[:2]
    assert (graph.causal_edges is None) == (BENCHMARKS[name].source is not None)


@needs_benchmarks
def test_cora_ml_is_what_pyg_reads():
    data = read_npz(str(Path(os.environ["GCENSOR_DATA_DIR"], "cora_ml.npz")))
    graph = load_dataset("cora_ml")
    data.class_names = graph.classes
    assert Graph.from_pyg(data).fingerprint == graph.fingerprint
    assert (data.edge_index.numpy() == graph.edge_index).all()
