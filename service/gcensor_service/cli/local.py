"""The commands that do their work on this machine."""

import os
import time
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, NoReturn

import typer

from gcensor_core.base.files import require_vacant
from gcensor_core.spec.resources import Failure
from gcensor_service.base.schemas import summarise, summarise_each
from gcensor_service.base.settings import HOST, Settings, load_settings
from gcensor_service.cli import display
from gcensor_service.cli.meter import Meter, Work
from gcensor_service.cli.options import AsJson, Sets, SpecFile, read_spec, require_writable

if TYPE_CHECKING:
    from gcensor_core import Graph

Host = Annotated[
    str | None,
    typer.Option(help="For the API: 127.0.0.1, or GCENSOR_HOST. Any other needs GCENSOR_TOKEN."),
]
Port = Annotated[int | None, typer.Option(help="For the API: 8000, or GCENSOR_PORT.")]
MlflowPort = Annotated[int | None, typer.Option(help="5000, or GCENSOR_MLFLOW_PORT.")]
RayPort = Annotated[int | None, typer.Option(help="For the Jobs API: 8265, or GCENSOR_RAY_PORT.")]


def up(
    host: Host = None,
    port: Port = None,
    mlflow_port: MlflowPort = None,
    ray_port: RayPort = None,
    as_json: AsJson = False,
) -> None:
    """Start the API, with a Ray and an MLflow unless the settings name others. Ctrl-C stops all."""
    _serve(load_settings(host=host, port=port, mlflow_port=mlflow_port, ray_port=ray_port), as_json)


def demo(
    port: Port = None,
    mlflow_port: MlflowPort = None,
    ray_port: RayPort = None,
    leave: Annotated[bool, typer.Option("--exit", help="Stop after the explanation.")] = False,
    as_json: AsJson = False,
) -> None:
    """Start everything, train on a graph with known causes, and explain a node."""
    from gcensor_service.cli.demo import run_demo

    settings = load_settings(port=port, mlflow_port=mlflow_port, ray_port=ray_port)
    _serve(settings, as_json, run_demo, leave)


def _serve(
    settings: Settings,
    as_json: bool,
    first: Callable[[str, bool], dict[str, object]] | None = None,
    leave: bool = False,
) -> None:
    from gcensor_service.stack import running

    host = {"0.0.0.0": HOST, "::": "::1"}.get(settings.host, settings.host)
    url = f"http://[{host}]:{settings.port}" if ":" in host else f"http://{host}:{settings.port}"
    display.note(f"Starting, with its data in {settings.home} ...")
    with suppress(KeyboardInterrupt), running(settings) as check:
        mlflow_url = settings.mlflow_public_url or settings.mlflow_url
        if not as_json:
            display.say(f"Page:   {url}/", f"API:    {url}/docs", f"MLflow: {mlflow_url}")
        more = first(url, as_json) if first else {}
        if as_json:
            display.show_json({"url": url, "mlflow_url": mlflow_url} | more)
        elif not leave:
            display.say("Ready. Ctrl-C stops everything.")
        while not leave:
            check()
            time.sleep(0.5)
    display.note("Stopped.")


