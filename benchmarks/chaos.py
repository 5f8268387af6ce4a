"""Kill the parts of a deployment while it runs jobs, and check that every job ends whole.

    python benchmarks/chaos.py [--kills 100] [--seed 0]

It runs tests/deployment.py on loopback with default settings: the API, two Ray nodes, MLflow,
Postgres and S3. Every kill is SIGKILL. It starts a killed server again, as Compose would, and does
nothing else for a job. The seed fixes the order of the kills and the moments that they wait for.
The seconds on a kill's line run from the line before, until what was killed is up again.
"""

import argparse
import random
import shutil
import sys
import tempfile
import time
from collections import Counter
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

import psutil

from gcensor_service.jobs.reconciler import TRIES as DRIVER_TRIES
from gcensor_service.node.telemetry import disable_telemetry

disable_telemetry()
sys.path.append(str(Path(__file__).parent.parent / "tests"))
from deployment import Deployment, Part, running  # noqa: E402
from live import alive, drivers, kill, named  # noqa: E402

CELLS, TRIALS, EPOCHS = 2, 2, 20
FITS = CELLS * (TRIALS + 1)  # with one final fit in each cell
SPEC = {
    "dataset": "planted",
    "method": {"name": "supervised"},
    "encoder": {"layers": 1},
    "train": {"epochs": EPOCHS, "patience": None, "batch_size": 10_000},
    "grid": {"encoder.hidden": [8, 16]},
    "search": {"trials": TRIALS, "min_epochs": 99, "space": {"train.lr": {"uniform": [0.01, 0.1]}}},
    "resources": {"parallel": 2},
}
# Of 100 kills. What is slow to start again is killed less often.
SHARES = {"trial": 30, "driver": 30, "api": 13, "mlflow": 13, "worker": 7, "head": 3, "stack": 4}
# A driver or a fit that dies three times without progress is given up, by design. So no job gets
# more than two kills that cost its driver a try, and two that cost a fit one.
COSTS = {"trial": "fit", "worker": "fit", "driver": "driver", "head": "driver", "stack": "driver"}
SPARE_TRIES = DRIVER_TRIES - 1
WHILE_FITTING = ["start", "search", "final fits"]
MOMENTS = [*WHILE_FITTING, "publishing", "first version"]
STUCK_SECONDS = 900


@dataclass(frozen=True)
class Kill:
    victim: str
    moment: str
    delay: float  # after the moment


@dataclass(frozen=True)
class Job:
    id: str
    name: str


@dataclass(frozen=True)
class Progress:
    open: bool
    submitted: bool
    fits: int
    versions: int

    @property
    def stage(self) -> str:
        if self.fits < FITS:
            return "among the fits" if self.fits else "before any fit had ended"
        return "after a first version" if self.versions else "between the last fit and a version"

    def reached(self, moment: str) -> bool:
        fits = {"search": 1, "final fits": CELLS * TRIALS, "publishing": FITS}.get(moment, 0)
        return self.submitted and self.fits >= fits and self.versions >= (moment == "first version")


