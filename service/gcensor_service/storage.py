"""What the API and the Ray jobs share: datasets, bundles and each job's documents."""

import json
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Literal, TypeVar

from pydantic import BaseModel

from gcensor_core.data.graph import Graph
from gcensor_core.errors import GcensorError, InputError
from gcensor_core.files import check_format, staged

FORMAT = 1
Document = TypeVar("Document", bound=BaseModel)
Kind = Literal["plan", "trials", "results", "failure", "order", "tally"]


class Failure(BaseModel, frozen=True):
    """Why a driver gave up, in words for the user."""

    message: str


@dataclass(frozen=True)
class Storage:
    root: Path

    def dataset(self, fingerprint: str) -> Path:
        return self.root / "datasets" / fingerprint

    def bundle(self, job: str, trial: str) -> Path:
        return self.root / "bundles" / job / trial

    def job(self, job: str) -> Path:
        return self.root / "jobs" / job

    def output(self, job: str, format: str) -> Path:
        return self.job(job) / f"output.{format}"

    def scratch(self, job: str) -> Path:
        """Deleted when the job ends."""
        return self.job(job) / "scratch"

    def candidate(self, job: str, trial: str) -> Path:
        """A final fit's bundle, until it is known whether it is its cell's best."""
        return self.scratch(job) / "bundles" / trial

    def keep(self, job: str, trial: str) -> None:
        self.bundle(job, trial).parent.mkdir(parents=True, exist_ok=True)
        self.candidate(job, trial).rename(self.bundle(job, trial))

    def pin(self, graph: Graph) -> str:
        """Store a graph under its fingerprint, so that later changes to its source do no harm."""
        folder = self.dataset(graph.fingerprint)
        try:
            if not folder.exists():
                graph.save(folder)
        except (OSError, InputError):
            if not folder.exists():  # else another request stored the same content first
                raise
        return graph.fingerprint

    def write(self, job: str, kind: Kind, document: BaseModel) -> None:
        content = {"kind": kind, "format": FORMAT, "content": document.model_dump(mode="json")}
        with staged(self.job(job) / f"{kind}.json") as scratch:
            scratch.write_text(json.dumps(content))

    def read(self, job: str, kind: Kind, model: type[Document]) -> Document | None:
        path = self.job(job) / f"{kind}.json"
        if not path.exists():
            return None
        stored = json.loads(path.read_text())
        check_format(stored, kind, FORMAT, path)
        return model.model_validate(stored["content"])

    def require(self, job: str, kind: Kind, model: type[Document]) -> Document:
        """What the API left for a driver."""
        if (document := self.read(job, kind, model)) is None:
            raise GcensorError(f"The Ray nodes do not see the API's storage at {self.root}.")
        return document

    @contextmanager
    def reporting_failure(self, job: str) -> Iterator[None]:
        """For a driver: leave the cause of an expected error for the API, and exit."""
        try:
            yield
        except GcensorError as error:
            self.write(job, "failure", Failure(message=str(error)))
            sys.exit(str(error))

    def write_log(self, job: str, text: str) -> None:
        with staged(self.job(job) / "log.txt") as scratch:
            scratch.write_text(text, encoding="utf-8", errors="replace")

    def read_log(self, job: str) -> str:
        path = self.job(job) / "log.txt"
        return path.read_text(encoding="utf-8") if path.exists() else ""
