"""Two small tables with awkward ids and labels, and a way to upload them."""

import csv
import io

AWKWARD = ["007", "7", "NA", "a/b", "Zoë", "9007199254740993", "=1+1", "@sum(1)", "-5", "..", "<b>"]
IDS = [*AWKWARD, *(f"n{number}" for number in range(89))]
CLASSES = ["=risk/../$high$", "low"]


def _csv(rows):
    csv.writer(text := io.StringIO(), lineterminator="\n").writerows(rows)
    return text.getvalue()


def features(row):
    return {"size": row * 37 % 11 + 4 * (row % 2), "colour": ["red", "green", "blue"][row % 3]}


NODES = _csv(
    [["id", "size", "colour", "label"]]
    + [
        [id, *features(row).values(), CLASSES[row % 2] * (row % 9 > 0)]
        for row, id in enumerate(IDS)
    ]
)
# The last node has no edges.
EDGES = _csv(
    [["source", "target"]] + [[IDS[a], IDS[(a + step) % 99]] for a in range(99) for step in (2, 6)]
)


def upload(stack, name, nodes=NODES, edges=EDGES, **options):
    sent = {"nodes": nodes, "edges": edges}
    files = {role: (f"{role}.csv", content) for role, content in sent.items() if content}
    return stack.http.post("/datasets", data={"name": name} | options, files=files)
