import json
import tempfile
import zipfile
from pathlib import Path

import numpy as np
import pytest

from gcensor_core import Bundle, Graph, Predictor, export_model, load_model
from gcensor_core.base.errors import FormatError, InputError

STORED = Path(__file__).parents[2] / "stored" / "v1"
BUNDLE, GRAPH = STORED / "models/table/bundle", STORED / "graphs/table"


@pytest.fixture
def exported(tmp_path):
    export_model(BUNDLE, GRAPH, tmp_path / "model.gcensor")
    return tmp_path / "model.gcensor"


def rewritten(path, compression=zipfile.ZIP_STORED, **changed):
    with zipfile.ZipFile(path) as archive:
        files = {name: archive.read(name) for name in archive.namelist()}
    with zipfile.ZipFile(path, "w", compression) as archive:
        for name, content in (files | changed).items():
            archive.writestr(name, content)
    return path


@pytest.mark.parametrize("from_folders", [True, False])
def test_it_answers_as_its_model_does_and_leaves_no_copy(tmp_path, monkeypatch, from_folders):
    monkeypatch.setattr(tempfile, "tempdir", str(tmp_path))
    bundle, graph, path = Bundle.load(BUNDLE), Graph.load(GRAPH), tmp_path / "model.gcensor"
    export_model(*((BUNDLE, GRAPH) if from_folders else (bundle, graph)), path)
    opened, original = load_model(path), Predictor(bundle, graph)
    assert list(tmp_path.iterdir()) == [path]
    path.unlink()
    assert np.array_equal(opened.predict_all(), original.predict_all())
    assert opened.explain(graph.id_of(3)) == original.explain(graph.id_of(3))


def test_a_changed_byte_is_noticed_or_harmless(exported):
    whole, right, noticed = exported.read_bytes(), load_model(exported).predict_all(), 0
    for position in [*range(0, len(whole), len(whole) // 20), *range(-160, 0, 8)]:
        changed = bytearray(whole)
        changed[position] ^= 1
        exported.write_bytes(changed)
        try:  # an archive also holds dates and the like, which nothing reads
            assert np.array_equal(load_model(exported).predict_all(), right)
        except FormatError:
            noticed += 1
    assert noticed > 20


@pytest.mark.parametrize("kept", [0, 100, -30])
def test_a_file_that_was_cut_short_says_so(exported, kept):
    exported.write_bytes(exported.read_bytes()[:kept])
    with pytest.raises(FormatError, match="Export the model again"):
        load_model(exported)


def test_nothing_is_decompressed(exported):
    with pytest.raises(FormatError, match="not an exported model"):
        load_model(rewritten(exported, zipfile.ZIP_DEFLATED))


def test_a_newer_format_asks_for_an_upgrade(exported):
    manifest = {"manifest.json": json.dumps({"kind": "model export", "format": 2})}
    with pytest.raises(FormatError, match="Upgrade gcensor"):
        load_model(rewritten(exported, **manifest))


def test_the_wrong_graph_or_path_is_refused_and_the_last_export_kept(exported):
    before = exported.read_bytes()
    with pytest.raises(InputError, match="other data"):
        export_model(BUNDLE, STORED / "graphs/arrays", exported)
    with pytest.raises(InputError, match="is a folder"):
        export_model(BUNDLE, GRAPH, exported.parent)
    with pytest.raises(InputError, match="does not exist"):
        load_model(exported.with_name("other"))
    assert exported.read_bytes() == before
