"""node2vec: Grover and Leskovec 2016, Scalable Feature Learning for Networks.

DeepWalk with walks that remember their last step. It uses Adam, where the paper has plain SGD.
The paper picks `p` and `q` for each graph: give them to a search.
"""

from typing import Literal

import numpy as np
from pydantic import Field

from gcensor_core.data.algorithms.walks import random_walks
from gcensor_core.methods.deepwalk import Deepwalk, WalkConfig


class Node2vecConfig(WalkConfig):
    name: Literal["node2vec"] = "node2vec"
    p: float = Field(1.0, ge=0.05, le=20)
    """A step back weighs 1/p."""
    q: float = Field(0.5, ge=0.05, le=20)
    """A step away from the last node's neighbours weighs 1/q."""


class Node2vec(Deepwalk):
    Config = Node2vecConfig
    config: Node2vecConfig

    def walks(self, starts: np.ndarray, rng: np.random.Generator) -> np.ndarray:
        config = self.config
        return random_walks(self.graph, starts, config.walk_length, rng, config.p, config.q)
