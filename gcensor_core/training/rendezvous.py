"""How the workers of one fit find each other, each at its own node's address.

Left to itself, gloo takes the address of the host name, which Debian maps to 127.0.1.1, and
torch's TCP store listens on every interface, whatever address it is given.
"""

import ipaddress
import os
import socket
from collections.abc import Callable

import psutil
import torch.distributed as dist

from gcensor_core.base.errors import GcensorError

Endpoint = tuple[str, int]


def meet(
    address: str, rank: int, size: int, from_leader: Callable[[Endpoint | None], Endpoint | None]
) -> None:
    """Join torch's default process group, with gloo. `address` is this node's, as others call it.

    Every worker calls `from_leader` once, which must return what rank 0 passed to it.
    """
    # NCCL takes a name for a prefix, unless "=" stands before it.
    for variable, exactly in (("GLOO_SOCKET_IFNAME", ""), ("NCCL_SOCKET_IFNAME", "=")):
        if not os.environ.get(variable):
            os.environ[variable] = exactly + _interface(address, variable)
    own = descriptor = None
    if rank == 0:
        family = socket.AF_INET6 if ":" in address else socket.AF_INET
        listener = socket.create_server((address, 0), family=family)
        own, descriptor = (address, listener.getsockname()[1]), listener.detach()
    leader = from_leader(own)
    assert leader is not None
    store = dist.TCPStore(*leader, size, is_master=rank == 0, master_listen_fd=descriptor)
    dist.init_process_group("gloo", store=store, rank=rank, world_size=size)


def _interface(address: str, variable: str) -> str:
    wanted = ipaddress.ip_address(address).compressed
    for name, entries in psutil.net_if_addrs().items():
        if any(entry.address == wanted for entry in entries):
            return name
    raise GcensorError(
        f"No network interface of this node has its address, {address}. Start the node with "
        f"{variable} set to the interface that leads to the other nodes."
    )
