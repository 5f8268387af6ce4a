"""The routes under /jobs."""

import asyncio
from collections.abc import AsyncIterator
from typing import Annotated, Literal

from fastapi import APIRouter, Body, Header, Query, Response
from fastapi.concurrency import run_in_threadpool
from fastapi.responses import PlainTextResponse, StreamingResponse

from gcensor_core.spec.spec import Spec
from gcensor_service.api import examples, yaml_body
from gcensor_service.api.examples import shown
from gcensor_service.api.paging import Paged
from gcensor_service.api.services import Use
from gcensor_service.base.schemas import (
    OPEN_STATES,
    ComparedResults,
    Job,
    JobCurves,
    Jobs,
    TableFormat,
    TrialsPage,
)
from gcensor_service.comparison.latex import to_latex
from gcensor_service.comparison.markdown import to_markdown
from gcensor_service.comparison.spreadsheet import to_csv

router = APIRouter(prefix="/jobs", tags=["jobs"])

IdempotencyKey = Annotated[str | None, Header(min_length=1, max_length=255, pattern="^[ -~]+$")]
Baseline = Annotated[str | None, Query(description="A method, or a cell's number from 0.")]
Metric = Annotated[
    str | None,
    Query(description="A test metric, by default the job's, or a cost such as seconds_per_epoch."),
]
CurveMetric = Annotated[
    str | None,
    Query(description="Such as val/accuracy or loss/total. By default the job's, in validation."),
]
Fits = Annotated[int, Query(ge=1, le=100, description="How many of the latest fits to read.")]
TABLES = {
    "markdown": (to_markdown, "text/markdown"),
    "csv": (to_csv, "text/csv"),
    "latex": (to_latex, "text/x-tex"),
}
OUTPUT_TYPES = {"parquet": "application/vnd.apache.parquet", "csv": "text/csv"}


class EventStream(StreamingResponse):
    media_type = "text/event-stream"


def submit_job(
    spec: Annotated[Spec, Body(openapi_examples=examples.SPECS)],
    use: Use,
    response: Response,
    idempotency_key: IdempotencyKey = None,
) -> Job:
    """Check a spec and queue it. Sent again with the same key, it gives the same job.

    The spec may be YAML, and each fault then has its `line`.
    """
    job = use.jobs.submit(spec, idempotency_key)
    response.headers["Location"] = f"/jobs/{job.id}"
    return job


router.add_api_route(  # the decorator takes no class
    "",
    submit_job,
    methods=["POST"],
    status_code=202,
    responses=shown(examples.JOB, 202),
    openapi_extra={"requestBody": {"content": {yaml_body.MEDIA_TYPE: examples.YAML_SPEC}}},
    route_class_override=yaml_body.TakesYaml,
)


@router.get("", responses=shown(examples.JOBS))
def list_jobs(use: Use, page: Paged) -> Jobs:
    return use.jobs.newest_first(page)


@router.get("/{id}", responses=shown(examples.JOB))
def get_job(id: str, use: Use) -> Job:
    return use.jobs.get(id)


@router.delete("/{id}", status_code=204)
def delete_job(id: str, use: Use) -> None:
    """Delete an ended job with its files and its MLflow runs. Its model versions stay."""
    use.deleter.delete_job(id)


@router.post("/{id}/cancel", responses=shown(examples.JOB))
def cancel_job(id: str, use: Use) -> Job:
    """A running job stays `running` for the few seconds that Ray needs to stop it."""
    return use.jobs.cancel(id)


@router.post("/{id}/retry", status_code=202, responses=shown(examples.JOB, 202))
def retry_job(id: str, use: Use, response: Response, idempotency_key: IdempotencyKey = None) -> Job:
    """Queue a new job that continues a failed or cancelled one from its checkpoints."""
    job = use.jobs.retry(id, idempotency_key)
    response.headers["Location"] = f"/jobs/{job.id}"
    return job


@router.get("/{id}/logs", response_class=PlainTextResponse)
def get_logs(id: str, use: Use) -> str:
    return use.jobs.logs(id)


@router.get("/{id}/trials", responses=shown(examples.TRIALS))
def get_trials(id: str, use: Use, page: Paged) -> TrialsPage:
    found = use.jobs.trials(id)
    following = page.next_offset(max(len(found.trials), len(found.seeds)))
    return TrialsPage(
        metric=found.metric,
        trials=page.of(found.trials),
        seeds=page.of(found.seeds),
        next_offset=following,
    )


@router.get("/{id}/curves", responses=shown(examples.CURVES))
def get_curves(id: str, use: Use, metric: CurveMetric = None, limit: Fits = 12) -> JobCurves:
    """One metric by epoch for the latest fits, a few seconds behind a running job."""
    wanted = [metric] if metric else [f"val/{use.jobs.trials(id).metric}", "val/accuracy"]
    return use.curves.read(use.jobs.get(id), use.jobs.experiment(id), wanted, limit)


@router.get(
    "/{id}/results",
    response_model=ComparedResults,
    responses=shown(examples.RESULTS, also=[kind for _, kind in TABLES.values()]),
)
def get_results(
    id: str,
    use: Use,
    format: Literal["json", TableFormat] = "json",
    baseline: Baseline = None,
    metric: Metric = None,
) -> ComparedResults | Response:
    """One cell for each combination of the grid, and how they compare, once the job has ended."""
    results = use.jobs.results(id, metric, baseline or None)
    if format == "json":
        return results
    render, kind = TABLES[format]
    return Response(render(results), media_type=kind)


@router.get(
    "/{id}/output",
    response_class=StreamingResponse,
    responses={200: {"content": {kind: {} for kind in OUTPUT_TYPES.values()}}},
)
def get_output(id: str, use: Use) -> StreamingResponse:
    """The file of a batch job that has succeeded."""
    chunks, name = use.jobs.output(id)
    headers = {"Content-Disposition": f'attachment; filename="{name}"'}
    return StreamingResponse(chunks, 200, headers, OUTPUT_TYPES[name.rpartition(".")[2]])


@router.get("/{id}/events", response_class=EventStream)
def get_events(id: str, use: Use) -> EventStream:
    """Server-sent events: the job as JSON whenever it changes, until it ends."""
    use.jobs.get(id)  # an unknown id must fail before the stream starts

    async def events() -> AsyncIterator[str]:
        sent = None
        while sent is None or sent.state in OPEN_STATES:
            await asyncio.sleep(0.5 if sent else 0)
            job = await run_in_threadpool(use.jobs.get, id)
            yield ": waiting\n\n" if job == sent else f"data: {job.model_dump_json()}\n\n"
            sent = job

    return EventStream(events(), headers={"Cache-Control": "no-cache"})
