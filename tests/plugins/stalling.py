"""`supervised`, whose driver stops for good once it has registered a model's first version.

So a fault always lands while a job publishes. A driver imports this as it reads its job's spec.
"""

import threading

from gcensor_core import MethodConfig
from gcensor_core.methods.supervised import Supervised
from gcensor_service.tracking.registry import Registry

register = Registry.register


class Stalling(Supervised):
    Config = MethodConfig


def register_and_stall(registry, name, run, card, storage):
    first = card.method == "stalling" and name not in registry.names()
    model = register(registry, name, run, card, storage)
    if first:
        threading.Event().wait()
    return model


Registry.register = register_and_stall
