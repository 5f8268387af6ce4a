"""The table of commands. Heavy imports wait inside those that need them."""

from importlib.metadata import version
from typing import Annotated

import typer

from gcensor_service.cli import (
    datasets,
    display,
    inspect,
    jobs,
    lifecycle,
    local,
    node,
    serving,
    storage,
)

app = typer.Typer(
    help="Train, compare and serve graph neural networks that explain themselves.",
    epilog="Exit codes: 1 the work failed, 2 correct the input, 3 the service is down or busy, "
    "4 it refused access.",
    no_args_is_help=True,
    add_completion=False,
    pretty_exceptions_enable=False,
)


def _show_version(asked: bool) -> None:
    if asked:
        display.say(f"gcensor {version('gcensor')}")
        raise typer.Exit


@app.callback()
def _options(
    _: Annotated[
        bool, typer.Option("--version", callback=_show_version, help="Print the version.")
    ] = False,
) -> None:
    pass


for command in (local.demo, local.up, node.node, local.train):
    app.command(rich_help_panel="On this machine")(command)
app.command("inspect", rich_help_panel="On this machine")(inspect.inspect_files)
for request in (
    *datasets.COMMANDS,
    *jobs.COMMANDS,
    *serving.COMMANDS,
    *lifecycle.COMMANDS,
    storage.storage,
):
    app.command(rich_help_panel="With a running service")(request)
