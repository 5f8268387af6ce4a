"""The files and pictures that show an assessed model in its MLflow run.

The read-only token can fetch a new report only once `tracking.server.REPORTS` names it.
"""

from pydantic import TypeAdapter

from gcensor_core.answers.reasons import Importance
from gcensor_service.tracking.tracking import Tracking
from gcensor_service.workers.assessment import Assessment
from gcensor_service.workers.plots.drift import drift_figure
from gcensor_service.workers.plots.importance import importance_figure
from gcensor_service.workers.plots.predictions import confusion_figure, curves_figure
from gcensor_service.workers.plots.quality import quality_figure

METRIC_TAG, WARNINGS_TAG = "gcensor.metric", "gcensor.warnings"


def attach_assessment(tracking: Tracking, run: str, found: Assessment, title: str) -> None:
    attach, draw = tracking.attach, tracking.draw
    if found.split is not None:
        attach(run, "split.json", found.split.model_dump_json(indent=2))
    if found.quality is not None:
        attach(run, "quality.json", found.quality.model_dump_json(indent=2))
        if figure := quality_figure(found.quality, title):
            draw(run, "quality.png", figure)
    if found.diagnostics is not None:
        attach(run, "diagnostics.json", found.diagnostics.model_dump_json())
        draw(run, "confusion_matrix.png", confusion_figure(found.diagnostics, title))
        draw(run, "curves.png", curves_figure(found.diagnostics, title))
    if found.decision is not None:
        attach(run, "decision.json", found.decision.model_dump_json(indent=2))
    if found.drift is not None:
        attach(run, "drift.json", found.drift.model_dump_json(indent=2))
        draw(run, "drift.png", drift_figure(found.drift, title))
    if found.importance:
        listed = TypeAdapter(list[Importance]).dump_json(found.importance, indent=2)
        attach(run, "importance.json", listed.decode())
        draw(run, "importance.png", importance_figure(found.importance, title))
