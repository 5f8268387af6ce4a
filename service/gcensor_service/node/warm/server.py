"""The warm process: it imports, and then only forks. It trains nothing and starts no thread.

python -m gcensor_service.node.warm.server LISTENING_DESCRIPTOR
"""

import atexit
import gc
import os
import select
import signal
import socket
import subprocess
import sys
import threading
from contextlib import suppress
from importlib import import_module
from pathlib import Path

from gcensor_service.node.processes import end_with_parent
from gcensor_service.node.warm import SOCKET_VARIABLE

RAY_IS_UP = "ray_current_cluster"  # the last file that `ray start` writes in its folder
REAP_MILLISECONDS = 50
MODULES = (
    "gcensor_service.workers.batch.driver",
    "gcensor_service.workers.tuning.driver",
    "gcensor_service.workers.tuning.workers",
    "gcensor_service.workers.versions.driver",
    "matplotlib.backends.backend_agg",
    "mlflow.pyfunc",
    "ray.dashboard.modules.job.job_supervisor",
    "sklearn.ensemble",
    "sklearn.metrics",
    "torch.fx.experimental.symbolic_shapes",  # which autograd imports when it is given gradients
)
# A fork can use neither its parent's thread pools nor its CUDA. Each sets its own thread count.
WHILE_IMPORTING = {"OMP_NUM_THREADS": "1", "PYTORCH_NVML_BASED_CUDA_CHECK": "1"}


def start(folder: Path) -> subprocess.Popen[bytes]:
    """For the processes that Ray starts in `folder`. They wait until it has imported."""
    path = folder / f"warm{os.getpid()}"
    path.unlink(missing_ok=True)
    with socket.socket(socket.AF_UNIX) as listener:
        listener.bind(str(path))
        path.chmod(0o600)  # whoever connects runs code as us
        listener.listen(socket.SOMAXCONN)
        os.environ[SOCKET_VARIABLE] = str(path)
        return subprocess.Popen(
            [sys.executable, "-u", "-m", __name__, str(listener.fileno())],
            cwd=folder,
            env=os.environ | WHILE_IMPORTING,
            pass_fds=[listener.fileno()],
            preexec_fn=lambda: end_with_parent(signal.SIGKILL),
        )


def serve(listener: socket.socket) -> socket.socket:
    """Returns only in a fork, with the link to its stand-in.

    A stand-in is told its fork's id and then its exit code. If it ends first, its fork is killed.
    """
    links: dict[int, socket.socket] = {}
    events = select.poll()
    events.register(listener, select.POLLIN)
    while True:
        ready = dict(events.poll(REAP_MILLISECONDS if links else None))
        for pid, link in list(links.items()):
            if link.fileno() in ready:
                os.kill(pid, signal.SIGKILL)
            ended, status = os.waitpid(pid, os.WNOHANG)
            if ended:
                _send(link, os.waitstatus_to_exitcode(status))
                events.unregister(link)
                links.pop(pid).close()
        if listener.fileno() in ready:
            link, _ = listener.accept()
            if (pid := os.fork()) == 0:
                end_with_parent(signal.SIGKILL)
                os.setpgid(0, 0)  # Ray kills a worker's whole group
                for other in (listener, *links.values()):
                    other.close()
                return link
            links[pid] = link
            events.register(link, select.POLLHUP)
            _send(link, pid)


def _send(link: socket.socket, number: int) -> None:
    with suppress(OSError):
        link.sendall(b"%d\n" % number)


def _leave_if(succeeded: threading.Event) -> None:
    """Spare a fork the unloading of its modules, which takes most of a second."""
    if succeeded.is_set():
        sys.stdout.flush()
        sys.stderr.flush()
        os._exit(0)


def main(descriptor: str) -> None:
    listener, succeeded = socket.socket(fileno=int(descriptor)), threading.Event()
    atexit.register(_leave_if, succeeded)  # before the libraries' handlers, so it runs after them
    # Ray's own parts get the CPU first, so that the node is ready sooner.
    while not (Path(RAY_IS_UP).exists() or select.select([listener], [], [], 0.1)[0]):
        pass
    gc.disable()
    from gcensor_service.node.warm.fork import set_title, take_over
    from gcensor_service.protocol.attempt import our_version

    set_title("gcensor: warm process")
    our_version()  # of the code that is now loaded, whatever is installed later
    for module in MODULES:
        import_module(module)
    import_module("numba.core.registry").cpu_target.target_context.refresh()  # as before a kernel
    gc.freeze()  # a collection would copy every page that the forks share
    gc.enable()
    try:
        take_over(serve(listener))
    except SystemExit as end:
        if end.code:
            raise
    succeeded.set()


if __name__ == "__main__":
    main(*sys.argv[1:])
