"""Running a command with no way out of the machine, and seeing whom it addresses."""

import ipaddress
import re

ISOLATED = ["unshare", "--map-root-user", "--net"]
# strace stops a new thread at every call until it makes one of those listed. So the list has
# set_robust_list, with which every thread begins.
CALLS = "connect,sendto,sendmsg,sendmmsg,set_robust_list"
# It returns only when every descendant has ended.
STRACE = ["strace", "-f", "-qq", "--seccomp-bpf", "-e", f"trace={CALLS}", "-o", "trace"]
ADDRESS = re.compile(r'inet_addr\("([^"]+)"\)|inet_pton\(AF_INET6, "([^"]+)"')


def addressed(folder):
    """By a command that ran there under `STRACE`."""
    found = ADDRESS.findall((folder / "trace").read_text())
    return {ipaddress.ip_address(v4 or v6.removeprefix("::ffff:")) for v4, v6 in found}
