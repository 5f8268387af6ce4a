"""The usual names of columns, most telling first."""

import re
from collections.abc import Sequence

from gcensor_core.data.features.schema import fold

ID = ("id", "nodeid", "node", "vertexid", "vertex")
LABEL = (
    *("label", "class", "target", "y", "labels"),
    *("classlabel", "nodelabel", "classname", "classid", "groundtruth"),
)
SPLIT = (
    *("split", "splits", "datasplit", "datasetsplit", "traintestsplit", "splitmask"),
    *("partition", "subset", "set", "fold", "mask"),
)
TIME = ("time", "timestamp", "datetime", "date", "timestep", "createdat")
PERIOD = ("ts", "unixtime", "start", "year", "month", "week", "day", "step")
EDGE_TYPE = (
    *("type", "edgetype", "etype", "relation", "relationtype", "relationship"),
    *("relationshiptype", "rel", "reltype", "predicate", "interaction", "kind"),
)
ENDS = (
    *(("source", "target"), ("source", "destination"), ("src", "dst"), ("src", "dest")),
    *(("src", "tgt"), ("src", "trg"), ("start", "end"), ("head", "tail"), ("u", "v")),
    *(("node1", "node2"), ("nodea", "nodeb"), ("id1", "id2"), ("vertex1", "vertex2")),
    *(("from", "to"), ("sender", "receiver"), ("sender", "recipient"), ("payer", "payee")),
)
EDGE_ID = ("id", "edgeid")
NODE_WORDS = ("account", "user", "customer", "person", "address", "name", "vertex", "index", "key")
_TELLING = {name for name in (*ID, *LABEL, "split", *sum(ENDS, ())) if len(name) > 1}
_INDEX = re.compile(r"|unnamed: 0(\.\d+)?|\.\.\.1|index|level_0|__index_level_0__|row\.names|#")


def key(name: str) -> str:
    """Node_ID, node id and nodeId are one name, and Neo4j's `account:ID(Account)` is `id`."""
    name = fold(name)
    typed = re.fullmatch(r".*:(id|start_id|end_id)(\(.*\))?", name)
    name = typed[1] if typed else re.sub(r":(int|long|float|double|boolean|string)$", "", name)
    return re.sub(r"[\W_]+", "", name)


def end_key(name: str) -> str:
    """`sourceNodeId` is `source`."""
    return re.sub(r"(?<=.)(nodeid|node|id)$", "", key(name))


def stands_for(name: str, kind: str) -> bool:
    """Whether a name such as `userId`, `from_user` or `:START_ID(User)` means the type `users`."""
    spaced = re.fullmatch(r".*id\((.*)\)", fold(name))  # Neo4j's
    stem, sides = re.escape(key(kind).removesuffix("s")), "|".join(sum(ENDS[:4], ("from", "to")))
    pattern = rf"({sides})?{stem}s?(id|key)?\d?"
    return bool(stem and re.fullmatch(pattern, key(spaced[1] if spaced else name)))


def last_word(name: str) -> str:
    return ["", *re.findall(r"[A-Z]+(?![a-z])|[A-Z]?[a-z]+|\d+", name)][-1].lower()


def is_telling(name: str) -> bool:
    """Whether a cell with this text is far likelier to be in a header than in the data."""
    return len(name) < 60 and (key(name) in _TELLING or end_key(name) in _TELLING)


def is_index(name: str) -> bool:
    """What pandas and R call the row numbers that they write first."""
    return bool(_INDEX.fullmatch(fold(name)))


def matching(names: Sequence[str], usual: Sequence[str]) -> list[int]:
    """The places of the names that are among `usual`, in its order."""
    keys = [key(name) for name in names]
    return [place for name in usual for place, found in enumerate(keys) if found == name]
