"""The commands for the models of a running service."""

import json
from pathlib import Path
from typing import Annotated, Any

import typer

from gcensor_core.answers.explanation import picture_format
from gcensor_core.base.errors import InputError
from gcensor_service.base.nesting import check_json
from gcensor_service.base.repeats import check_json_keys
from gcensor_service.base.schemas import Models
from gcensor_service.cli import display
from gcensor_service.cli.deleting import Yes, delete_named
from gcensor_service.cli.explanation import show_explanation
from gcensor_service.cli.options import AsJson, Url, require_writable
from gcensor_service.cli.versions import show_models, show_version
from gcensor_service.cli.watching import attend, require_success
from gcensor_service.client import Client

WHICH = "name, name@alias or name/version."
Model = Annotated[str | None, typer.Option(help=WHICH)]
WhatIf = Annotated[
    Path | None,
    typer.Option(
        metavar="FILE.json",
        exists=True,
        dir_okay=False,
        help="An object with any of new_nodes, add_edges and remove_edges.",
    ),
]
CHANGES = {"new_nodes", "add_edges", "remove_edges"}
ROWS = 20
FORMATS = {".parquet": "parquet", ".csv": "csv"}


def models(
    name: Annotated[
        str | None, typer.Argument(help="name, or name/version for more detail.")
    ] = None,
    delete: Annotated[bool, typer.Option("--delete", help="A bare name: every version.")] = False,
    yes: Yes = False,
    url: Url = None,
    as_json: AsJson = False,
) -> None:
    """List the versions of every model or of one, or delete versions."""
    client = Client(url)
    if delete:
        return delete_named("model", name, client.delete_model, yes, as_json)
    found = client.models() if name is None else [client.model(name.partition("/")[0])]
    if as_json:
        display.show_json(Models(models=found) if name is None else found[0])
    elif found:
        show_models(found)
        for version in (v for v in found[0].versions if v.model == name):
            show_version(version)
    else:
        display.say("There are no models yet. Train one with `gcensor submit SPEC.yaml`.")


def promote(
    model: Annotated[str, typer.Argument(metavar="NAME/VERSION")],
    alias: Annotated[str, typer.Option(help="The bare name serves `champion`.")] = "champion",
    url: Url = None,
    as_json: AsJson = False,
) -> None:
    """Point an alias at a version. An older version rolls back."""
    name, _, version = model.partition("/")
    if not version.isdecimal():
        raise InputError("NAME/VERSION", f"Give the version too, as in {name}/1.")
    found = Client(url).promote(name, int(version), alias)
    display.report(as_json, found, f"{name}@{alias} is now {model}.")


def demote(
    name: Annotated[str, typer.Argument(help="The model's name.")],
    alias: Annotated[str, typer.Option(help="The alias to remove.")] = "champion",
    url: Url = None,
    as_json: AsJson = False,
) -> None:
    """Remove an alias. The version that it pointed at stays."""
    Client(url).demote(name, alias)
    display.report(as_json, {"deleted": f"{name}@{alias}"}, f"Removed the alias {name}@{alias}.")


def export(
    model: Annotated[str, typer.Argument(help=WHICH)],
    file: Annotated[
        Path | None, typer.Argument(dir_okay=False, help="By default NAME-VERSION.gcensor.")
    ] = None,
    url: Url = None,
    as_json: AsJson = False,
) -> None:
    """Save a version and its dataset as one file, which gcensor_core.load_model opens."""
    require_writable(file or Path("model.gcensor"), "FILE")
    with display.err.status("Exporting"):
        saved = Client(url).export(model, file)
    done = f"Saved {saved}, which holds the whole dataset. gcensor_core.load_model opens it."
    display.report(as_json, {"file": str(saved)}, done)


def batch(
    model: Annotated[str, typer.Argument(help=WHICH)],
    out: Annotated[Path, typer.Option(metavar="FILE", dir_okay=False, help=".parquet or .csv")],
    embeddings: Annotated[bool, typer.Option(help="Add each node's vector.")] = True,
    top_edges: Annotated[int, typer.Option(help="Edges to list for each node. Slower.")] = 0,
    reasons: Annotated[
        bool, typer.Option("--reasons", help="Add each node's reasons. Slower still.")
    ] = False,
    gpu: Annotated[bool, typer.Option("--gpu", help="Score on one of the cluster's GPUs.")] = False,
    url: Url = None,
    as_json: AsJson = False,
) -> None:
    """Score every node on Ray, and save the file."""
    if out.suffix.lower() not in FORMATS:
        raise InputError("--out", "End the file's name in .parquet or .csv.")
    require_writable(out, "--out")
    client = Client(url)
    job = client.batch(model, FORMATS[out.suffix.lower()], embeddings, top_edges, reasons, gpu)
    job = require_success(attend(client, job))
    client.download(job, out)
    done = f"{job.spec['model']} scored {job.progress.nodes_done} nodes into {out}."
    display.report(as_json, job, done)


def predict(
    nodes: Annotated[list[str], typer.Argument(help="Their ids.")],
    model: Model = None,
    what_if: WhatIf = None,
    url: Url = None,
    as_json: AsJson = False,
) -> None:
    """Predict the class of some nodes."""
    answer = Client(url).predict(nodes, model, **_changes(what_if))
    if as_json:
        display.show_json(answer)
    else:
        rows = [[p.node, p.split or "-", display.verdict(p)] for p in answer.predictions]
        display.table(["node", "split", f"prediction by {answer.model}"], rows)
        for warning in answer.warnings:
            display.note(f"Warning: {warning}")


def explain(
    node: Annotated[str, typer.Argument(help="Its id.")],
    model: Model = None,
    threshold: Annotated[float, typer.Option(help="For the positive view.")] = 0.5,
    top: Annotated[
        int | None, typer.Option(help=f"Edges to list. By default {ROWS} in the table, else all.")
    ] = None,
    out: Annotated[
        Path | None,
        typer.Option(metavar="FILE", dir_okay=False, help="Save it as .svg, .html or .graphml."),
    ] = None,
    reasons: Annotated[
        bool, typer.Option("--reasons", help="Add a summary, and what each column contributes.")
    ] = False,
    what_if: WhatIf = None,
    url: Url = None,
    as_json: AsJson = False,
) -> None:
    """Explain a node's prediction, edge by edge."""
    if out is not None:
        picture_format(out, "--out")
        require_writable(out, "--out")
    answer = Client(url).explain(node, model, threshold, top, reasons=reasons, **_changes(what_if))
    if out is not None:
        answer.save(out)
    if as_json:
        display.show_json(answer)
    else:
        show_explanation(answer, answer.model, most=ROWS if top is None else None)
    if out is not None:
        display.note(f"Saved {out}.")


def _changes(path: Path | None) -> dict[str, Any]:
    content = b"{}" if path is None else path.read_bytes()
    text = content.decode(json.detect_encoding(content), "replace")
    check_json(text, "--what-if")
    check_json_keys(text)
    try:
        changes = json.loads(content)
    except ValueError as error:
        raise InputError("--what-if", f"The file is not JSON: {error}") from None
    if not isinstance(changes, dict) or changes.keys() - CHANGES:
        raise InputError("--what-if", f"Give an object with any of {', '.join(sorted(CHANGES))}.")
    return changes


COMMANDS = (models, promote, demote, predict, explain, batch, export)
