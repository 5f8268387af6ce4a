"""The commands for a trained model's later life: new versions, cuts and comparisons."""

from typing import Annotated

import typer

from gcensor_core.base.errors import InputError
from gcensor_service.base.schemas import Job
from gcensor_service.cli import display
from gcensor_service.cli.options import AsJson, Url
from gcensor_service.cli.serving import WHICH
from gcensor_service.cli.versions import show_comparison, show_top, show_trade_off
from gcensor_service.cli.watching import attend, require_success
from gcensor_service.client import Client

Model = Annotated[str, typer.Argument(help=WHICH)]
Class = Annotated[
    str | None, typer.Option("--class", help="By default that of the cut, or else the rarest.")
]
Rate = float | None


def apply(
    model: Model,
    dataset: Annotated[str, typer.Argument(help="name or name/version")],
    url: Url = None,
    as_json: AsJson = False,
) -> None:
    """Put a model on a newer dataset without training, as a new version, and show the drift."""
    client = Client(url)
    _finish(client, client.apply(model, dataset), as_json)


def decide(
    model: Model,
    label: Annotated[str, typer.Option("--class", help="The class to flag.")],
    precision: Annotated[Rate, typer.Option(help="At least this share of flags is right.")] = None,
    recall: Annotated[Rate, typer.Option(help="Find at least this share of the class.")] = None,
    share: Annotated[Rate, typer.Option(help="Flag this share of all nodes, as in 0.02.")] = None,
    probability: Annotated[Rate, typer.Option(help="Flag nodes from this probability.")] = None,
    dataset: Annotated[str | None, typer.Option(help="Apply it to this one first.")] = None,
    url: Url = None,
    as_json: AsJson = False,
) -> None:
    """Choose when a model flags a node, by one goal, as a new version."""
    goals = {"precision": precision, "recall": recall, "share": share, "probability": probability}
    given = {goal: value for goal, value in goals.items() if value is not None}
    if len(given) != 1:
        flags = ", ".join(f"--{goal}" for goal in goals)
        raise InputError("", f"Give exactly one of {flags}, as in --recall 0.8.")
    client, decision = Client(url), {"class": label, **given}
    job = client.apply(model, dataset, decision) if dataset else client.decide(model, decision)
    _finish(client, job, as_json)


def _finish(client: Client, job: Job, as_json: bool) -> None:
    display.warn(job.warnings)
    results = client.results(require_success(attend(client, job)))
    if as_json:
        display.show_json(results)
    else:
        display.show_results(results)


def trade_off(model: Model, label: Class = None, url: Url = None, as_json: AsJson = False) -> None:
    """Show the precision and recall of each threshold, on the validation nodes."""
    (display.show_json if as_json else show_trade_off)(Client(url).trade_off(model, label))


def top(
    model: Model,
    label: Class = None,
    count: Annotated[int, typer.Option(help="The most nodes to list.")] = 20,
    url: Url = None,
    as_json: AsJson = False,
) -> None:
    """List the nodes without a label that most probably are of a class."""
    (display.show_json if as_json else show_top)(Client(url).top(model, label, count))


def compare(
    champion: Annotated[str, typer.Argument(help=f"The model in use: {WHICH}")],
    challenger: Annotated[str, typer.Argument(help="The one that may replace it.")],
    dataset: Annotated[str | None, typer.Option(help="By default the challenger's.")] = None,
    metric: Annotated[str | None, typer.Option(help="The one that the verdict goes by.")] = None,
    url: Url = None,
    as_json: AsJson = False,
) -> None:
    """Judge two versions on the same nodes, which neither has learnt from."""
    with display.err.status("Comparing"):
        found = Client(url).compare(champion, challenger, dataset, metric)
    (display.show_json if as_json else show_comparison)(found)


COMMANDS = (trade_off, decide, top, apply, compare)
