"""Answers as terminal tables. Users' text is never read as markup, and steers no terminal."""

import json
import os
import sys
from collections.abc import Iterable, Mapping, Sequence
from typing import NoReturn

from pydantic_core import to_json
from rich import box
from rich.console import Console
from rich.table import Table

from gcensor_core.answers.drift import Drift
from gcensor_core.answers.pictures.text import showable
from gcensor_core.answers.results import NodePrediction, Prediction
from gcensor_service.base.schemas import (
    CellResult,
    ComparedResults,
    Job,
    Params,
    Results,
    Summary,
)
from gcensor_service.cli import PIPE_CLOSED

BASELINES = ("trees", "features_only", "majority")
MOST_DRIFT_ROWS = 8
UNWRAPPED = 1000  # columns, where no terminal sets a width


class _Console(Console):
    def on_broken_pipe(self) -> NoReturn:
        os.dup2(os.open(os.devnull, os.O_WRONLY), self.file.fileno())  # for the flush at exit
        sys.exit(PIPE_CLOSED)


out = _Console(markup=False, emoji=False, highlight=False)
err = _Console(markup=False, emoji=False, highlight=False, stderr=True)


def write(text: str) -> None:
    """Exactly as it is."""
    try:
        print(text, end="", flush=True)
    except BrokenPipeError:
        out.on_broken_pipe()


def say(*lines: str) -> None:
    write("\n".join(map(showable, lines)) + "\n")


def note(text: str) -> None:
    err.print(showable(text), soft_wrap=True)


def show_json(value: object) -> None:
    write(to_json(value, ensure_ascii=True, inf_nan_mode="null").decode() + "\n")


def report(as_json: bool, value: object, *lines: str) -> None:
    """The value for a program, or the lines for a person."""
    if as_json:
        show_json(value)
    else:
        say(*lines)


def table(header: Sequence[str], rows: Iterable[Sequence[str]]) -> None:
    grid = Table(box=box.SIMPLE_HEAD)
    for title in header:
        grid.add_column(showable(title), overflow="fold")
    for row in rows:
        grid.add_row(*map(showable, row))
    fixed = out.is_terminal or "COLUMNS" in os.environ
    console = (
        out if fixed else _Console(markup=False, emoji=False, highlight=False, width=UNWRAPPED)
    )
    console.print(grid)


def verdict(prediction: Prediction | NodePrediction) -> str:
    return f"{prediction.label} ({prediction.probabilities[prediction.label]:.1%})"


def progress(job: Job) -> str:
    counts = job.progress
    if job.kind == "batch":
        return f"{counts.nodes_done}/{counts.nodes_total} nodes"
    if job.kind == "version":
        waiting = f"; waiting for {job.waiting}" if job.waiting else ""
        return f"a new version from {job.spec['model']}{waiting}"
    trials = f"{counts.trials_done}/{counts.trials_total} trials, " if counts.trials_total else ""
    waiting = f"; waiting for {job.waiting}" if job.waiting else ""
    return f"{trials}{counts.seeds_done}/{counts.seeds_total} final fits{waiting}"


def _model_of(cell: CellResult) -> str | None:
    return f"{cell.deleted_model} (deleted)" if cell.deleted_model else cell.model


def figure(metrics: Mapping[str, float], metric: str) -> str:
    if metric not in metrics:
        return "-"
    return f"{metrics[metric]:{'.3f' if metric in ('loss', 'calibration_error') else '.1%'}}"


def validation(metrics: Mapping[str, float], metric: str) -> str:
    """The end of a line of progress. Not every metric is measured in every epoch."""
    shown = metric if metric in metrics else "loss"
    return f", validation {shown} {figure(metrics, shown)}" if shown in metrics else ""


def show_chosen(chosen: Params, where: str = "") -> None:
    if chosen:
        say(f"Left to gcensor{where}: {listed(chosen)}")


def listed(settings: Params) -> str:
    return ", ".join(f"{key}={as_text(value)}" for key, value in settings.items())


def warn(warnings: Iterable[str], about: str | None = None) -> None:
    for warning in warnings:
        note(f"Warning{f' for {about}' if about else ''}: {warning}")


def show_results(results: Results, metrics: Sequence[str] | None = None) -> None:
    """A row for each cell and metric, with the baselines. The job's own metric leads."""
    from gcensor_service.comparison import wording  # it imports NumPy

    rows = []
    for cell in results.cells:
        baselines = [cell.baselines.get(name, {}) for name in BASELINES]
        parts = [cell.val, cell.test | cell.cost, *baselines]
        place = list(map(as_text, cell.params.values()))
        for name in metrics or dict.fromkeys([results.metric, "accuracy"]):
            figures = [_spread(part.get(name)) for part in parts]
            rows.append([*place, name, *figures, _model_of(cell) or wording.outcome(cell)])
    header = ["metric", "validation", "test", *titles(BASELINES), "model"]
    table([*results.cells[0].params, *header], rows)
    if all(cell.chosen == results.cells[0].chosen for cell in results.cells):
        show_chosen(results.cells[0].chosen)
    else:
        for number, cell in enumerate(results.cells):
            show_chosen(cell.chosen, f" in {_model_of(cell) or f'cell {number}'}")
    for cell in results.cells:
        if cell.decision:
            say(f"{_model_of(cell)}: {cell.decision.summary}")
        if cell.drift:
            show_drift(cell.drift)
        warn(cell.warnings, _model_of(cell))
        if cell.state == "partial":
            note(f"Warning: the figures of {_model_of(cell)} cover only the seeds {cell.seeds}.")
        if cell.error:
            note(f"Warning: {cell.error}")
        if "collapsed" in cell.val and 0 < cell.val["collapsed"].mean < 1:
            note(f"Warning: in the cell of {_model_of(cell)}, the scorer collapsed on some seeds.")


def show_drift(drift: Drift) -> None:
    say(f"Drift since {drift.trained_on}: {drift.verdict}")
    shown = drift.columns[:MOST_DRIFT_ROWS]
    rows = [[c.column, c.of, c.level, f"{c.score:.2f}", c.summary] for c in shown]
    table(["column", "of", "drift", "score", "what changed most"], rows)
    if drift.columns_total > len(shown):
        say(f"These are the worst {len(shown)} of {drift.columns_total:,}; --json lists more.")


def show_differences(results: ComparedResults) -> None:
    from gcensor_service.comparison import wording

    metric, standings = results.comparison.metric, results.comparison.standings
    rows = [
        [
            str(standing.cell),
            " ".join(filter(None, (standing.dataset, standing.encoder, standing.label))),
            wording.score(standing, cell, metric),
            wording.difference(standing, metric),
        ]
        for standing, cell in zip(standings, results.cells, strict=True)
    ]
    table(["cell", "run", wording.heading(metric), "paired difference (95% interval)"], rows)


def show_quality(metrics: dict[str, float]) -> None:
    if "flip" in metrics:
        say(
            f"Without the top half of a node's edges, {metrics['flip']:.1%} of predictions flip; "
            f"without a random half, {metrics['flip_random']:.1%}."
        )
    if "edge_auc" in metrics:
        say(f"The edge probabilities find the true edges with an AUC of {metrics['edge_auc']:.3f}.")


def as_text(value: object) -> str:
    return value if isinstance(value, str) else json.dumps(value)


def titles(names: Iterable[str]) -> list[str]:
    return [name.replace("_", " ") for name in names]


def _spread(summary: Summary | None) -> str:
    if summary is None:
        return "-"
    spread = f" ± {summary.std:.3f}" if len(summary.values) > 1 else ""
    return f"{summary.mean:.3f}{spread}"
