"""What `gcensor demo` does once the stack is up."""

import logging
from threading import Thread

import gcensor_core
from gcensor_core.data.splits import SplitConfig, make_split, rows_in
from gcensor_core.sources.planted import CAUSAL, NOISE, SPURIOUS, planted_graph
from gcensor_service.base.schemas import means
from gcensor_service.cli import display
from gcensor_service.cli.explanation import show_explanation
from gcensor_service.cli.watching import follow, require_success
from gcensor_service.client import Client

CANDIDATES = 20
SPEC = {  # what the defaults choose for this graph, with a small search in place of their race
    "name": "demo",
    "dataset": "planted",
    "encoder": {"layers": 2},
    "method": {"scorer": "gate"},
    "train": {"epochs": 25},
    "search": {
        "trials": 2,
        "metric": "loss",
        "space": {"train.lr": {"loguniform": [0.005, 0.02]}},
    },
}


def compile_kernels() -> None:
    """Train and explain in miniature. Otherwise each trial would compile the same kernels."""
    spec = gcensor_core.Spec.parse(SPEC | {"train": {"epochs": 1}, "search": None})
    graph = planted_graph(targets=20)
    gcensor_core.Predictor(gcensor_core.fit(spec, graph), graph).explain(0)


def run_demo(url: str, quiet: bool) -> dict[str, object]:
    """Returns what --json prints."""
    # The API is in this process, and a line for each of our requests would bury the story.
    logging.getLogger("gcensor_service").setLevel(logging.WARNING)
    if not quiet:
        display.say(
            "",
            f"Each labelled node of the planted graph has {CAUSAL} causal, {SPURIOUS} spurious and "
            f"{NOISE} noise neighbours.",
            "The model is not told which are which. Training ...",
        )
    client = Client(url)
    job = client.submit(SPEC)
    Thread(target=compile_kernels).start()  # on the core that is idle while the job starts
    job = require_success(follow(client, job))
    results = client.results(job.id)
    [cell] = results.cells

    graph = planted_graph()
    nodes = rows_in(make_split(SplitConfig(kind="given"), graph, 0), "test")[:CANDIDATES]
    answers = [client.explain(node, cell.model) for node in nodes.tolist()]
    answer = max(answers, key=lambda a: min(abs((e.probability or 0) - 0.5) for e in a.edges))
    found: dict[str, object] = {"job": job, "test": cell.test, "explanation": answer}
    if quiet:
        return found
    causal = () if graph.causal_edges is None else graph.causal_edges.T
    display.say(
        "", f"Of {CANDIDATES} test nodes, the one whose edges the model divides most clearly:"
    )
    show_explanation(answer, answer.model, {frozenset(map(str, edge)) for edge in causal})
    display.say("", "Over the test nodes:")
    display.show_results(results)
    display.show_quality(means(cell.test))
    display.say("", f"As a picture:     {url}/explain/{answer.node}?model={answer.model}")
    display.say(f"Compare the runs: {job.mlflow_url}")
    return found
