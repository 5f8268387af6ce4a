"""The `resources` section of a spec, and the ways in which a fit can fail."""

from typing import Literal, Self

from pydantic import BaseModel, Field, model_validator

from gcensor_core.base.config import Config
from gcensor_core.base.errors import InputError

MAX_PARALLEL = 256
FailureKind = Literal["error", "out_of_memory", "out_of_time"]


class Failure(BaseModel, frozen=True):
    kind: FailureKind = "error"
    message: str


class Resources(Config):
    cpus: int = Field(1, ge=1)
    """For each worker of a trial."""
    gpus: float = Field(0, ge=0)
    """For each worker: a whole number, or a share of one GPU. It trains on one."""
    workers: int = Field(1, ge=1, le=64)
    """The processes of one trial, which share each batch through DistributedDataParallel."""
    parallel: int | None = Field(None, ge=1, le=MAX_PARALLEL)
    """The most fits at once. By default as many as fit, or at least 8 if the cluster may grow."""
    memory_gb: float | None = Field(None, gt=0)
    """End a fit whose process holds more than this many GB. The libraries take about 0.8."""
    minutes: float | None = Field(None, gt=0)
    """End a fit that trains for longer than this."""
    job_minutes: float | None = Field(None, gt=0)
    """Fail the job when it has run for this long. A retry continues it."""

    @model_validator(mode="after")
    def _check(self) -> Self:
        if self.gpus % 1 and not 0.01 <= self.gpus < 1:
            raise InputError("gpus", "Give a whole number, or a share between 0.01 and 1.")
        return self

    def untimed(self) -> Self:
        """The limits for testing a model, which `minutes` does not cover."""
        return self.model_copy(update={"minutes": None})
