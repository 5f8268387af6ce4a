"""What /metrics tells Prometheus."""

from collections.abc import Iterator
from contextlib import suppress
from typing import get_args

from prometheus_client import CollectorRegistry, Counter, Histogram, ProcessCollector
from prometheus_client.core import CounterMetricFamily, GaugeMetricFamily, Metric
from prometheus_client.registry import Collector

from gcensor_service.base.errors import UnavailableError
from gcensor_service.base.schemas import State
from gcensor_service.serving.model_cache import ModelCache
from gcensor_service.storage.database import Database

SECONDS = (0.005, 0.01, 0.025, 0.05, 0.1, 0.25, 0.5, 1, 2.5, 5, 10, 30, 120)


class Metrics(Collector):
    def __init__(self, database: Database, cache: ModelCache) -> None:
        self._database, self._cache = database, cache
        self.registry = CollectorRegistry()
        self.registry.register(self)
        ProcessCollector(registry=self.registry)
        self._requests = Counter(
            "gcensor_requests",
            "Requests that have ended.",
            ["method", "route", "status"],
            registry=self.registry,
        )
        self._seconds = Histogram(
            "gcensor_request_seconds",
            "From a request's start to its response's end.",
            ["method", "route"],
            registry=self.registry,
            buckets=SECONDS,
        )

    def count(self, method: str, route: str, status: int, seconds: float) -> None:
        self._requests.labels(method, route, status).inc()
        self._seconds.labels(method, route).observe(seconds)

    def collect(self) -> Iterator[Metric]:
        with suppress(UnavailableError):  # the other figures matter most in an outage
            counts = self._database.count_by_state()
            jobs = GaugeMetricFamily("gcensor_jobs", "Jobs of all replicas.", labels=["state"])
            for state in get_args(State):
                jobs.add_metric([state], counts[state])
            yield jobs
        cache, name = self._cache, "gcensor_model_cache"
        yield GaugeMetricFamily(f"{name}_models", "Loaded models.", len(cache))
        yield GaugeMetricFamily(f"{name}_bytes", "Their estimated memory.", cache.bytes)
        yield GaugeMetricFamily(f"{name}_limit_bytes", "The most to keep.", cache.most_bytes)
        yield CounterMetricFamily(f"{name}_hits", "Requests for a loaded model.", cache.hits)
        yield CounterMetricFamily(f"{name}_loads", "Models that were loaded.", cache.loads)
        yield CounterMetricFamily(f"{name}_evictions", "Models that made room.", cache.evictions)
