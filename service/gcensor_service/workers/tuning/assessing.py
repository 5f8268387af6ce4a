"""Scoring a trained model, on the device that its trial holds."""

from functools import partial
from typing import Any

from gcensor_core import Bundle, Graph, Predictor, report_version
from gcensor_core.training.baselines import baselines
from gcensor_service.storage.storage import storage_at
from gcensor_service.workers.assessment import importance_of
from gcensor_service.workers.class_mix import describe_split
from gcensor_service.workers.tuning.messages import Assignment
from gcensor_service.workers.tuning.shared_trees import shared_tree_scores


def assess(assignment: Assignment, bundle: Bundle, graph: Graph, device: str) -> dict[str, Any]:
    """The fields of a finished report. Only a final fit is tested."""
    if not assignment.task.final:
        return {"val": Predictor(bundle, graph, device=device).validate()}
    store = storage_at(assignment.context.storage).store
    trees = partial(shared_tree_scores, assignment.context)
    store.delete(assignment.candidate)  # of a try that died while it was tested
    with store.writing(assignment.candidate) as folder:
        bundle.save(folder)
        bundle = Bundle.load(folder)  # test the very bytes that will be served
    predictor = Predictor(bundle, graph, device=device)
    report, quality = report_version(predictor), predictor.quality()
    return {
        "val": predictor.validate(),
        "test": report.test | quality.metrics(),
        "quality": quality,
        "diagnostics": predictor.diagnose(),
        "baselines": baselines(bundle, graph, device, trees),
        "split": describe_split(bundle.split, graph, assignment.task.seed),
        "decision": report.decision,
        "version_warnings": report.warnings,
        "importance": importance_of(predictor),
    }
