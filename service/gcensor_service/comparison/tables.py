"""The tables of a comparison, as plain text that no format has escaped yet."""

from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from statistics import fmean

from gcensor_service.base.schemas import ComparedResults, Shift, Standing
from gcensor_service.comparison import wording
from gcensor_service.comparison.scales import direction

TIES = (
    "Bold is the best mean, and every cell tied with it. A cell is tied with the best if it is "
    "equal, or if the 95% t interval of their difference, paired by seed, holds 0. The rest are "
    "ranked in the same way. Partial cells and single seeds are not ranked."
)
SPREAD = "Mean ± sample deviation over the seeds."
FAILURES = "OOM: out of memory. TLE: over the time limit. Partial: some seeds failed."
SHIFT = (
    "Δ is the relative change in the accuracy of supervised from validation to test. ↑ is the "
    "relative gain over the best other method, supervised included. Both are means over the "
    "encoders that ran; the published ones, over SAGE, GAT and GIN."
)
DIFFERENCE = (
    "The difference is from {}, paired by seed on the same split, with its 95% t interval. It is a "
    "tie if that holds 0. No difference is taken across protocols, datasets or splits."
)
COSTS = (  # the heading, the cost, what to make of its seeds, and its digits
    ("s/epoch", "seconds_per_epoch", fmean, ".3f"),
    ("peak GB", "peak_memory_gb", max, ".2f"),
    ("peak GPU GB", "peak_gpu_memory_gb", max, ".2f"),
)


class Bold(str):
    pass


@dataclass(frozen=True)
class TextTable:
    title: str
    header: list[str]
    names: int  # how many leading columns hold names rather than figures
    blocks: list[list[list[str]]]  # rows, in runs that a rule may part
    notes: list[str] = field(default_factory=list)


def tables(results: ComparedResults) -> Iterator[TextTable]:
    """For each protocol and split: methods by datasets, the details, and any class mixes."""
    comparison, sections = results.comparison, defaultdict(list)
    for standing in comparison.standings:
        sections[f"{standing.protocol} protocol, {standing.split}"].append(standing)
    for name, section in sections.items():
        cells = {standing.cell for standing in section}
        shifts = {
            comparison.standings[shift.cells[0]].dataset: shift
            for shift in comparison.shifts
            if shift.cells[0] in cells
        }
        yield _overview(name, section, shifts, results)
        yield _details(name, section, results)
        for dataset, shift in shifts.items():
            yield from _class_mix(f"{dataset}, {name}", shift, results)


def _overview(
    name: str, section: Sequence[Standing], shifts: dict[str, Shift], results: ComparedResults
) -> TextTable:
    metric, encoders = results.comparison.metric, section[0].encoder is not None
    datasets = list(dict.fromkeys(standing.dataset for standing in section))
    found: dict[str | None, dict[str, dict[str, str]]] = defaultdict(lambda: defaultdict(dict))
    for standing in section:
        found[standing.encoder][standing.label][standing.dataset] = _score(standing, results)
    blocks = [
        [
            [*[str(encoder)] * encoders, label, *(row.get(d, wording.NOTHING) for d in datasets)]
            for label, row in rows.items()
        ]
        for encoder, rows in found.items()
    ]
    notes = [f"{SPREAD} {TIES}" if direction(metric) else f"{SPREAD} This metric is not ranked."]
    if encoders and len({standing.label.split()[0] for standing in section}) > 1:
        notes[0] += " Each encoder has its own ranking." * bool(direction(metric))
    if any(results.cells[standing.cell].state != "succeeded" for standing in section):
        notes.append(FAILURES)
    if shifts and metric == "accuracy" and (rows := _shift_rows([shifts[d] for d in datasets])):
        blocks.append([[""] * encoders + row for row in rows])
        notes.append(SHIFT)
    header = [*["encoder"] * encoders, "method", *datasets]
    return TextTable(f"{wording.heading(metric)}: {name}", header, 1 + encoders, blocks, notes)


def _shift_rows(shifts: Sequence[Shift]) -> list[list[str]]:
    labels = dict.fromkeys(label for shift in shifts for label in shift.gains)
    rows = {
        "Δ": [shift.change for shift in shifts],
        "Δ published": [shift.published_change for shift in shifts],
        **{f"↑ {label}": [shift.gains.get(label) for shift in shifts] for label in labels},
        "↑ published": [shift.published_gain for shift in shifts],
    }
    return [
        [name, *(wording.NOTHING if value is None else f"{value:+.2%}" for value in values)]
        for name, values in rows.items()
        if any(value is not None for value in values)
    ]


def _details(name: str, section: Sequence[Standing], results: ComparedResults) -> TextTable:
    metric, baseline = results.comparison.metric, results.comparison.baseline
    caveats = list(dict.fromkeys(wording.caveat(p) for s in section for p in s.published))
    rows = []
    for standing in section:
        cell = results.cells[standing.cell]
        row = {"dataset": standing.dataset, "encoder": standing.encoder, "method": standing.label}
        row |= {"cell": str(standing.cell), "seeds": str(len(cell.seeds))}
        row |= {wording.heading(metric): _score(standing, results)}
        row["rank"] = wording.rank(standing)
        row["difference"] = baseline and wording.difference(standing, metric)
        for heading, cost, over_seeds, digits in COSTS:
            spent = cell.cost.get(cost) if cost != metric else None
            row[heading] = format(over_seeds(spent.values), digits) if spent else None
        row["published"] = "; ".join(
            f"{wording.published(found, metric)} (note {caveats.index(wording.caveat(found)) + 1})"
            for found in standing.published
        )
        rows.append(row)
    header = [heading for heading in rows[0] if any(row[heading] for row in rows)]
    blocks = defaultdict(list)
    for row in rows:
        blocks[row["dataset"]].append([row[heading] or wording.NOTHING for heading in header])
    notes = [f"Note {number}: {text}" for number, text in enumerate(caveats, 1)]
    if baseline:
        notes.insert(0, DIFFERENCE.format(f"cell {baseline}" if baseline.isdigit() else baseline))
    return TextTable(f"Details: {name}", header, header.index("cell"), list(blocks.values()), notes)


def _class_mix(name: str, shift: Shift, results: ComparedResults) -> Iterator[TextTable]:
    drawn = {s.fingerprint: s for cell in shift.cells for s in results.cells[cell].splits}
    header, sides = ["class"], []
    for split in drawn.values():
        mix, seeds = split.class_mix, ", ".join(map(str, split.seeds))
        header += [f"seed {seeds} {side}" if len(drawn) > 1 else side for side in ("seen", "test")]
        sides += [Counter(mix["train"]) + Counter(mix["val"]), Counter(mix["test"])]
    if drawn:
        shares = [[c, *(f"{100 * s[c] / s.total():.1f}" for s in sides)] for c in mix["test"]]
        sizes = [["nodes", *(str(side.total()) for side in sides)]]
        note = "Seen is the larger cluster, which trains and validates. Test is the smaller."
        yield TextTable(f"Class mix (%): {name}", header, 1, [shares, sizes], [note])


def _score(standing: Standing, results: ComparedResults) -> str:
    text = wording.score(standing, results.cells[standing.cell], results.comparison.metric)
    return Bold(text) if standing.rank == 1 else text
