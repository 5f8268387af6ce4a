"""`gcensor storage`: what takes a running service's space."""

from rich.filesize import decimal

from gcensor_service.cli import display
from gcensor_service.cli.options import AsJson, Url
from gcensor_service.client import Client


def storage(url: Url = None, as_json: AsJson = False) -> None:
    """Show what takes the space, by dataset, model and job."""
    usage = Client(url).storage()
    if as_json:
        return display.show_json(usage)
    tables = {
        ("dataset", "size"): [[", ".join(d.datasets), decimal(d.bytes)] for d in usage.datasets],
        ("model", "versions", "size"): [
            [model.name, str(len(model.versions)), decimal(model.bytes)] for model in usage.models
        ],
        ("job", "name", "kind", "state", "size"): [
            [job.id, job.name, job.kind, job.state, decimal(job.bytes)] for job in usage.jobs
        ],
    }
    for header, rows in tables.items():
        if rows:
            display.table(header, rows)
    display.say(
        f"In all {decimal(usage.bytes)}: datasets {decimal(usage.dataset_bytes)}, models "
        f"{decimal(usage.model_bytes)}, jobs {decimal(usage.job_bytes)}, other files "
        f"{decimal(usage.other_bytes)}."
    )
