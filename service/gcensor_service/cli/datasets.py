"""The commands for the datasets of a running service."""

from collections.abc import Iterable
from typing import Annotated

import typer

from gcensor_core.base.errors import InputError
from gcensor_core.sources.options import ReadOptions
from gcensor_service.base.schemas import Dataset, DatasetVersions
from gcensor_service.cli import display
from gcensor_service.cli.deleting import Yes, delete_named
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

COUNTS = ("nodes", "edges", "features", "classes", "labelled")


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
    """Store a graph from its tables or one file. New content makes a new version.

    It keeps the last version's reading options. An empty value, as in --ignore-columns "", clears
    one.
    """
    stated = options.model_dump(exclude_unset=True)
    stated |= {option: "" for option, value in stated.items() if value is None}
    files = tables("--nodes", nodes), tables("--edges", edges), graph
    with display.err.status("Uploading and reading"):
        dataset = Client(url).upload(name, *files, **stated)
    _show(dataset, as_json)


def datasets(
    name: Annotated[str | None, typer.Argument(help="name or name/version")] = None,
    delete: Annotated[bool, typer.Option("--delete", help="A bare name: every version.")] = False,
    versions: Annotated[bool, typer.Option("--versions", help="List its versions.")] = False,
    yes: Yes = False,
    url: Url = None,
    as_json: AsJson = False,
) -> None:
    """List the datasets, or show or delete one."""
    client = Client(url)
    if versions and (name is None or delete):
        raise InputError("--versions", "Name one dataset, and leave out --delete.")
    if name is not None and versions:
        _show_versions(client.dataset_versions(name), as_json)
    elif delete:
        delete_named("dataset", name, client.delete_dataset, yes, as_json)
    elif name is not None:
        _show(client.dataset(name), as_json)
    elif as_json:
        display.show_json(client.datasets())
    else:
        found = client.datasets()
        if found.datasets:
            display.table(["dataset", *COUNTS], [_row(dataset) for dataset in found.datasets])
        display.say(f"Built in: {', '.join(found.built_in)}")


def _show_versions(found: list[Dataset], as_json: bool) -> None:
    if as_json:
        display.show_json(DatasetVersions(versions=found))
    else:
        rows = [[*_row(d), f"{d.created_at:%Y-%m-%d}", _options(d, d.options)] for d in found]
        display.table(["dataset", *COUNTS, "uploaded", "options"], rows)


def _row(dataset: Dataset) -> list[str]:
    return [dataset.dataset, *(f"{getattr(dataset, count):,}" for count in COUNTS)]


def _options(dataset: Dataset, names: Iterable[str]) -> str:
    return "; ".join(f"{name} = {dataset.options[name]}" for name in names)


def _show(dataset: Dataset, as_json: bool) -> None:
    if as_json:
        display.show_json(dataset)
    else:
        display.say(f"Dataset {dataset.dataset}")
        stated = [name for name in dataset.options if name not in dataset.kept_options]
        if stated:
            display.say(f"Options: {_options(dataset, stated)}")
        if dataset.kept_options:
            display.say(f"Kept from the version before: {_options(dataset, dataset.kept_options)}")
        show_profile(dataset)


COMMANDS = (upload, datasets)