def draw(count: int, rng: random.Random) -> list[Kill]:
    """One of each kind first, and the rest by their shares."""
    rest = [victim for victim, share in SHARES.items() for _ in range(share - 1)]
    victims = [*SHARES, *rng.sample(rest, len(rest)) * (count // len(rest) + 1)]
    kills = []
    for victim in victims[:count]:
        moments = WHILE_FITTING if COSTS.get(victim) == "fit" else MOMENTS
        kills.append(Kill(victim, rng.choice(moments), rng.uniform(0, 0.5)))
    return rng.sample(kills, count)


def for_one_job(pending: list[Kill]) -> list[Kill]:
    """The next kills, at most one for each moment, in the order in which they fall due."""
    chosen: dict[str, Kill] = {}
    spent: Counter[str] = Counter()
    for one in pending:
        cost = COSTS.get(one.victim, one.victim)
        if one.moment not in chosen and spent[cost] < SPARE_TRIES:
            chosen[one.moment] = one
            spent[cost] += 1
    return [chosen[moment] for moment in MOMENTS if moment in chosen]


class Chaos:
    def __init__(self, deployment: Deployment) -> None:
        self.deployment, [self.api] = deployment, deployment.apis
        self.jobs: list[Job] = []
        self._cpu: dict[psutil.Process, float] = {}
        self._connect()

    def submit(self) -> Job:
        name = f"chaos-{len(self.jobs) + 1}"
        self.jobs.append(Job(self.api.submit(SPEC | {"name": name}), name))
        return self.jobs[-1]

    def strike(self, job: Job, planned: Kill) -> tuple[int, Progress] | None:
        """Kill, and start again. Gives how many processes were hit, and when; None if too late."""

        def too_late(progress: Progress) -> bool:
            return not progress.open or (
                COSTS.get(planned.victim) == "fit" and progress.fits == FITS
            )

        self._wait(lambda: too_late(now := self.progress(job)) or now.reached(planned.moment))
        time.sleep(planned.delay)
        self.cpu_seconds()
        self._wait(lambda: too_late(self.progress(job)) or bool(self._victims(planned.victim)))
        # Stopped first, so that the job cannot end between the look at it and the kill.
        victims = self._victims(planned.victim)
        database = {self.deployment.postgres.process, *self.deployment.postgres.family()}
        _each(psutil.Process.suspend, [process for process in victims if process not in database])
        progress, victims = self.progress(job), alive(victims)
        if too_late(progress) or not victims:
            _each(psutil.Process.resume, victims)
            return None
        if parts := self._parts(planned.victim):
            for part in parts:
                part.kill()
            self.deployment.revive()
            self._connect()
        else:
            kill(victims)
            self._wait(lambda: not alive(victims))
        return len(victims), progress

    def finish(self, job: Job) -> None:
        self._wait(lambda: not self.progress(job).open, pause=0.5)

    def progress(self, job: Job) -> Progress:
        """From Postgres, which also answers while the API or MLflow is stopped."""
        columns = "finished_at IS NULL, submitted, trials_done + seeds_done"
        row = self._jobs.execute(f"SELECT {columns} FROM jobs WHERE id = %s", [job.id]).fetchone()
        query = "SELECT count(*) FROM model_versions WHERE name = %s"
        return Progress(*row, *self._models.execute(query, [job.name]).fetchone())

    def count(self, job: Job) -> tuple[Counter[str], list[str]]:
        """What a user finds of a job, and how that differs from an unbroken one."""
        api, path = self.api, f"/jobs/{job.id}"
        record = api.get(path)
        if record["state"] != "succeeded":
            return Counter(), [f"it is {record['state']}: {record['error'] or record['waiting']}"]
        listed, runs = api.get(f"{path}/trials"), api.runs(job.id)
        fits = listed["trials"] + listed["seeds"]
        versions = api.mlflow.search_model_versions(f"name = '{job.name}'")
        children = [run for run in runs if "mlflow.parentRunId" in run.data.tags]
        curves = [api.mlflow.get_metric_history(run.info.run_id, "loss/total") for run in children]
        models = [f"{job.name}/{number + 1}" for number in range(CELLS)]
        compared = {
            "fits": ([(f["state"], f["epoch"]) for f in fits], [("succeeded", EPOCHS)] * FITS),
            "runs": ([run.info.status for run in runs], ["FINISHED"] * (FITS + 1)),
            "fits with a run": (
                [run.data.tags["gcensor.fit"] for run in children],
                [fit["id"] for fit in fits],
            ),
            "epochs in MLflow": (
                [sorted(point.step for point in curve) for curve in curves],
                [list(range(1, EPOCHS + 1))] * FITS,
            ),
            "versions": ([f"{version.name}/{version.version}" for version in versions], models),
            "results": ([str(c["model"]) for c in api.get(f"{path}/results")["cells"]], models),
        }
        faults = [
            f"{what}: {found}, not {wanted}"
            for what, (found, wanted) in compared.items()
            if sorted(found) != sorted(wanted)
        ]
        return Counter(jobs=1, fits=len(fits), runs=len(runs), versions=len(versions)), faults

    def cpu_seconds(self) -> float:
        """Of all our processes, each as last seen."""
        for process in (psutil.Process(), *psutil.Process().children(recursive=True)):
            with suppress(psutil.NoSuchProcess):
                self._cpu[process] = sum(process.cpu_times()[:2])
        return sum(self._cpu.values())

    def _parts(self, victim: str) -> list[Part]:
        servers = {name: [getattr(self.deployment, name)] for name in ("mlflow", "worker", "head")}
        return (servers | {"api": [self.api], "stack": self.deployment.parts}).get(victim, [])

    def _victims(self, victim: str) -> list[psutil.Process]:
        """Only descendants of this process."""
        if victim == "driver":
            return alive(drivers(self.deployment.head.family()))
        if victim == "trial":
            family = [process for node in self.deployment.nodes for process in node.family()]
            return alive(named(family, "ray::ImplicitFunc.train"))[-1:]
        return alive([p for part in self._parts(victim) for p in (part.process, *part.family())])

    def _connect(self) -> None:
        self._jobs, self._models = map(self.deployment.postgres.connect, ("gcensor", "mlflow"))

    def _wait(self, condition: Callable[[], bool], pause: float = 0.1) -> None:
        start = sampled = time.monotonic()
        while not condition():
            if time.monotonic() - start > STUCK_SECONDS:
                raise TimeoutError(f"{self.jobs[-1].name} is stuck")
            if time.monotonic() - sampled > 2:
                sampled = time.monotonic()
                self.cpu_seconds()
            time.sleep(pause)


def _each(action: Callable[[psutil.Process], None], processes: list[psutil.Process]) -> None:
    for process in processes:
        with suppress(psutil.NoSuchProcess):
            action(process)


def run(chaos: Chaos, pending: list[Kill]) -> bool:
    """Whether every job ended whole."""
    killed, stages = Counter[str](), Counter[str]()
    clock, cpu = time.monotonic(), chaos.cpu_seconds()
    print(f"The deployment started in {cpu:.0f} CPU seconds.", flush=True)
    while pending:
        job = chaos.submit()
        for planned in for_one_job(pending):
            if hit := chaos.strike(job, planned):  # or it waits for the next job
                pending.remove(planned)
                processes, at = hit
                killed[planned.victim] += 1
                stages[at.stage] += 1
                before, clock, cpu = (clock, cpu), time.monotonic(), chaos.cpu_seconds()
                print(
                    f"{killed.total():3} {job.name:9} {planned.victim:6} {processes:3} processes"
                    f" at {at.fits}/{FITS} fits, {at.versions}/{CELLS} versions"
                    f" {clock - before[0]:5.0f} s {cpu - before[1]:4.0f} CPU s",
                    flush=True,
                )
        chaos.finish(job)
        for fault in chaos.count(job)[1]:
            print(f"    {job.name} ({job.id}): {fault}", flush=True)

    counts = [chaos.count(job) for job in chaos.jobs]  # again, as a later kill may have done harm
    found, jobs = sum((counted for counted, _ in counts), Counter[str]()), len(counts)
    print(f"{killed.total()} kills:", ", ".join(f"{killed[v]} {v}" for v in SHARES))
    print("They came:", ", ".join(f"{number} {stage}" for stage, number in stages.items()))
    for what, each in {"jobs": 1, "fits": FITS, "runs": FITS + 1, "versions": CELLS}.items():
        print(f"{what}: {found[what]} of {jobs * each}")
    for job, (_, faults) in zip(chaos.jobs, counts, strict=True):
        for fault in faults:
            print(f"MISMATCH in {job.name} ({job.id}): {fault}")
    print(f"{chaos.cpu_seconds():.0f} CPU seconds in all.")
    return not any(faults for _, faults in counts)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.partition("\n")[0])
    parser.add_argument("--kills", type=int, default=100)
    parser.add_argument("--seed", type=int, default=0)
    options = parser.parse_args()
    if options.kills < 1:
        parser.error("--kills must be at least 1.")
    folder = Path(tempfile.mkdtemp(prefix="gcensor-chaos-"))
    print(f"The logs are in {folder}, which stays if anything goes wrong.", flush=True)
    with running(folder, replicas=1) as deployment:
        if not run(Chaos(deployment), draw(options.kills, random.Random(options.seed))):
            sys.exit(1)
    shutil.rmtree(folder)


if __name__ == "__main__":
    main()
