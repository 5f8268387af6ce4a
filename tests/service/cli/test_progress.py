import io

import pytest
from rich.console import Console

from gcensor_service.api.examples import JOB
from gcensor_service.base.schemas import Progress, Trial, Trials
from gcensor_service.cli import display
from gcensor_service.cli.meter import Meter, Work
from gcensor_service.cli.watching import work_of


def test_a_log_gets_a_line_now_and_then_and_the_pace_leaves_out_the_start(capsys):
    now = 0
    with Meter("starting", lambda: now) as meter:
        for epoch in range(1, 20):
            now = 58 + 2 * epoch
            meter.update(Work(f"epoch {epoch}", epoch, 100, at_most=epoch < 10))
    assert capsys.readouterr() == (
        "",
        "starting (0 s so far)\n"
        "epoch 1 (1 min 0 s so far)\n"
        "epoch 9 (1 min 16 s so far, up to 3 min 2 s left)\n"
        "epoch 17 (1 min 32 s so far, about 2 min 46 s left)\n",
    )


def test_a_terminal_gets_a_live_line_in_which_text_stays_text(monkeypatch):
    screen, now = io.StringIO(), 0
    terminal = Console(file=screen, force_terminal=True, force_interactive=True, markup=False)
    monkeypatch.setenv("TERM", "xterm")
    monkeypatch.setattr(display, "err", terminal)
    with Meter("starting", lambda: now) as meter:
        for now in (1, 2):
            meter.update(Work("[red]\x1b", now, 7202))
    assert r"[red]\x1b (2 s so far, about 2 h 0 min left)" in screen.getvalue()


def fits(*states):
    return [
        Trial(id="t", cell=0, seed=0, params={}, state=s, epoch=e, epochs=50) for s, e in states
    ]


@pytest.mark.parametrize(
    ("trials", "seeds", "done", "left", "at_most"),
    [
        (fits(("running", 10)), [], 10, 40 + 2 * 50 + 2 * 50, True),
        (fits(("succeeded", 30), ("pruned", 10), ("running", 5)), [], 45, 15 + 2 * 30, False),
        (fits(*[("succeeded", 30)] * 3), fits(("succeeded", 20), ("running", 25)), 135, 1, False),
    ],
)
def test_a_fit_is_expected_to_last_as_long_as_those_before_it(trials, seeds, done, left, at_most):
    progress = Progress(trials_done=0, trials_total=3, seeds_done=0, seeds_total=2)
    changes = {"state": "running", "progress": progress}
    work = work_of(JOB.model_copy(update=changes), Trials(trials=trials, seeds=seeds))
    assert (work.done, work.total - work.done, work.at_most) == (done, left, at_most)