def train(
    spec_file: SpecFile,
    sets: Sets = None,
    out: Annotated[Path | None, typer.Option(metavar="DIR", help="Save the bundle here.")] = None,
    checkpoint: Annotated[
        Path | None,
        typer.Option(
            metavar="FILE",
            dir_okay=False,
            help="Save every epoch here, and resume from it if it exists.",
        ),
    ] = None,
    as_json: AsJson = False,
) -> None:
    """Train one model in this process, without Ray or MLflow."""
    data = read_spec(spec_file, sets)
    if out is not None:
        require_vacant(out)
        require_writable(out, "--out")
    if checkpoint is not None:
        require_writable(checkpoint, "--checkpoint")

    import torch

    from gcensor_core import Checkpoint, Predictor, Spec
    from gcensor_core.evaluation.verdict import missed_classes, unbeaten_baselines
    from gcensor_core.kernels.devices import describe, device_for
    from gcensor_core.training.baselines import baselines
    from gcensor_core.training.cost import measured_fit
    from gcensor_core.training.limits import Watch
    from gcensor_core.training.loop import Epoch
    from gcensor_core.training.settling import settle
    from gcensor_service.workers.class_mix import describe_split

    spec = Spec.parse(data)
    device = device_for(spec.resources.gpus)
    if spec.grid or spec.search or len(spec.seeds) > 1:
        display.note("One fit, with the first seed: `gcensor submit` runs grid, search and seeds.")
    torch.set_num_threads(spec.resources.cpus)
    dataset, graph = _open_dataset(spec.dataset)
    spec = spec.with_values({"dataset": dataset})
    resume = Checkpoint.load(checkpoint) if checkpoint and checkpoint.exists() else None
    config = settle(spec, graph, earlier=resume.settings if resume else None)[0].train
    epochs, metric = config.epochs, config.monitor
    may_stop = config.patience is not None and not spec.method.probing

    with Meter("starting") as meter:

        def on_epoch(epoch: Epoch) -> None:
            best = display.validation(epoch.best, metric)
            most = epoch.chosen.get("train.epochs", epochs)
            meter.update(Work(f"epoch {epoch.number}/{most}{best}", epoch.number, most, may_stop))
            if checkpoint is not None:
                epoch.checkpoint().save(checkpoint)

        def on_breach(failure: Failure) -> NoReturn:
            meter.stop()
            display.note(f"Error: {failure.message}")
            os._exit(1)

        bundle, cost = measured_fit(spec, graph, on_epoch, on_breach, resume, device)
        if out is not None:
            bundle.save(out)
        meter.update(Work("testing"))
        with Watch(spec.resources.untimed(), on_breach):
            progress, predictor = bundle.progress, Predictor(bundle, graph, device=device)
            test = predictor.evaluate("test") | predictor.quality("test").metrics()
            others = baselines(bundle, graph, device)
    split = describe_split(bundle.split, graph, spec.seeds[0])
    warnings = unbeaten_baselines(metric, test, others)
    warnings += missed_classes(test, split.class_mix["test"])
    warnings += bundle.verdict.warnings if bundle.verdict else []
    warnings += [bundle.unmet_goal] if bundle.unmet_goal else []

    if as_json:
        report = {"val": summarise([predictor.validate()]), "test": summarise([test])}
        about = {"epochs": progress.epoch, "best_epoch": progress.best_epoch, "seed": spec.seeds[0]}
        more = {"baselines": summarise_each([others]), "cost": summarise([cost]), "splits": [split]}
        verdict = {"metric": metric, "chosen": bundle.chosen, "warnings": warnings}
        where = {"device": describe(device), "out": out}
        display.show_json(verdict | report | more | where | about)
    else:
        display.say(
            f"{spec.method.name} on {spec.dataset}, epoch {progress.best_epoch} of "
            f"{progress.epoch}: {metric} {display.figure(progress.best, metric)} in validation, "
            f"{display.figure(test, metric)} in test."
        )
        rivals = [
            f"{display.figure(others[name], metric)} by {name.replace('_', ' ')}"
            for name in display.BASELINES
            if name in others
        ]
        display.say(f"Baselines in test: {', '.join(rivals)}.")
        display.show_chosen(bundle.chosen)
        display.show_quality(test)
        for warning in warnings:
            display.note(f"Warning: {warning}")
        if out is not None:
            display.note(f"Saved {out}.")


def _open_dataset(name: str) -> tuple[str, "Graph"]:
    """A built-in dataset, or one that was uploaded to this machine's service."""
    from gcensor_core import load_dataset

    settings = load_settings()
    if settings.database_url is None and not (settings.home / "jobs.db").exists():
        return name, load_dataset(name, settings)

    from gcensor_service.jobs.datasets import DatasetManager
    from gcensor_service.storage.database import Database
    from gcensor_service.storage.storage import Storage

    return DatasetManager(settings, Database(settings.database), Storage(settings.storage)).open(
        name
    )
