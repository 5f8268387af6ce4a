"""The model that `mlflow.pyfunc.load_model` opens. MLflow stores a copy of this file, no pickle.

Stored copies outlive this version, so it uses only the library's public interface.
"""

from typing import Any

import pandas as pd
from mlflow.models import set_model
from mlflow.pyfunc import PythonModel, PythonModelContext

from gcensor_core import Bundle, Graph, Predictor


class NodeClassifier(PythonModel):
    """From a column `node` of ids to their labels and class probabilities."""

    def load_context(self, context: PythonModelContext) -> None:
        bundle, graph = context.artifacts["bundle"], context.artifacts["graph"]
        self.predictor = Predictor(Bundle.load(bundle), Graph.load(graph))

    def predict(self, context: Any, model_input: pd.DataFrame, params: Any = None) -> pd.DataFrame:
        answers = self.predictor.predict(model_input["node"].tolist()).predictions
        return pd.DataFrame(
            {"node": answer.node, "label": answer.label}
            | {f"probability_{label}": p for label, p in answer.probabilities.items()}
            for answer in answers
        )


set_model(NodeClassifier())
