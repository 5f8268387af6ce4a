"""What every stored model is asked, when it is stored and by every later version."""


def answers(predictor):
    graph, config = predictor.graph, predictor.bundle.spec.method
    ids = [graph.id_of(row) for row in range(graph.num_nodes)]
    hub, other, last = ids[0], ids[7], ids[-1]
    found = {
        "spec": predictor.bundle.spec.model_dump(mode="json"),
        "predictions": predictor.predict(ids).model_dump(mode="json")["predictions"],
        "explanations": [predictor.explain(n).model_dump(mode="json") for n in (hub, other, last)],
        "test": predictor.evaluate(),
    }
    if not config.transductive:
        edits = {
            "remove_edges": [(hub, graph.id_of(int(graph.indices[0])))],
            "add_edges": [(hub, "new"), ("new", other)],
            "new_nodes": [{"id": "new", "features": {}}],
        }
        if graph.edge_table is not None and graph.edge_table.types:
            edits["add_edges"] = [
                {"source": source, "target": target, "type": graph.edge_table.types[0]}
                for source, target in edits["add_edges"]
            ]
        found["what_if"] = [
            predictor.explain(node, **edits).model_dump(mode="json") for node in (hub, "new")
        ]
    return found
