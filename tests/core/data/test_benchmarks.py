import http.server
import os
import threading
from dataclasses import replace
from functools import partial
from pathlib import Path

import numpy as np
import pytest
import scipy.sparse as sp
from torch_geometric.io import read_npz

from gcensor_core import Graph, load_dataset
from gcensor_core.data.benchmarks import BENCHMARKS, Benchmark
from gcensor_core.errors import InputError
from support import needs_benchmarks


@pytest.fixture
def upstream(tmp_path, monkeypatch):
    """The benchmark `tiny` on a local server, with pickled entries as the real files have."""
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
    handler = partial(http.server.SimpleHTTPRequestHandler, directory=folder)
    with http.server.ThreadingHTTPServer(("127.0.0.1", 0), handler) as server:
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        url = f"http://127.0.0.1:{server.server_port}/tiny.npz"
        monkeypatch.setitem(BENCHMARKS, "tiny", Benchmark((3, 2, 2, 2), url))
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
    assert (graph.causal_edges is None) == BENCHMARKS[name].binary


@needs_benchmarks
def test_cora_ml_is_what_pyg_reads():
    data = read_npz(str(Path(os.environ["GCENSOR_DATA_DIR"], "cora_ml.npz")))
    graph = load_dataset("cora_ml")
    data.class_names = graph.classes
    assert Graph.from_pyg(data).fingerprint == graph.fingerprint
    assert (data.edge_index.numpy() == graph.edge_index).all()
