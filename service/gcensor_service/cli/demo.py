"""What `gcensor demo` does once the stack is up."""

from gcensor_core.data.planted import CAUSAL, NOISE, SPURIOUS, planted_graph
from gcensor_core.data.splits import SplitConfig, make_split, rows_in
from gcensor_service.cli import display
from gcensor_service.cli.jobs import follow
from gcensor_service.client import Client

SPEC = {
    "name": "demo",
    "dataset": "planted",
    "encoder": {"layers": 1, "input_dropout": 0},
    "method": {"predict_on": "positive", "keep": 0.3, "evidence": False, "unlabelled": 0},
    "train": {"epochs": 40},
    "search": {"trials": 4, "space": {"train.lr": {"loguniform": [0.008, 0.03]}}},
}


def run_demo(url: str) -> None:
    display.say(
        f"\nEach labelled node of the planted graph has {CAUSAL} causal, {SPURIOUS} spurious and "
        f"{NOISE} noise neighbours.\nThe model is not told which are which. Training ..."
    )
    client = Client(url)
    job = follow(client, client.submit(SPEC))
    [cell] = client.results(job.id).cells

    graph = planted_graph()
    node = str(rows_in(make_split(SplitConfig(kind="given"), graph, 0), "test")[0])
    causal = () if graph.causal_edges is None else graph.causal_edges.T
    answer = client.explain(node, cell.model)
    display.say()
    display.show_explanation(answer, answer.model, {frozenset(map(str, edge)) for edge in causal})
    display.say(f"True label:          {graph.classes[graph.y[int(node)]]}")
    display.say(f"\nThis explanation: {url}/explain/{node}?model={answer.model}")
    display.say(f"Compare the runs: {job.mlflow_url}")
