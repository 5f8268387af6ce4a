"""Generated graphs on which we know the edges that decide each label.

Each of 2,000 cases is joined to some of 3,000 other nodes, and every node has three readings. A
case's label says which reading is largest when it is summed over the case's causal neighbours.
"""

from collections.abc import Callable
from functools import partial

import numpy as np
import pyarrow as pa

from gcensor_core import Graph

CASES, OTHERS, DEGREE, READINGS = 2000, 3000, 10, 3


def generate(causes: int, sign: str, seed: int) -> Graph:
    """`causes` of a case's ten edges are causal. With none, its own readings decide.

    The `sign` of a cause is a noisy column of the `node`, the `amount` on its edge, or the edge's
    `direction`.
    """
    rng, half = np.random.default_rng(seed), OTHERS // 2
    causal = np.tile(np.arange(DEGREE) < causes, CASES)
    case = np.repeat(np.arange(CASES), DEGREE)
    other = CASES + np.concatenate([rng.choice(half, DEGREE, False) for _ in range(CASES)])
    other += half * (causal if sign == "node" else rng.random(len(case)) < 0.5)
    readings = rng.standard_normal((CASES + OTHERS, READINGS))
    totals = (readings[other] * causal[:, None]).reshape(CASES, DEGREE, READINGS).sum(1)
    label = (totals if causes else readings[:CASES]).argmax(1)
    role = np.repeat([0, -1, 1], [CASES, half, half]) + rng.normal(0, 0.4, CASES + OTHERS)
    ends = np.stack([case, other])
    amounts = pa.table({"amount": rng.lognormal(3 + 2 * causal, 0.4)})
    return Graph.from_edges(
        np.where(causal & (sign == "direction"), ends[::-1], ends),
        np.column_stack([readings, role]),
        np.concatenate([label, np.full(OTHERS, -1)]),
        directed=sign == "direction",
        edge_columns=amounts if sign == "amount" else None,
        causal_edges=ends[:, causal],
    )


GENERATED: dict[str, Callable[[int], Graph]] = {
    **{f"{causes}_of_10": partial(generate, causes, "node") for causes in (0, 1, 3, 7, 10)},
    **{f"3_by_{sign}": partial(generate, 3, sign) for sign in ("amount", "direction")},
}
