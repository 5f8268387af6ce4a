import platform
import subprocess
import sys

import pytest

from gcensor_core import fit
from gcensor_core.training import allocator
from gcensor_core.training.cost import measured_fit
from support import small_graph, small_spec

SCRIPT = """
import resource
from gcensor_core.training.allocator import reusing_memory

def faults():
    before = resource.getrusage(resource.RUSAGE_SELF).ru_minflt
    for _ in range(10):
        b"x" * 2**26
    return resource.getrusage(resource.RUSAGE_SELF).ru_minflt - before

plain = faults()
with reusing_memory():
    print(plain, faults())
"""


@pytest.mark.skipif(platform.libc_ver()[0] != "glibc", reason="needs glibc")
def test_steps_reuse_the_memory_of_a_large_block():
    plain, reusing = map(int, subprocess.check_output([sys.executable, "-c", SCRIPT]).split())
    assert reusing < plain / 3


def test_the_library_leaves_its_hosts_allocator_alone(monkeypatch):
    calls = []
    monkeypatch.setattr(allocator, "_set", calls.append)
    fit(small_spec(), small_graph())
    assert not calls
    measured_fit(small_spec(), small_graph(), print, print)
    assert calls
