"""`supervised`, held at a step that a test chooses, so that a fault always lands inside a fit."""

import json
import os
import time
from pathlib import Path

import torch

from gcensor_core import MethodConfig
from gcensor_core.methods.supervised import Supervised


class GatedConfig(MethodConfig):
    gate: str  # a folder


class Gated(Supervised):
    Config = GatedConfig

    def __init__(self, *arguments):
        super().__init__(*arguments)
        self.register_buffer("steps", torch.zeros((), dtype=torch.int64))

    def loss(self, batch, y):
        self.steps += 1
        gate, step = Path(self.config.gate), int(self.steps)
        seen = {"step": step, "pid": os.getpid(), "egos": len(y)}
        seen |= {"home": os.environ["GCENSOR_HOME"]}
        with (gate / "steps.jsonl").open("a") as log:
            log.write(json.dumps(seen) + "\n")
        while (gate / f"hold{step}").exists():
            time.sleep(0.1)
        return super().loss(batch, y)
