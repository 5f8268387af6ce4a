import platform
import subprocess
import sys

import pytest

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
