import numpy as np
import pytest

from gcensor_core import Bundle, Predictor, fit
from gcensor_core.base.errors import FormatError, InputError
from support import small_graph, small_spec

FILES = ["SHA256SUMS", "manifest.json", "split.npy", "weights.safetensors"]


@pytest.fixture(scope="module")
def bundle():
    return fit(small_spec(), small_graph())


@pytest.fixture
def saved(bundle, tmp_path):
    bundle.save(tmp_path / "bundle")
    return tmp_path / "bundle"


def test_it_is_four_plain_files_with_every_default_written_out(bundle, saved):
    assert sorted(path.name for path in saved.iterdir()) == FILES
    assert '"tau": 0.1' in (saved / "manifest.json").read_text()
    assert Bundle.load(saved).spec.model_dump() == bundle.spec.model_dump()


@pytest.mark.parametrize("name", FILES)
def test_any_changed_byte_or_missing_file_is_noticed(saved, name):
    whole = (saved / name).read_bytes()
    for position in np.linspace(0, len(whole) - 1, 25).astype(int):
        changed = bytearray(whole)
        changed[position] ^= 1
        (saved / name).write_bytes(changed)
        with pytest.raises(FormatError):
            Bundle.load(saved)
    (saved / name).unlink()
    with pytest.raises(FormatError):
        Bundle.load(saved)


def test_a_newer_format_asks_for_an_upgrade(saved):
    manifest = saved / "manifest.json"
    manifest.write_text(manifest.read_text().replace('"format": 2', '"format": 99'))
    with pytest.raises(FormatError, match="Upgrade gcensor"):
        Bundle.load(saved)


def test_a_failed_write_leaves_nothing(bundle, tmp_path, monkeypatch):
    def full_disk(*arguments, **options):
        raise OSError("No space left on device")

    monkeypatch.setattr(np, "save", full_disk)
    with pytest.raises(OSError, match="No space"):
        bundle.save(tmp_path / "bundle")
    assert list(tmp_path.iterdir()) == []


def test_it_is_never_overwritten(bundle, saved):
    with pytest.raises(InputError, match="already exists"):
        bundle.save(saved)


def test_it_refuses_another_graph(bundle):
    with pytest.raises(InputError, match="trained on other data"):
        Predictor(bundle, small_graph(1))
