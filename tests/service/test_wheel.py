"""The demo as a newcomer gets it: from a wheel, outside the checkout, and with no network."""

import os
import re
import shutil
import subprocess
import sys
import sysconfig
import venv

import pytest

from support import ROOT
from traced import ISOLATED, STRACE, addressed

CLEAN = {name: os.environ[name] for name in ("PATH", "HOME", "RAY_worker_niceness")}


def can_isolate():
    tools = all(map(shutil.which, ("unshare", "strace", "ip")))
    return tools and subprocess.run([*ISOLATED, "true"]).returncode == 0


@pytest.fixture
def installed(tmp_path):
    """The `gcensor` of a new environment, which borrows only our dependencies."""
    build = [sys.executable, "-m", "build", "--no-isolation", "--outdir", tmp_path, ROOT]
    subprocess.run(build, check=True, capture_output=True)  # the wheel is built from the sdist
    [wheel], env = tmp_path.glob("*.whl"), tmp_path / "env"
    venv.create(env)
    pip = [sys.executable, "-m", "pip", "--python", env / "bin/python"]
    subprocess.run([*pip, "install", "--no-deps", "--no-index", wheel], check=True, env=CLEAN)
    [packages] = env.glob("lib/*/site-packages")
    (packages / "dependencies.pth").write_text(sysconfig.get_path("purelib"))
    return env / "bin/gcensor"


@pytest.mark.skipif(not can_isolate(), reason="needs strace and a network namespace")
def test_the_demo_runs_from_a_wheel_and_addresses_nothing_but_loopback(installed, tmp_path):
    with_loopback = ["sh", "-c", 'ip link set lo up && exec "$@"', "sh"]
    done = subprocess.run(
        [*ISOLATED, *with_loopback, *STRACE, installed, "demo", "--exit"],
        cwd=tmp_path,
        env=CLEAN | {"GCENSOR_HOME": os.environ["GCENSOR_HOME"]},
        capture_output=True,
        text=True,
    )
    assert done.returncode == 0, done.stderr
    rows = re.findall(r"(positive|negative) +(yes|no)", done.stdout)
    assert len(rows) == 10 and rows[0] == ("positive", "yes"), done.stdout
    assert float(re.search(r"AUC of (\d\.\d+)", done.stdout)[1]) > 0.95

    found = addressed(tmp_path)
    assert "127.0.0.1" in map(str, found)
    assert [address for address in found if not address.is_loopback] == []
