"""What is measured of a model that may be registered, be it trained or made from another."""

import math
import traceback

from pydantic import BaseModel, ConfigDict

import gcensor_core
from gcensor_core.answers.decision import OperatingPoint
from gcensor_core.answers.drift import Drift
from gcensor_core.answers.quality import Quality
from gcensor_core.answers.reasons import Importance
from gcensor_core.evaluation.diagnostics import Diagnostics
from gcensor_core.evaluation.metrics import Metrics, overall
from gcensor_core.evaluation.verdict import missed_classes, unbeaten_baselines
from gcensor_service.base.schemas import Details, DrawnSplit
from gcensor_service.storage.storage import Storage, details_key


class Assessment(BaseModel):
    model_config = ConfigDict(frozen=True)

    val: Metrics = {}
    test: Metrics = {}
    baselines: dict[str, Metrics] = {}
    diagnostics: Diagnostics | None = None
    quality: Quality | None = None
    split: DrawnSplit | None = None
    decision: OperatingPoint | None = None
    drift: Drift | None = None
    importance: list[Importance] = []
    version_warnings: list[str] = []  # about its graph and its cut

    def warnings(self, metric: str) -> list[str]:
        """Where it falls short."""
        return unbeaten_baselines(metric, self.test, self.baselines) + self.own_warnings()

    def own_warnings(self) -> list[str]:
        """Those that need no baseline."""
        sizes = self.split.class_mix["test"] if self.split else {}
        missed = missed_classes(self.test, {label: n for label, n in sizes.items() if n})
        verdict = self.quality and self.quality.verdict
        return self.version_warnings + missed + (verdict.warnings if verdict else [])

    def run_metrics(self, metric: str) -> Metrics:
        """Its figures under their names in MLflow. `metric` is the job's."""
        found = {f"best_val_{name}": value for name, value in self.val.items()}
        found |= {f"test_{name}": value for name, value in self.test.items()}
        for baseline, scores in self.baselines.items():
            found |= {f"{baseline}_{name}": value for name, value in overall(scores).items()}
            if metric in scores:
                found[f"{baseline}_{metric}"] = scores[metric]
        if self.decision is not None:
            found["decision_threshold"] = self.decision.threshold
        if self.drift is not None:
            found["drift_score"] = self.drift.columns[0].score
        return found

    def store_details(self, storage: Storage, job: str, fit: str) -> None:
        """Call it once the bundle is stored, and before it is registered."""
        details = Details(drift=self.drift, importance=self.importance)
        storage.put(details_key(job, fit), "details", details)


def importance_of(model: "gcensor_core.Predictor") -> list[Importance]:
    """Empty if it cannot be measured, which the job's log then explains. The model is kept."""
    try:
        return [entry for entry in model.importance() if math.isfinite(entry.importance)]
    except Exception:
        print("The importance of the model's columns could not be measured.", flush=True)
        traceback.print_exc()
        return []
