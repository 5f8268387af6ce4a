"""The stack's warm process, through stand-ins that the tests start themselves."""

import json
import os
import signal
import sys
from pathlib import Path
from subprocess import PIPE

import psutil
import pytest

from gate import WITH_PLUGIN
from gcensor_service.node.warm import SOCKET_VARIABLE
from live import alive, named, until

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="only Linux starts warm")
PROBE = """
import json, os, signal, sys
seen = {"warm": "torch" in sys.modules, "pid": os.getpid(), "arguments": sys.argv[1:]}
seen |= {"folder": os.getcwd(), "word": os.environ["WORD"], "nice": os.nice(0)}
if seen["warm"]:
    import numpy, ray
    seen["draws"] = [ray.WorkerID.from_random().hex(), numpy.random.random()]
signal.signal(signal.SIGTERM, lambda *_: sys.exit(7))
print(json.dumps(seen), flush=True)
sys.exit(int(input()))
"""


@pytest.fixture(scope="module")
def folder(stack):
    """Where the warm process runs, and so finds modules."""
    [launcher] = named(stack.process.children(), "gcensor_service.node.launcher")
    Path(launcher.cwd(), "probe.py").write_text(PROBE)
    return Path(launcher.cwd())


@pytest.fixture
def start(folder):
    [socket], started = folder.glob("warm*"), []

    def stand_in(**changes):
        command = [
            "nice",
            "-n3",
            sys.executable,
            "-m",
            "gcensor_service.node.warm",
            "-m",
            "probe",
            "a b",
        ]
        env = os.environ | {SOCKET_VARIABLE: str(socket), "PYTHONPATH": WITH_PLUGIN, "WORD": "é"}
        started.append(
            psutil.Popen(command, cwd=folder, env=env | changes, stdin=PIPE, stdout=PIPE)
        )
        return started[-1], json.loads(started[-1].stdout.readline())

    yield stand_in
    for process in started:
        process.communicate(b"0")


def test_a_fork_has_its_stand_ins_setting_and_exit_code_but_random_draws_of_its_own(start, folder):
    (process, seen), (_, other) = start(), start()
    assert seen["warm"] and seen["pid"] != process.pid
    assert (seen["arguments"], seen["folder"], seen["word"]) == (["a b"], str(folder), "é")
    assert seen["nice"] == min(os.nice(0) + 3, 19)
    assert not set(seen["draws"]) & set(other["draws"])
    process.stdin.write(b"5\n")
    process.stdin.flush()
    assert process.wait(60) == 5


def test_a_fork_and_its_stand_in_end_together(start):
    process, _ = start()
    process.terminate()
    assert process.wait(60) == 7

    process, seen = start()
    os.kill(seen["pid"], signal.SIGKILL)
    assert process.wait(60) == 137

    process, seen = start()
    fork = psutil.Process(seen["pid"])
    process.kill()
    until(lambda: not alive([fork]), 60)


@pytest.mark.parametrize("name", [SOCKET_VARIABLE, "PYTHONPATH"])
def test_without_the_warm_process_or_with_other_code_it_starts_cold(start, tmp_path, name):
    _, seen = start(**{name: os.pathsep.join([str(tmp_path), WITH_PLUGIN])})
    assert (seen["warm"], seen["arguments"], seen["word"]) == (False, ["a b"], "é")


def test_only_its_owner_may_use_it(folder):
    [socket] = folder.glob("warm*")
    assert socket.stat().st_mode & 0o077 == 0
