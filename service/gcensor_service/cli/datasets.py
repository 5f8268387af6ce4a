"""The commands for the datasets of a running service."""

from typing import Annotated

import typer

from gcensor_core.base.errors import InputError
from gcensor_core.sources.options import ReadOptions
from gcensor_service.base.schemas import Dataset
from gcensor_service.cli import display
from gcensor_service.cli.inspect import (
    EdgesFiles,
    GraphFile,
    NodesFiles,
    show_profile,
    tables,
    with_read_options,
)
from gcensor_service.cli.options import AsJson, Url
from gcensor_service.client import Client


@with_read_options
def upload(
    name: Annotated[str, typer.Argument(help="What specs will call the dataset.")],
    options: ReadOptions,
    nodes: NodesFiles = None,
    edges: EdgesFiles = None,
    graph: GraphFile = None,
    url: Url = None,
    as_json: AsJson = False,
) -> None:
    """Store a graph from its tables or one file. New content makes a new version."""
    files = tables("--nodes", nodes), tables("--edges", edges), graph
    with display.err.status("Uploading and reading"):
        dataset = Client(url).upload(name, *files, **options.model_dump())
    _show(dataset, as_json)


def datasets(
    name: Annotated[str | None, typer.Argument(help="name or name/version")] = None,
    delete: Annotated[bool, typer.Option("--delete", help="A bare name: every version.")] = False,
    url: Url = None,
    as_json: AsJson = False,
) -> None:
    """List the datasets, or show or delete one."""
    client = Client(url)
    if name is not None and delete:
        client.delete_dataset(name)
        display.report(as_json, {"deleted": name}, f"Deleted {name}.")
    elif name is not None:
        _show(client.dataset(name), as_json)
    elif delete:
        raise InputError("--delete", "Name the dataset to delete.")
    elif as_json:
        display.show_json(client.datasets())
    else:
        found, counts = client.datasets(), ["nodes", "edges", "features", "classes", "labelled"]
        rows = [[d.dataset, *(f"{getattr(d, c):,}" for c in counts)] for d in found.datasets]
        if rows:
            display.table(["dataset", *counts], rows)
        display.say(f"Built in: {', '.join(found.built_in)}")


def _show(dataset: Dataset, as_json: bool) -> None:
    if as_json:
        display.show_json(dataset)
    else:
        display.say(f"Dataset {dataset.dataset}")
        show_profile(dataset)


COMMANDS = (upload, datasets)
