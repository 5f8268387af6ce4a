"""The split that a fit really used."""

import hashlib

import numpy as np

from gcensor_core.data.graph import Graph
from gcensor_core.data.parts import PARTS
from gcensor_core.data.splits import rows_in
from gcensor_service.base.schemas import DrawnSplit


def describe_split(split: np.ndarray, graph: Graph, seed: int) -> DrawnSplit:
    digest = hashlib.sha256(graph.fingerprint.encode() + split.astype(np.int8).tobytes())
    mix = {}
    for part in PARTS:
        counts = np.bincount(graph.y[rows_in(split, part)], minlength=len(graph.classes))
        mix[part] = dict(zip(graph.classes, counts.tolist(), strict=True))
    return DrawnSplit(fingerprint=digest.hexdigest()[:16], seeds=[seed], class_mix=mix)
