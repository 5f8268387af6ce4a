"""`gcensor inspect`, and the flags and the display that `gcensor upload` shares with it."""

import functools
import inspect
from collections.abc import Callable
from pathlib import Path
from typing import Annotated, Any

import typer

from gcensor_core.answers.profile import Profile
from gcensor_core.base.errors import InputError
from gcensor_core.sources.options import ReadOptions
from gcensor_service.cli import display
from gcensor_service.cli.options import AsJson

MOST_ROWS = 30


_TABLE = "[TYPE=]FILE"

NodesFiles = Annotated[
    list[str] | None,
    typer.Option(
        metavar=_TABLE,
        help="The table of nodes: text, xlsx, Parquet or a folder of Parquet parts. Repeat it for "
        "each type, as in user=users.csv.",
    ),
]
EdgesFiles = Annotated[
    list[str] | None,
    typer.Option(
        metavar=_TABLE,
        help="The table of edges. Repeat it for each type, as in rates=ratings.csv or, to say "
        "what it joins, user:rates:item=ratings.csv.",
    ),
]
GraphFile = Annotated[
    Path | None,
    typer.Option(metavar="FILE", exists=True, help="Instead of both: GraphML, GML, GEXF or npz."),
]


def tables(flag: str, given: list[str] | None) -> Path | dict[str, Path] | None:
    """The one file of a flag, or its files by their types."""
    found: dict[str, Path] = {}
    for text in given or ():
        typed = "=" in text and not Path(text).exists()  # a folder may be called day=3
        kind, _, name = text.partition("=") if typed else ("", "", text)
        if not (name and (path := Path(name).expanduser()).exists()):
            raise InputError(flag, f"The file {name!r} does not exist.")
        if found and (kind in found or not kind or "" in found):
            cure = f"Give each a type of its own, as in {flag} TYPE={name}."
            raise InputError(flag, f"There are several tables. {cure}")
        found[kind] = path
    return found.get("", found or None)


def with_read_options(command: Callable[..., None]) -> Callable[..., None]:
    """Turns a command's parameter `options: ReadOptions` into one flag for each field."""
    signature = inspect.signature(command)
    own = [parameter for name, parameter in signature.parameters.items() if name != "options"]
    flags = [
        inspect.Parameter(
            name,
            inspect.Parameter.KEYWORD_ONLY,
            default=None,
            annotation=Annotated[
                str | None, typer.Option(help=field.description, rich_help_panel="Reading")
            ],
        )
        for name, field in ReadOptions.model_fields.items()
    ]

    @functools.wraps(command)
    def run(**arguments: Any) -> None:
        given = {name: arguments.pop(name) for name in ReadOptions.model_fields}
        stated = {name: value for name, value in given.items() if value is not None}
        command(**arguments, options=ReadOptions.parse(stated))

    run.__dict__["__signature__"] = signature.replace(parameters=[*own, *flags])
    run.__annotations__ = {parameter.name: parameter.annotation for parameter in (*own, *flags)}
    return run


@with_read_options
def inspect_files(
    options: ReadOptions,
    nodes: NodesFiles = None,
    edges: EdgesFiles = None,
    graph: GraphFile = None,
    as_json: AsJson = False,
) -> None:
    """Show how a graph's files are read, without a service."""
    from gcensor_core.sources.reading import read_graph

    files = tables("--nodes", nodes), tables("--edges", edges), graph
    _, profile = read_graph(*files, **options.model_dump())
    if as_json:
        display.show_json(profile)
    else:
        show_profile(profile)


def show_profile(profile: Profile) -> None:
    p, span = profile, profile.edge_times
    display.say(
        f"{p.nodes:,} nodes ({p.labelled:,} labelled), {p.edges:,} edges, {p.features:,} features, "
        f"{p.classes:,} classes"
    )
    lines = {
        "Columns": [f"{role} = {name}" for role, name in p.columns if name is not None],
        "Left out": [f"{entry.column} ({entry.reason})" for entry in p.left_out[:MOST_ROWS]],
        "Edges": [
            f"{p.edge_rows:,} listed",
            f"{p.dangling_edges:,} dangling",
            f"{p.repeated_edges:,} repeated",
            f"{p.self_edges:,} self",
        ],
        "Direction": [p.direction],
        "Repeats": [f"{p.parallel_edges:,} edges run as an earlier one does"]
        * (p.parallel_edges > 0),
        "Edge times": [f"{_time(span.first)} to {_time(span.last)}"] if span else [],
        "Degrees": [
            f"{p.isolated_nodes:,} isolated",
            f"{p.hubs:,} hubs",
            f"{p.max_degree:,} at most",
        ],
        "Split": [f"{count:,} {part}" for part, count in (p.split_counts or {}).items()],
        "Homophily": [] if p.homophily is None else [f"{p.homophily:.2f}"],
    }
    for title, parts in lines.items():
        if parts:
            display.say(f"{title + ':':<12}{', '.join(parts)}")
    classes = [[name, f"{n:,}", f"{n / p.labelled:.1%}"] for name, n in p.class_counts.items()]
    _show_some(["class", "nodes", "share"], classes)
    for item, types in (("node", p.node_types), ("edge", p.edge_types)):
        _show_some([f"{item} type", f"{item}s"], [[name, f"{n:,}"] for name, n in types.items()])
    for title, columns in (("column", p.feature_columns), ("edge column", p.edge_columns)):
        rows = [[c.column, c.kind, f"{c.missing:,}", f"{c.width:,}"] for c in columns]
        _show_some([title, "kind", "missing", "features"], rows)
    for warning in p.warnings:
        display.note(f"Warning: {warning}")


def _time(time: float | str) -> str:
    return str(time).removesuffix(".0")


def _show_some(header: list[str], rows: list[list[str]]) -> None:
    if rows:
        display.table(header, rows[:MOST_ROWS])
    if len(rows) > MOST_ROWS:
        display.say(f"These are the first {MOST_ROWS} of {len(rows):,}; --json lists all.")
