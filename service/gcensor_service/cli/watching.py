"""Following a job until it ends, and judging how much of it is left."""

from statistics import fmean

from gcensor_core.base.errors import GcensorError
from gcensor_service.base.schemas import Job, Trial, Trials
from gcensor_service.cli import display
from gcensor_service.cli.meter import Meter, Work
from gcensor_service.client import Client, ServiceError

MOST_FITS = 200  # of a larger job, the count of ended fits says enough


def follow(client: Client, job: Job) -> Job:
    """Show a job's progress until it ends."""
    with Meter(work_of(job, Trials()).text) as meter:

        def show(job: Job) -> None:
            fits = job.progress.trials_total + job.progress.seeds_total
            by_epoch = job.state == "running" and 0 < fits <= MOST_FITS
            meter.update(work_of(job, client.trials(job) if by_epoch else None))

        return client.wait(job, show)


def attend(client: Client, job: Job) -> Job:
    """`follow`, for a job that outlives this process."""
    try:
        return follow(client, job)
    except (KeyboardInterrupt, ServiceError):
        display.note(f"The job is not cancelled. `gcensor watch {job.id}` follows it again.")
        raise


def require_success(job: Job) -> Job:
    if job.state != "succeeded":
        cure = f"`gcensor logs {job.id}` shows its log, and `gcensor retry {job.id}` continues it."
        raise GcensorError(f"Job {job.id} {job.state}. {job.error or ''}".strip() + f"\n{cure}")
    return job


def work_of(job: Job, fits: Trials | None) -> Work:
    """In epochs if `fits` are given, or else in fits or nodes."""
    counts, text = job.progress, display.progress(job)
    done = counts.trials_done + counts.seeds_done + counts.nodes_done
    total = counts.trials_total + counts.seeds_total + counts.nodes_total
    if job.state != "running":
        return Work(job.state + (f", waiting for {job.waiting}" if job.waiting else ""))
    if job.kind == "version":
        return Work(f"making {text}")
    if done == total:
        return Work(f"{text}; saving")
    if fits is None:
        return Work(text, done, total)
    started = fits.trials + fits.seeds
    if not (epochs := sum(fit.epoch for fit in started)):
        return Work(text if job.waiting else "starting")

    # A fit is expected to last as long as those before it. No final fit is pruned.
    whole = _lengths(started, "succeeded")
    left = 0.0
    for part, count, like in (
        (fits.trials, counts.trials_total, _lengths(fits.trials, "succeeded", "pruned")),
        (fits.seeds, counts.seeds_total, _lengths(fits.seeds, "succeeded") or whole),
    ):
        running = [fit for fit in part if fit.state == "running"]
        limits = [max(fit.epochs, fit.epoch) for fit in part or started]
        length = fmean(like or limits)
        left += sum(max(length - fit.epoch, 1) for fit in running) + (count - len(part)) * length
    if running := [fit for fit in started if fit.state == "running" and fit.epoch]:
        text += f"; epoch {running[0].epoch}"
        text += display.validation(running[0].val, fits.metric)
    return Work(text, epochs, epochs + left, at_most=not whole)


def _lengths(fits: list[Trial], *states: str) -> list[int]:
    return [fit.epoch for fit in fits if fit.state in states]
