"""The REST API from Python. It imports neither torch nor Ray."""

import re
from collections.abc import Callable, Mapping, Sequence
from contextlib import ExitStack
from pathlib import Path
from time import monotonic, sleep
from typing import Any
from urllib.parse import quote

from pydantic import BaseModel

from gcensor_core.sources.typed_tables import by_field
from gcensor_service.base import schemas
from gcensor_service.client.connection import Connection, ServiceError, plain, save
from gcensor_service.client.results import JobResults
from gcensor_service.client.tables import TableInput, open_table

__all__ = ["Client", "JobResults", "ServiceError"]

Pairs = Sequence[tuple[str | int, str | int]]
NewEdges = Sequence[tuple[str | int, str | int] | Mapping[str, Any]]
Goal = Mapping[str, Any] | BaseModel
JobOrId = schemas.Job | str

POLL_SECONDS = 0.5


class Client(Connection):
    """Talks to `url`: by default `GCENSOR_URL`, or else `gcensor up` on this machine.

    It sends `token`, by default `GCENSOR_TOKEN`.
    """

    def upload(
        self,
        name: str,
        nodes: "TableInput | Mapping[str, TableInput] | None" = None,
        edges: "TableInput | Mapping[Any, TableInput] | None" = None,
        graph: str | Path | None = None,
        **options: str | int | None,
    ) -> schemas.Dataset:
        """Store two tables, as DataFrames, files or folders of Parquet parts, or one graph file.

        `nodes` and `edges` may each map types to tables, as in `read_graph`.
        `options` are those of `gcensor upload`, such as `label_column`. A new version keeps
        the last one's options where none is given, and "" clears one.
        """
        given: dict[str, TableInput] = by_field(nodes=nodes, edges=edges, graph=graph)
        form = {key: value for key, value in options.items() if value is not None} | {"name": name}
        with ExitStack() as stack:
            files = {
                role: stack.enter_context(open_table(role, source))
                for role, source in given.items()
            }
            return self._call(schemas.Dataset, "POST", "/datasets", data=form, files=files)

    def datasets(self) -> schemas.Datasets:
        pages = self._pages(schemas.Datasets, "/datasets")
        found = {dataset.name: dataset for page in pages for dataset in page.datasets}
        return schemas.Datasets(datasets=list(found.values()), built_in=pages[0].built_in)

    def dataset(self, name: str) -> schemas.Dataset:
        return self._call(schemas.Dataset, "GET", f"/datasets/{_segment(name)}")

    def dataset_versions(self, name: str) -> list[schemas.Dataset]:
        """The oldest first."""
        pages = self._pages(schemas.DatasetVersions, f"/datasets/{_segment(name)}/versions")
        return [version for page in pages for version in page.versions]

    def delete_dataset(self, name: str) -> None:
        """Every version of `name`, or the one that `name/version` is."""
        self._delete(f"/datasets/{_segment(name)}")

    def submit(self, spec: Mapping[str, Any] | BaseModel) -> schemas.Job:
        if isinstance(spec, BaseModel):
            spec = spec.model_dump(mode="json", exclude_unset=True)
        return self._call(schemas.Job, "POST", "/jobs", json=spec)

    def jobs(self) -> list[schemas.Job]:
        pages = self._pages(schemas.Jobs, "/jobs")
        return list({job.id: job for page in pages for job in page.jobs}.values())

    def job(self, job: JobOrId) -> schemas.Job:
        return self._call(schemas.Job, "GET", f"/jobs/{_segment(job)}")

    def wait(
        self,
        job: JobOrId,
        on_poll: Callable[[schemas.Job], object] | None = None,
        timeout: float | None = None,
    ) -> schemas.Job:
        """The job once it has ended, in whatever state. After `timeout` seconds, a TimeoutError."""
        started = monotonic()
        while True:
            found = self.job(job)
            if on_poll is not None:
                on_poll(found)
            if found.state not in schemas.OPEN_STATES:
                return found
            if timeout is not None and monotonic() - started >= timeout:
                raise TimeoutError(f"Job {found.id} is still {found.state}. Wait again, or cancel.")
            sleep(POLL_SECONDS)

    def trials(self, job: JobOrId) -> schemas.Trials:
        pages = self._pages(schemas.TrialsPage, f"/jobs/{_segment(job)}/trials")
        return schemas.Trials(
            metric=pages[0].metric,
            trials=[fit for page in pages for fit in page.trials],
            seeds=[fit for page in pages for fit in page.seeds],
        )

    def logs(self, job: JobOrId) -> str:
        with self._request("GET", f"/jobs/{_segment(job)}/logs") as response:
            return response.read().decode()

    def cancel(self, job: JobOrId) -> schemas.Job:
        return self._call(schemas.Job, "POST", f"/jobs/{_segment(job)}/cancel")

    def retry(self, job: JobOrId) -> schemas.Job:
        """A new job that continues a failed or cancelled one."""
        return self._call(schemas.Job, "POST", f"/jobs/{_segment(job)}/retry")

    def delete_job(self, job: JobOrId) -> None:
        """An ended job, with its files and its MLflow runs. Its model versions stay."""
        self._delete(f"/jobs/{_segment(job)}")

    def results(
        self, job: JobOrId, baseline: str | int | None = None, metric: str | None = None
    ) -> JobResults:
        """`baseline` is a method, or a cell's number. By default `metric` is the job's own."""
        path, query = f"/jobs/{_segment(job)}/results", {"baseline": baseline, "metric": metric}
        return self._call(JobResults, "GET", path, params=query)

    def tables(
        self,
        job: JobOrId,
        format: schemas.TableFormat = "markdown",
        baseline: str | int | None = None,
        metric: str | None = None,
    ) -> str:
        """The results as a document."""
        query = {"format": format, "baseline": baseline, "metric": metric}
        with self._request("GET", f"/jobs/{_segment(job)}/results", params=query) as response:
            return response.read().decode()

    def model(self, name: str) -> schemas.Model:
        return self._call(schemas.Model, "GET", f"/models/{_segment(name)}")

    def models(self) -> list[schemas.Model]:
        pages = self._pages(schemas.Models, "/models")
        return list({model.name: model for page in pages for model in page.models}.values())

    def promote(self, name: str, version: int, alias: str = "champion") -> schemas.Model:
        """Point an alias at a version. An older version rolls back."""
        path = f"/models/{_segment(name)}/aliases/{_segment(alias)}"
        return self._call(schemas.Model, "PUT", path, json={"version": version})

    def demote(self, name: str, alias: str = "champion") -> None:
        """Remove an alias. The version that it pointed at stays."""
        self._delete(f"/models/{_segment(name)}/aliases/{_segment(alias)}")

    def delete_model(self, model: str) -> None:
        """Every version of `name`, or the one that `name/version` is."""
        self._delete(f"/models/{_segment(model)}")

    def apply(self, model: str, dataset: str, decision: Goal | None = None) -> schemas.Job:
        """Queue a job that registers the same weights on a newer dataset, as a new version.

        It keeps the model's threshold, unless you give a new `decision`.
        """
        return self._make_version(model, dataset, decision)

    def decide(self, model: str, decision: Goal) -> schemas.Job:
        """Queue a job for a new version with a cut, such as `{"class": "x", "recall": 0.8}`."""
        return self._make_version(model, None, decision)

    def _make_version(self, model: str, dataset: str | None, decision: Goal | None) -> schemas.Job:
        request = plain({"dataset": dataset, "decision": decision})
        return self._call(schemas.Job, "POST", f"/models/{_segment(model)}/versions", json=request)

    def trade_off(self, model: str, label: str | None = None) -> schemas.ServedTradeOff:
        """What each threshold would do. `label` is by default the cut's class, or the rarest."""
        path = f"/models/{_segment(model)}/trade-off"
        return self._look_up(schemas.ServedTradeOff, path, {"class": label})

    def top(self, model: str, label: str | None = None, count: int = 20) -> schemas.ServedTopNodes:
        """The nodes without a label that most probably are of the class `label`."""
        path = f"/models/{_segment(model)}/top"
        return self._look_up(schemas.ServedTopNodes, path, {"class": label, "count": count})

    def compare(
        self, champion: str, challenger: str, dataset: str | None = None, metric: str | None = None
    ) -> schemas.ServedComparison:
        """On the nodes that neither has learnt from, by default of the challenger's dataset."""
        query = {"models": f"{champion},{challenger}", "dataset": dataset, "metric": metric}
        return self._look_up(schemas.ServedComparison, "/comparisons", query)

    def export(self, model: str, path: str | Path | None = None) -> Path:
        """Save a version and its dataset as one file, which `gcensor_core.load_model` opens.

        By default the file is `<name>-<version>.gcensor`, in the working folder.
        """
        with self._request("GET", f"/models/{_segment(model)}/export") as response:
            named = re.search(
                r'"([\w.-]+\.gcensor)"', response.headers.get("Content-Disposition", "")
            )
            if named is None:
                raise self._stranger(response)
            return save(response, Path(path or named[1]))

    def storage(self) -> schemas.Usage:
        """What takes the space, by dataset, model and job, each with the largest first."""
        pages = self._pages(schemas.Usage, "/storage")
        whole = {
            part: [item for page in pages for item in getattr(page, part)]
            for part in ("datasets", "models", "jobs")
        }
        return pages[-1].model_copy(update=whole)

    def batch(
        self,
        model: str,
        format: str = "parquet",
        embeddings: bool = True,
        top_edges: int = 0,
        reasons: bool = False,
        gpu: bool = False,
    ) -> schemas.Job:
        """Queue a job that scores every node. `download` fetches its file."""
        request = {"format": format, "embeddings": embeddings, "top_edges": top_edges}
        request |= {"reasons": reasons, "gpu": gpu}
        return self._call(schemas.Job, "POST", f"/models/{_segment(model)}/batch", json=request)

    def download(self, job: JobOrId, path: str | Path) -> None:
        with self._request("GET", f"/jobs/{_segment(job)}/output") as response:
            save(response, Path(path))

    def predict(
        self,
        nodes: Sequence[str | int],
        model: str | None = None,
        remove_edges: Pairs = (),
        add_edges: NewEdges = (),
        new_nodes: Sequence[Mapping[str, Any]] = (),
    ) -> schemas.ServedPredictions:
        changes = {"remove_edges": remove_edges, "add_edges": add_edges, "new_nodes": new_nodes}
        request = {"model": model, "nodes": nodes} | changes
        return self._ask(schemas.ServedPredictions, "/predict", request)

    def explain(
        self,
        node: str | int,
        model: str | None = None,
        threshold: float = 0.5,
        top: int | None = None,
        remove_edges: Pairs = (),
        add_edges: NewEdges = (),
        new_nodes: Sequence[Mapping[str, Any]] = (),
        reasons: bool = False,
    ) -> schemas.ServedExplanation:
        """`reasons` adds what each column contributes, a counterfactual and a summary."""
        request = {"model": model, "node": node, "threshold": threshold, "top": top}
        request["reasons"] = reasons
        changes = {"remove_edges": remove_edges, "add_edges": add_edges, "new_nodes": new_nodes}
        return self._ask(schemas.ServedExplanation, "/explain", request | changes)


def _segment(text: JobOrId) -> str:
    """Dots are escaped too, or the id `..` would be read as a step up the path."""
    name = text.id if isinstance(text, schemas.Job) else str(text)
    return quote(name, safe="", errors="backslashreplace").replace(".", "%2E")
