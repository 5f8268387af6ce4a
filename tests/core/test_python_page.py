import re

import torch
from torch_geometric.data import Data

from support import ROOT, small_graph


def test_five_lines_lead_from_pyg_to_an_explanation(tmp_path, monkeypatch):
    code = re.search(r"```python\n(.*?)```", (ROOT / "docs/python.md").read_text(), re.DOTALL)[1]
    assert len(list(filter(None, code.splitlines()))) == 5
    graph = small_graph()
    names = {"data": Data(*map(torch.tensor, (graph.x, graph.edge_index)), y=torch.tensor(graph.y))}
    monkeypatch.chdir(tmp_path)
    exec(code, names)
    assert names["explanation"].prediction.label == str(graph.y[7])
    assert "<h1>Node 7 is predicted" in (tmp_path / "node-7.html").read_text()
