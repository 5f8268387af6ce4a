"""The REST API from Python. It imports neither torch nor Ray."""

import io
import json
import re
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import ExitStack, contextmanager
from os import PathLike
from pathlib import Path
from time import monotonic, sleep
from typing import IO, TYPE_CHECKING, Any, TypeAlias, TypeVar
from urllib.parse import quote

import httpx
from pydantic import BaseModel
from pydantic_core import PydanticSerializationError, to_json

from gcensor_core.base.errors import GcensorError, InputError
from gcensor_core.base.files import staged
from gcensor_core.sources.folders import zip_folder
from gcensor_core.sources.typed_tables import by_field
from gcensor_service.base import schemas
from gcensor_service.base.paging import MAX_LIMIT
from gcensor_service.base.settings import HOST, load_settings

if TYPE_CHECKING:
    import pandas as pd

Reply = TypeVar("Reply", bound=BaseModel)
Listing = TypeVar("Listing", bound=schemas.Page)
Pairs = Sequence[tuple[str | int, str | int]]
NewEdges = Sequence[tuple[str | int, str | int] | Mapping[str, Any]]
TableInput: TypeAlias = "str | Path | pd.DataFrame"
JobOrId = schemas.Job | str

RETRIES, LONGEST_PAUSE = 3, 30  # for a busy service; the pause is in seconds
POLL_SECONDS = 0.5


class ServiceError(GcensorError):
    """The API refused a request, or did not answer, in which case `status` is None."""

    def __init__(
        self, message: str, status: int | None = None, retry_after: int | None = None
    ) -> None:
        super().__init__(message)
        self.status, self.retry_after = status, retry_after


class JobResults(schemas.ComparedResults):
    def to_frame(self) -> "pd.DataFrame":
        """A row for each cell: its grid values, and each test metric's mean and `_std`.

        The job's metric comes first, followed by each baseline's mean of it, as `trees_<metric>`.
        """
        import pandas as pd

        rows = []
        for cell in self.cells:
            row: dict[str, object] = {
                key: json.dumps(value) if isinstance(value, dict | list) else value
                for key, value in cell.params.items()  # as text, so that it can be grouped by
            }
            row |= {"model": cell.model, "state": cell.state, "seeds": len(cell.seeds)}
            if lead := cell.test.get(self.metric):
                row |= {self.metric: lead.mean, f"{self.metric}_std": lead.std}
            for baseline, found in cell.baselines.items():
                if self.metric in found:
                    row[f"{baseline}_{self.metric}"] = found[self.metric].mean
            for name, summary in cell.test.items():
                row |= {name: summary.mean, f"{name}_std": summary.std}
            rows.append(row | {name: summary.mean for name, summary in cell.cost.items()})
        return pd.DataFrame(rows)


