"""The `gcensor` command in this process, and what a fresh one imports."""

import io
import os
import subprocess
import sys
from contextlib import redirect_stderr, redirect_stdout
from unittest.mock import patch

import pytest

from gcensor_service.cli import main

HEAVY = {"torch", "numba", "ray", "mlflow", "fastapi", "pandas", "pyarrow", "scipy", "sqlalchemy"}
LIST_MODULES = """
import atexit, sys
from gcensor_service.cli import main
atexit.register(lambda: print(*sys.modules, file=sys.stderr))
main()
"""


def run(*arguments, **env):
    with (
        patch.dict(os.environ, env),
        redirect_stdout(io.StringIO()) as out,
        redirect_stderr(io.StringIO()) as err,
        pytest.raises(SystemExit) as ended,
    ):
        main(list(map(str, arguments)))
    return subprocess.CompletedProcess(arguments, ended.value.code, out.getvalue(), err.getvalue())


def printed(*arguments, **env):
    done = run(*arguments, **env)
    assert done.returncode == 0, done.stderr
    return done.stdout


def imported_by(*arguments):
    """Its output, and the names in `sys.modules` at its end."""
    command = [sys.executable, "-c", LIST_MODULES, *map(str, arguments)]
    done = subprocess.run(command, capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
    return done.stdout, set(done.stderr.splitlines()[-1].split())
