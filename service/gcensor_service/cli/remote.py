"""The commands that call a running service."""

from typing import Annotated

import typer

from gcensor_core.errors import GcensorError
from gcensor_service.cli import display
from gcensor_service.cli.options import AsJson, Sets, SpecFile, read_spec
from gcensor_service.client import Client
from gcensor_service.schemas import Job, Jobs

Url = Annotated[str | None, typer.Option(help="The API. By default GCENSOR_URL, or this machine.")]
Model = Annotated[str | None, typer.Option(help="name, name@alias or name/version.")]
JobId = Annotated[str, typer.Argument(metavar="JOB")]


def follow(client: Client, job: Job) -> Job:
    """Show a job's progress until it ends. Raise unless it succeeded."""
    with display.err.status("") as status:
        job = client.wait(job.id, lambda j: status.update(f"{j.state}: {display.progress(j)}"))
    if job.state != "succeeded":
        raise GcensorError(f"Job {job.id} {job.state}. {job.error or ''}".strip())
    return job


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
    if watch:
        display.note(f"Job {job.id} is submitted. Ctrl-C stops the watching, not the job.")
        job = follow(client, job)
    if as_json:
        print(job.model_dump_json())
    elif watch:
        display.show_results(client.results(job.id))
        display.say(f"Compare the runs: {job.mlflow_url}")
    else:
        display.say(job.id)


def jobs(url: Url = None, as_json: AsJson = False) -> None:
    """List the jobs, newest first."""
    found = Client(url).jobs()
    if as_json:
        print(Jobs(jobs=found).model_dump_json())
    elif found:
        rows = [[j.id, j.name, j.state, j.error or display.progress(j)] for j in found]
        display.table(["job", "name", "state", "progress"], rows)
    else:
        display.say("There are no jobs yet. Start one with `gcensor submit SPEC.yaml`.")


def cancel(job: JobId, url: Url = None, as_json: AsJson = False) -> None:
    """Stop a job."""
    client = Client(url)
    ended = client.wait(client.cancel(job).id)
    print(ended.model_dump_json() if as_json else f"Job {ended.id} {ended.state}.")


def results(
    job: JobId,
    metric: Annotated[
        list[str] | None, typer.Option(help="Show this test metric, such as flip. Repeatable.")
    ] = None,
    url: Url = None,
    as_json: AsJson = False,
) -> None:
    """Print a job's result cells."""
    found = Client(url).results(job)
    if as_json:
        print(found.model_dump_json())
    else:
        display.show_results(found, metric or ())


def predict(
    nodes: list[str], model: Model = None, url: Url = None, as_json: AsJson = False
) -> None:
    """Predict the class of some nodes."""
    answer = Client(url).predict(nodes, model)
    if as_json:
        print(answer.model_dump_json())
    else:
        rows = [[p.node, p.split or "-", display.verdict(p)] for p in answer.predictions]
        display.table(["node", "split", f"prediction by {answer.model}"], rows)


def explain(
    node: str,
    model: Model = None,
    threshold: Annotated[float, typer.Option(help="For the positive view.")] = 0.5,
    top: Annotated[int | None, typer.Option(help="Edges to list: 20, or all with --json.")] = None,
    url: Url = None,
    as_json: AsJson = False,
) -> None:
    """Explain a node's prediction, edge by edge."""
    answer = Client(url).explain(node, model, threshold, 20 if top is None and not as_json else top)
    if as_json:
        print(answer.model_dump_json())
    else:
        display.show_explanation(answer, answer.model)


COMMANDS = (submit, jobs, cancel, results, predict, explain)
