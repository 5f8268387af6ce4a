"""What a driver and its trials send each other.

Each travels as one JSON string, because Tune flattens and rewrites nested dictionaries.
"""

from contextlib import suppress
from functools import cached_property
from typing import Any, Self

from pydantic import BaseModel

from gcensor_core.base.errors import InputError
from gcensor_core.evaluation.metrics import MetricName, Metrics
from gcensor_core.spec.resources import Failure, FailureKind
from gcensor_core.spec.spec import Spec
from gcensor_service.base.schemas import Params
from gcensor_service.storage.storage import scratch_key, stored_keys
from gcensor_service.workers.assessment import Assessment


class FitContext(BaseModel, frozen=True):
    """What is the same for all fits of one attempt."""

    version: str
    storage: str
    origin: str  # the job whose scratch they use
    checkpoint_seconds: float
    rungs: tuple[int, ...] = ()  # the epochs at which a trial may be pruned


class FitTask(BaseModel, frozen=True):
    """One fit: a trial of a search, or a final fit of its winner."""

    id: str
    study: int
    cell: int
    seed: int
    final: bool
    chosen: Params  # by the search
    same_as: str | None = None  # the winning trial, if this final fit has its seed too
    spec: dict[str, Any]  # the cell's, before `chosen`
    settled: Params = {}  # those of its settings that were left to gcensor
    stated: dict[str, Any] | None = None  # the others; format 1 leaves nothing open
    metric: MetricName
    fingerprint: str  # of the dataset

    def open_spec(self) -> Spec:
        """For `fit`, which chooses again and may hold a race. The job's monitor stays as it is."""
        spec = Spec.parse((self.stated or self.spec) | {"seeds": [self.seed]})
        return spec.with_values(self.monitor | self.chosen)

    def as_run(self, settled: Params | None) -> Spec:
        """With what its fit has chosen, or else what the job chose for it."""
        with suppress(InputError):  # values that are valid only apart; the trial says so
            return self.open_spec().with_values(self.settled if settled is None else settled)
        return Spec.parse(self.spec)

    @property
    def monitor(self) -> Params:
        return {key: self.settled[key] for key in self.settled.keys() & {"train.monitor"}}

    @cached_property
    def epochs(self) -> int:
        """The most that it may run, unless a race changes that."""
        return self.as_run(None).train.epochs


class Assignment(BaseModel, frozen=True):
    context: FitContext
    task: FitTask

    @property
    def folder(self) -> str:
        """The key under which its checkpoint lies."""
        return f"{scratch_key(self.context.origin)}/running/{self.task.id}"

    @property
    def failure_key(self) -> str:
        """Where a fit that ends its own process leaves the cause."""
        return f"{self.folder}/failure.json"

    @property
    def candidate(self) -> str:
        """The key of a final fit's bundle, until it is known whether it is its cell's best."""
        return f"{scratch_key(self.context.origin)}/bundles/{self.task.id}"

    def to_config(self) -> dict[str, str]:
        return {"fit": self.task.id, "assignment": self.model_dump_json()}

    @classmethod
    def from_config(cls, config: dict[str, Any]) -> Self:
        return cls.model_validate_json(config["assignment"])


class Step(BaseModel, frozen=True):
    """One epoch."""

    time: float
    curves: Metrics
    score: float | None  # the best so far, to prune by; None if the epoch did not measure it


class Report(Assessment):
    """A fit sends one when it starts, then now and then, and at last one that is `finished`.

    `val` is of the best epoch so far, and in the last report also of the explanations. The rest of
    the assessment comes only from a finished final fit.
    """

    model_config = stored_keys(transient="mishap")

    epoch: int = 0
    steps: list[Step] = []  # those up to `epoch` that are new; after resuming, all
    settled: Params | None = None  # from the first epoch on: what gcensor chose in the end
    cost: Metrics = {}  # from any finished fit
    device: str | None = None  # that it trains on, once it has started
    testing: bool = False  # training has ended
    finished: bool = False
    error: str | None = None
    failure: FailureKind | None = None
    transient: bool = False  # the fit did not cause the error, so another try may succeed

    def failed(self, cause: Failure, transient: bool = False) -> "Report":
        """The last report of a fit that got as far as this one."""
        ending = {"error": cause.message, "failure": cause.kind, "transient": transient}
        return Report(
            epoch=self.epoch,
            steps=self.steps,
            settled=self.settled,
            device=self.device,
            finished=True,
        ).model_copy(update=ending)

    def to_result(self) -> dict[str, Any]:
        return {"report": self.model_dump_json(), "done": self.finished}  # Tune reads `done`

    @classmethod
    def from_result(cls, result: dict[str, Any]) -> Self:
        return cls.model_validate_json(result["report"])
