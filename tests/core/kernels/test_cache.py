import os
import shutil
import subprocess
import sys

from support import ROOT

PROGRAM = """
import numpy as np
from gcensor_core.kernels.projection import copy_rows
copy_rows(np.array([0]), np.array([0, 1]), np.ones(1), np.zeros(1))
print(copy_rows.stats.cache_hits.total(), copy_rows.stats.cache_path)
"""


def test_an_install_that_cannot_be_written_to_still_compiles_only_once(tmp_path):
    """Files stand where Numba's folders would go, which stops even root."""
    copy, blocked = tmp_path / "gcensor_core", tmp_path / "blocked"
    shutil.copytree(ROOT / "gcensor_core", copy, ignore=shutil.ignore_patterns("__pycache__"))
    for path in (copy / "kernels/__pycache__", blocked):
        path.touch()
    env = os.environ | dict.fromkeys(("HOME", "XDG_CACHE_HOME"), str(blocked))
    env.pop("NUMBA_CACHE_DIR", None)
    for hits in "01":
        said = subprocess.check_output([sys.executable, "-c", PROGRAM], cwd=tmp_path, env=env)
        assert said.decode().startswith(f"{hits} {tmp_path}/home/cache/kernels")


def test_a_cached_function_is_compiled_again_when_one_that_it_calls_changes(tmp_path):
    copy = tmp_path / "gcensor_core"
    shutil.copytree(ROOT / "gcensor_core", copy, ignore=shutil.ignore_patterns("__pycache__"))
    header = "from gcensor_core.kernels.jit import jit\n"
    caller = "from gcensor_core.data.inner import inner\nouter = jit(lambda: inner())"
    (copy / "data/outer.py").write_text(header + caller)
    program = "from gcensor_core.data.outer import outer as f; print(f(), len(f.stats.cache_hits))"

    def answer_and_hits(value):
        (copy / "data/inner.py").write_text(f"{header}inner = jit(lambda: {value})")
        command = [sys.executable, "-B", "-c", program]
        return subprocess.check_output(command, cwd=tmp_path, text=True).split()

    assert answer_and_hits(1) == ["1", "0"]
    (copy / "data/unrelated.py").write_text("NOT_COMPILED = True")
    assert answer_and_hits(1) == ["1", "1"]
    assert answer_and_hits(2) == ["2", "0"]