class Client:
    """Talks to `url`: by default `GCENSOR_URL`, or else `gcensor up` on this machine.

    It sends `token`, by default `GCENSOR_TOKEN`.
    """

    def __init__(self, url: str | None = None, token: str | None = None) -> None:
        settings = load_settings(url=url, token=token)
        self.url, secret = settings.api_url, settings.token
        try:
            host = httpx.URL(self.url).host
        except (httpx.InvalidURL, ValueError) as error:
            cure = "Give an address such as http://localhost:8000."
            raise InputError("--url" if url else "GCENSOR_URL", f"{error}. {cure}") from None
        self._http = httpx.Client(
            headers={"Authorization": f"Bearer {secret.get_secret_value()}"} if secret else {},
            timeout=httpx.Timeout(900, connect=10),  # a dataset may be downloaded or imported
            trust_env=host not in (HOST, "localhost"),  # no proxy for those
            limits=httpx.Limits(max_keepalive_connections=0),  # so there is nothing to close
        )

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
                role: stack.enter_context(_opened(role, source)) for role, source in given.items()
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
            return _save(response, Path(path or named[1]))

    def storage(self) -> schemas.Usage:
        """What takes the space, by dataset, model and job, each with the largest first."""
        pages = self._pages(schemas.Usage, "/storage")
        whole = {
            part: [item for page in pages for item in getattr(page, part)]
            for part in ("datasets", "models", "jobs")
        }
        return pages[-1].model_copy(update=whole)

    def batch(
        self, model: str, format: str = "parquet", embeddings: bool = True, top_edges: int = 0
    ) -> schemas.Job:
        """Queue a job that scores every node. `download` fetches its file."""
        request = {"format": format, "embeddings": embeddings, "top_edges": top_edges}
        return self._call(schemas.Job, "POST", f"/models/{_segment(model)}/batch", json=request)

    def download(self, job: JobOrId, path: str | Path) -> None:
        with self._request("GET", f"/jobs/{_segment(job)}/output") as response:
            _save(response, Path(path))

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
    ) -> schemas.ServedExplanation:
        request = {"model": model, "node": node, "threshold": threshold, "top": top}
        changes = {"remove_edges": remove_edges, "add_edges": add_edges, "new_nodes": new_nodes}
        return self._ask(schemas.ServedExplanation, "/explain", request | changes)

    def _ask(self, reply: type[Reply], path: str, request: Mapping[str, Any]) -> Reply:
        """A question changes nothing, so a busy service is asked again when it says to."""
        body = _plain(request)
        for _ in range(RETRIES):
            try:
                return self._call(reply, "POST", path, json=body)
            except ServiceError as error:
                if error.status not in (429, 503) or error.retry_after is None:
                    raise
                sleep(min(error.retry_after, LONGEST_PAUSE))
        return self._call(reply, "POST", path, json=body)

    def _delete(self, path: str) -> None:
        with self._request("DELETE", path):
            pass

    def _pages(self, reply: type[Listing], path: str) -> list[Listing]:
        """An item that is added meanwhile pushes another onto two of them."""
        pages = [self._call(reply, "GET", path, params={"limit": MAX_LIMIT})]
        while (offset := pages[-1].next_offset) is not None:
            query = {"limit": MAX_LIMIT, "offset": offset}
            pages.append(self._call(reply, "GET", path, params=query))
        return pages

    def _call(self, reply: type[Reply], method: str, path: str, **options: Any) -> Reply:
        with self._request(method, path, **options) as response:
            try:
                return reply.model_validate_json(response.read())
            except ValueError:
                raise self._stranger(response) from None

    @contextmanager
    def _request(self, method: str, path: str, **options: Any) -> Iterator[httpx.Response]:
        """A successful response, not yet read."""
        try:
            with self._http.stream(method, self.url + path, **options) as response:
                if not response.is_success:
                    raise self._refusal(response)
                yield response
        except UnicodeEncodeError as error:
            raise InputError("", f"{error.object[:200]!r} is not valid Unicode.") from None
        except httpx.HTTPError as error:
            raise ServiceError(
                f"No gcensor answers at {self.url} ({error}). Start one with `gcensor up`, or "
                "point --url or GCENSOR_URL at it."
            ) from error

    def _refusal(self, response: httpx.Response) -> ServiceError:
        try:
            detail = str(json.loads(response.read())["detail"])
        except (ValueError, LookupError, TypeError):
            detail = str(self._stranger(response))  # such as a proxy
        pause = response.headers.get("Retry-After", "")
        return ServiceError(detail, response.status_code, int(pause) if pause.isdecimal() else None)

    def _stranger(self, response: httpx.Response) -> ServiceError:
        message = f"{self.url} answered {response.status_code}, but not as gcensor does."
        return ServiceError(message, response.status_code)


def _save(response: httpx.Response, path: Path) -> Path:
    with staged(path) as scratch, scratch.open("wb") as file:
        file.writelines(response.iter_bytes())
    return path


def _opened(role: str, source: TableInput) -> IO[bytes]:
    """A DataFrame goes as Parquet, which keeps its types and ids such as 007."""
    if isinstance(source, str | PathLike):
        if not Path(source).is_dir():
            return Path(source).open("rb")
        parts = io.BytesIO()
        zip_folder(role, Path(source), parts)
        parts.name = Path(source).resolve().name
        return parts
    import pandas as pd

    if role == "graph" or not isinstance(source, pd.DataFrame):
        raise InputError(role, "Give a file's path, or for nodes and edges a pandas DataFrame.")
    # An index of unnamed numbers only counts rows, however they were filtered or sorted since.
    counts_rows = source.index.name is None and pd.api.types.is_integer_dtype(source.index)
    frame = source.rename(columns=str)
    if not counts_rows:
        frame = frame.reset_index(drop=set(frame.index.names) <= set(frame.columns))
    if not frame.columns.is_unique:
        twice = frame.columns[frame.columns.duplicated()][0]
        raise InputError(role, f"Two columns are called {twice!r}. Rename one.")
    for name, column in frame.items():
        if pd.api.types.infer_dtype(column) in ("mixed", "mixed-integer") and any(
            isinstance(value, str) for value in column
        ):  # a column of Parquet has one type
            frame[name] = column.map(str, na_action="ignore")
    file = io.BytesIO()
    try:
        # A plain range of row numbers is only noted, and serves as ids if no column can.
        frame.to_parquet(file, index=None if isinstance(frame.index, pd.RangeIndex) else False)
    except (ValueError, TypeError, NotImplementedError, OverflowError) as error:
        raise InputError(role, f"{error}. Convert that column to numbers or text.") from None
    file.name = f"the DataFrame of {role}"  # for the service's messages
    return file


def _plain(request: Mapping[str, Any]) -> Any:
    """As JSON can carry it: a date as text, a NumPy value as a plain one, and NaN as null."""

    def plain(value: Any) -> Any:
        return None if type(value).__name__ == "NAType" else value.tolist()

    try:
        return json.loads(to_json(request, inf_nan_mode="null", fallback=plain))
    except (PydanticSerializationError, AttributeError) as error:
        raise InputError("", f"JSON cannot carry a value of this request: {error}") from None


def _segment(text: JobOrId) -> str:
    """Dots are escaped too, or the id `..` would be read as a step up the path."""
    name = text.id if isinstance(text, schemas.Job) else str(text)
    return quote(name, safe="", errors="backslashreplace").replace(".", "%2E")
