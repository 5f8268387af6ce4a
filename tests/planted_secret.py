"""A node table with a string that nothing else holds, and a search for its copies."""

from contextlib import suppress

from own_data import EDGES, NODES

SECRET = "kq7secretzx"
# As an id, which is also a hub's and so in the profile, and as a category, which a model learns.
SECRET_NODES = NODES.replace("green", SECRET) + f"{SECRET},1,red,low\n"
SECRET_EDGES = EDGES + "".join(f"{SECRET},n{number}\n" for number in range(89))


def holding_secret(*folders):
    files = [path for folder in folders for path in folder.rglob("*") if path.is_file()]
    return sorted(path for path in files if _holds_secret(path))


def _holds_secret(path):
    with suppress(FileNotFoundError):  # a cache may be trimmed just now
        return SECRET.encode() in path.read_bytes()
    return False
