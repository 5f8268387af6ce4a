"""The model that `mlflow.pyfunc.load_model` opens. MLflow stores a copy of this file, no pickle.

Stored copies outlive this version, so it uses only the library's public interface.
"""

from tempfile import TemporaryDirectory
from typing import Any

import pandas as pd
from mlflow.artifacts import download_artifacts
from mlflow.models import set_model
from mlflow.pyfunc import PythonModel, PythonModelContext

from gcensor_core import Bundle, Graph, Predictor


class NodeClassifier(PythonModel):
    """From a column `node` of ids to their labels and class probabilities.

    With the parameter `explain` or `reasons`, each row also has its `explanation`, as a dict.
    """

    def load_context(self, context: PythonModelContext) -> None:
        """The graph is not among the model's own files, since its versions share one copy."""
        # The graph's memory-mapped files stay readable after their names are gone.
        with TemporaryDirectory(prefix="gcensor-", ignore_cleanup_errors=True) as folder:
            graph = Graph.load(download_artifacts(context.model_config["graph"], dst_path=folder))
        self.predictor = Predictor(Bundle.load(context.artifacts["bundle"]), graph)

    def predict(self, context: Any, model_input: pd.DataFrame, params: Any = None) -> pd.DataFrame:
        nodes, options = model_input["node"].tolist(), dict(params or {})
        table = pd.DataFrame(
            {"node": answer.node, "label": answer.label}
            | {f"probability_{label}": p for label, p in answer.probabilities.items()}
            for answer in self.predictor.predict(nodes).predictions
        )
        if options.pop("explain", False) or options.get("reasons"):
            explained = (self.predictor.explain(node, **options) for node in nodes)
            table["explanation"] = pd.Series([e.model_dump(mode="json") for e in explained])
        return table


set_model(NodeClassifier())
