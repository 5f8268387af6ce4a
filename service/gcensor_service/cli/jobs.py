"""The commands for the jobs of a running service."""

from collections.abc import Sequence
from typing import Annotated, Literal

import typer

from gcensor_core.base.errors import InputError
from gcensor_service.base.schemas import Job, Jobs, TableFormat
from gcensor_service.cli import display
from gcensor_service.cli.deleting import Yes, delete_named
from gcensor_service.cli.options import AsJson, Sets, SpecFile, Url, read_spec
from gcensor_service.cli.watching import attend, require_success
from gcensor_service.client import Client

JobId = Annotated[str, typer.Argument(metavar="JOB", help="Its id, as `gcensor jobs` lists it.")]


def submit(
    spec: SpecFile,
    sets: Sets = None,
    watch: Annotated[bool, typer.Option("--watch", help="Wait, and print the results.")] = False,
    url: Url = None,
    as_json: AsJson = False,
) -> None:
    """Submit a spec as a job."""
    client = Client(url)
    job = client.submit(read_spec(spec, sets))
    display.warn(job.warnings)
    if watch:
        display.note(f"Job {job.id} is submitted. Ctrl-C stops the watching, not the job.")
        _watch(client, job, as_json)
    else:
        display.report(as_json, job, job.id)


def watch(job: JobId, url: Url = None, as_json: AsJson = False) -> None:
    """Show a job's progress until it ends, and print its results."""
    client = Client(url)
    _watch(client, client.job(job), as_json)


def _watch(client: Client, job: Job, as_json: bool) -> None:
    job = attend(client, job)
    if as_json:
        display.show_json(job)
    require_success(job)
    if not as_json and job.kind == "batch":
        display.say(f"Its file is at {client.url}/jobs/{job.id}/output")
    elif not as_json:
        display.show_results(client.results(job))
        display.say(f"Compare the runs: {job.mlflow_url}")


def jobs(
    job: Annotated[str | None, typer.Argument(help="The id of one job.")] = None,
    delete: Annotated[bool, typer.Option("--delete", help="Its model versions stay.")] = False,
    yes: Yes = False,
    url: Url = None,
    as_json: AsJson = False,
) -> None:
    """List the jobs, newest first, or show or delete one."""
    client = Client(url)
    if delete:
        return delete_named("job", job, client.delete_job, yes, as_json)
    found = client.jobs() if job is None else [client.job(job)]
    if as_json:
        display.show_json(Jobs(jobs=found) if job is None else found[0])
    elif found:
        rows = [[j.id, j.name, j.state, j.error or display.progress(j)] for j in found]
        display.table(["job", "name", "state", "progress"], rows)
    else:
        display.say("There are no jobs yet. Start one with `gcensor submit SPEC.yaml`.")


def logs(job: JobId, url: Url = None, as_json: AsJson = False) -> None:
    """Print a job's log."""
    log = Client(url).logs(job)
    display.report(as_json, {"log": log}, *log.expandtabs().splitlines())


def cancel(job: JobId, url: Url = None, as_json: AsJson = False) -> None:
    """Stop a job."""
    client = Client(url)
    ended = client.wait(client.cancel(job))
    display.report(as_json, ended, f"Job {ended.id} {ended.state}.")


def retry(job: JobId, url: Url = None, as_json: AsJson = False) -> None:
    """Continue a failed or cancelled job from its checkpoints, as a new job."""
    new = Client(url).retry(job)
    display.warn(new.warnings)
    display.report(as_json, new, new.id)


def results(
    job: JobId,
    format: Annotated[
        Literal["json", TableFormat] | None, typer.Option(help="By default, for the terminal.")
    ] = None,
    baseline: Annotated[
        str | None, typer.Option(help="Give differences from this method, or this cell's number.")
    ] = None,
    metric: Annotated[
        list[str] | None,
        typer.Option(help="Show this metric, such as flip. Repeatable without --format."),
    ] = None,
    url: Url = None,
    as_json: AsJson = False,
) -> None:
    """Print a job's result cells, or its tables for a paper."""
    if as_json and format not in (None, "json"):
        raise InputError("--json", f"It contradicts --format {format}. Give one of the two.")
    client, format = Client(url), "json" if as_json else format
    asked: Sequence[str | None] = metric or [None]
    if format is None:
        compared = [client.results(job, baseline, name) for name in asked]
        display.show_results(compared[0], metric)
        for found in compared if baseline else ():
            display.show_differences(found)
        return
    first, *others = asked
    if others:
        raise InputError("--metric", f"One metric is compared in {format}. Ask once for each.")
    if format == "json":
        display.show_json(client.results(job, baseline, first))
    else:
        display.write(client.tables(job, format, baseline, first))


COMMANDS = (submit, watch, jobs, logs, cancel, retry, results)
