"""The stand-in. It imports next to nothing."""

import json
import os
import signal
import socket
import sys
from contextlib import suppress
from typing import NoReturn

from gcensor_service.node.warm import SOCKET_VARIABLE


def main(arguments: list[str]) -> NoReturn:
    try:
        link = socket.socket(socket.AF_UNIX)
        link.connect(os.environ[SOCKET_VARIABLE])
        replies = link.makefile("rb")
        pid = int(replies.readline())
    except (KeyError, OSError, ValueError):
        os.execv(sys.executable, [sys.executable, *arguments])

    def pass_on(number: int, _: object) -> None:
        with suppress(ProcessLookupError):
            os.kill(pid, number)

    for number in (signal.SIGINT, signal.SIGTERM):
        signal.signal(number, pass_on)
    request = {
        "command": [sys.executable, *arguments],
        "environment": dict(os.environ),
        "folder": os.getcwd(),  # noqa: PTH109  # pathlib is slow to import
        "pid": os.getpid(),
    }
    try:
        socket.send_fds(link, [b"\n"], [0, 1, 2])
        link.sendall(json.dumps(request).encode() + b"\n")
        code = int(replies.readline())
    except (OSError, ValueError):  # the warm process has died, and its forks with it
        code = -signal.SIGKILL
    sys.exit(code if code >= 0 else 128 - code)  # a signal, as a shell tells it


if __name__ == "__main__":
    main(sys.argv[1:])
