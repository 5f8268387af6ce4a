"""Time and memory to import a large graph from CSV, at a tenth of the size and in full.

    python benchmarks/import_scale.py [--nodes 1000000] [--edges 10000000]

An import is `read_graph`, which includes the profile, and `Graph.save`, in a fresh process.
"""

import argparse
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.csv


def generate(folder: Path, nodes: int, edges: int) -> None:
    """Text ids, a label and twenty columns of mixed kinds. Degrees have a heavy tail."""
    rng = np.random.default_rng(0)

    def pick(stem: str, count: int) -> pa.Array:
        return pa.array([f"{stem}{i}" for i in range(count)]).take(rng.integers(count, size=nodes))

    def with_blanks(values: np.ndarray) -> pa.Array:
        return pa.array(values, mask=rng.random(nodes) < 0.1)

    ids = pa.array([f"acct-{number:08d}" for number in rng.permutation(nodes)])
    columns = {
        "id": ids,
        **{f"amount_{i}": with_blanks(rng.lognormal(4, 2, nodes).round(2)) for i in range(6)},
        **{f"score_{i}": rng.normal(size=nodes).round(6) for i in range(3)},
        **{f"count_{i}": rng.poisson(5**i, nodes) for i in range(3)},
        **{f"group_{i}": pick("kind ", 5 * 4**i) for i in range(3)},
        "verified": with_blanks(rng.random(nodes) < 0.5),
        "opened": rng.integers(15_000, 20_000, nodes).astype("M8[D]"),
        "last_seen": rng.integers(1.6e9, 1.7e9, nodes).astype("M8[s]"),
        "products": pc.binary_join_element_wise(pick("card", 8), pick("loan", 8), "|"),
        "note": pc.binary_join_element_wise(*(pick("word", 2000) for _ in range(6)), " "),
        "label": with_blanks(np.where(rng.random(nodes) < 0.03, "fraud", "ok")),
    }
    pyarrow.csv.write_csv(pa.table(columns), folder / "nodes.csv")
    ends = {
        "source": ids.take(rng.integers(nodes, size=edges)),
        "target": ids.take((nodes * rng.random(edges) ** 2).astype(np.int64)),
    }
    pyarrow.csv.write_csv(pa.table(ends), folder / "edges.csv")


def measure(folder: Path) -> None:
    import resource

    started = time.perf_counter()
    from gcensor_core.sources.reading import read_graph

    graph, profile = read_graph(folder / "nodes.csv", folder / "edges.csv")
    graph.save(folder / "saved")
    wall = time.perf_counter() - started
    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss  # in KiB, but in bytes on macOS
    peak *= 1 if sys.platform == "darwin" else 1024
    size = sum(path.stat().st_size for path in folder.glob("*.csv"))
    print(
        f"{profile.nodes:>9,} nodes, {profile.edge_rows:>10,} edges, {size / 1e6:4.0f} MB of CSV: "
        f"{wall:5.1f} s wall, {time.process_time():5.1f} s CPU, {peak / 1e9:.2f} GB peak"
    )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--nodes", type=int, default=1_000_000)
    parser.add_argument("--edges", type=int, default=10_000_000)
    parser.add_argument("--generate", type=Path, help=argparse.SUPPRESS)
    parser.add_argument("--measure", type=Path, help=argparse.SUPPRESS)
    args = parser.parse_args()
    if args.generate:
        return generate(args.generate, args.nodes, args.edges)
    if args.measure:
        return measure(args.measure)
    for share in (10, 1):
        size = [f"--nodes={args.nodes // share}", f"--edges={args.edges // share}"]
        with tempfile.TemporaryDirectory() as folder:
            # Both in children: on Linux, a process inherits its parent's peak memory.
            for step in ("--generate", "--measure"):
                subprocess.run([sys.executable, __file__, step, folder, *size], check=True)


if __name__ == "__main__":
    main()
