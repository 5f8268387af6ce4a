"""A job's training curves, read back from its runs in MLflow."""

import math
import re
from functools import lru_cache

from mlflow import MlflowClient
from mlflow.entities import Run

from gcensor_service.base.schemas import Curve, Job, JobCurves
from gcensor_service.tracking.errors import mlflow_errors
from gcensor_service.tracking.keys import metric_key
from gcensor_service.tracking.tracking import FIT_TAG, JOB_TAG

MOST_POINTS = 500
OF_A_WHOLE_FIT = re.compile("(best_val|test|cost|majority|features_only|trees|drift|decision)_")


class CurveReader:
    def __init__(self, uri: str) -> None:
        self._uri, self._client = uri, MlflowClient(uri, uri)
        # A page asks again every few seconds, and a closed run no longer changes.
        self._closed_points = lru_cache(512)(self._points)

    def read(self, job: Job, experiment: str | None, wanted: list[str], limit: int) -> JobCurves:
        """Of the first `wanted` metric that has a curve, or else of the very first."""
        with mlflow_errors(self._uri):
            runs = self._latest(job, experiment, limit) if experiment else []
            logged = {name for run in runs for name in run.data.metrics}
            names = sorted(name for name in logged if not OF_A_WHOLE_FIT.match(name))
            metric = next((name for name in wanted if metric_key(name) in names), wanted[0])
            key = metric_key(metric)
            curves = [self._curve(job, run, key) for run in runs if key in run.data.metrics]
        return JobCurves(metric=metric, metrics=names, curves=curves if key in names else [])

    def _latest(self, job: Job, experiment: str, limit: int) -> list[Run]:
        fits = f"tags.`{JOB_TAG}` = '{job.id}' AND tags.`{FIT_TAG}` != 'job'"
        newest = ["attributes.start_time DESC"]
        return self._client.search_runs([experiment], fits, max_results=limit, order_by=newest)[
            ::-1
        ]

    def _curve(self, job: Job, run: Run, metric: str) -> Curve:
        read = self._points if run.info.status == "RUNNING" else self._closed_points
        points, runs_page = read(run.info.run_id, metric), str(job.mlflow_url).partition("?")[0]
        return Curve(
            id=run.data.tags[FIT_TAG],
            epochs=list(points),
            values=list(points.values()),
            mlflow_url=f"{runs_page}/{run.info.run_id}",
        )

    def _points(self, run: str, metric: str) -> dict[int, float]:
        history = self._client.get_metric_history(run, metric)
        # After a crash an epoch may be trained again, and the later value counts.
        ordered = sorted(history, key=lambda point: (point.step, point.timestamp))
        points = list({p.step: p.value for p in ordered if math.isfinite(p.value)}.items())
        stride = math.ceil(len(points) / MOST_POINTS) or 1
        return dict(points[::-stride][::-1])  # counted from the end, so that the last stays
