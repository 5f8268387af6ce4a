"""Graph neural networks that explain themselves: train, store, predict and explain."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from gcensor_core.base.errors import GcensorError
    from gcensor_core.data.graph import Graph
    from gcensor_core.ego.batch import EgoBatch
    from gcensor_core.methods.base import Loss, Method, MethodConfig
    from gcensor_core.serving.applying import apply_model
    from gcensor_core.serving.bundle import Bundle
    from gcensor_core.serving.comparing import compare_models
    from gcensor_core.serving.deciding import decide
    from gcensor_core.serving.export import export_model, load_model
    from gcensor_core.serving.predictor import Predictor
    from gcensor_core.serving.ranking import top_unlabelled, trade_off
    from gcensor_core.serving.report import report_version
    from gcensor_core.sources.catalog import load_dataset
    from gcensor_core.sources.reading import read_graph
    from gcensor_core.spec.spec import Spec
    from gcensor_core.training.checkpoint import Checkpoint
    from gcensor_core.training.fitting import fit

__all__ = [
    "Bundle",
    "Checkpoint",
    "EgoBatch",
    "GcensorError",
    "Graph",
    "Loss",
    "Method",
    "MethodConfig",
    "Predictor",
    "Spec",
    "apply_model",
    "compare_models",
    "decide",
    "export_model",
    "fit",
    "load_dataset",
    "load_model",
    "read_graph",
    "report_version",
    "top_unlabelled",
    "trade_off",
]

# Loaded on first use, so that the command line and the client start without torch.
_HOMES = {
    "Bundle": "serving.bundle",
    "Checkpoint": "training.checkpoint",
    "EgoBatch": "ego.batch",
    "GcensorError": "base.errors",
    "Graph": "data.graph",
    "Loss": "methods.base",
    "Method": "methods.base",
    "MethodConfig": "methods.base",
    "Predictor": "serving.predictor",
    "Spec": "spec.spec",
    "apply_model": "serving.applying",
    "compare_models": "serving.comparing",
    "decide": "serving.deciding",
    "export_model": "serving.export",
    "fit": "training.fitting",
    "load_dataset": "sources.catalog",
    "load_model": "serving.export",
    "read_graph": "sources.reading",
    "report_version": "serving.report",
    "top_unlabelled": "serving.ranking",
    "trade_off": "serving.ranking",
}


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(import_module(f"{__name__}.{_HOMES[name]}"), name)
