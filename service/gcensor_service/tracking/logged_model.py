"""A bundle as an MLflow model, which `mlflow.pyfunc.load_model` opens.

`mlflow.pyfunc.log_model` would take seconds. It fetches the whole history of each of the run's
metrics, and it reopens the run, which overwrites when the fit ended.
"""

from importlib.metadata import version as installed
from importlib.resources import files
from pathlib import Path
from tempfile import TemporaryDirectory

from mlflow import MlflowClient, pyfunc
from mlflow.entities import LoggedModel, LoggedModelOutput, Metric, Run
from mlflow.models import Model, ModelSignature
from mlflow.types import ColSpec, ParamSchema, ParamSpec, Schema
from mlflow.utils import environment

SIGNATURE = ModelSignature(
    Schema([ColSpec("string", "node")]),
    params=ParamSchema(
        [
            ParamSpec("explain", "boolean", False),
            ParamSpec("reasons", "boolean", False),
            ParamSpec("threshold", "double", 0.5),
            ParamSpec("top", "long", None),
        ]
    ),
)
# gcensor allows a range of versions of the others, and a model answers as it did with these.
REQUIREMENTS = (
    "gcensor",
    "numba",
    "pandas",
    "pyarrow",
    "pydantic",
    "safetensors",
    "scikit-learn",
    "scipy",
    "torch",
)

# The requirements are what is installed. To confirm that, MLflow would visit every installed file.
environment.warn_dependency_requirement_mismatches = lambda model_requirements: None


def log_model(client: MlflowClient, name: str, run: str, bundle: Path, graph: str) -> LoggedModel:
    """With the run's settings and final metrics. `graph` is the location of its dataset."""
    source = client.get_run(run)
    logged = client.create_logged_model(
        source.info.experiment_id, name.replace(".", "_"), run, params=source.data.params
    )
    id = logged.model_id
    client.log_outputs(run, [LoggedModelOutput(id, step=0)])  # first: a deletion finds it by this
    client.log_batch(run, _final_metrics(source, id))
    with TemporaryDirectory(prefix="gcensor-") as folder:
        pyfunc.save_model(
            folder,
            mlflow_model=Model(logged.artifact_location, run, model_uuid=id, model_id=id),
            python_model=str(files("gcensor_service") / "pyfunc.py"),
            artifacts={"bundle": str(bundle)},
            model_config={"graph": graph},
            signature=SIGNATURE,
            pip_requirements=[f"{r}=={installed(r).split('+')[0]}" for r in REQUIREMENTS],
        )
        client.log_model_artifacts(id, folder)
    return client.finalize_logged_model(id, "READY")


def _final_metrics(run: Run, model: str) -> list[Metric]:
    """Those at step 0, where no curve has a point."""
    return [
        Metric(metric.key, metric.value, metric.timestamp, 0, model_id=model)
        for metric in run.data.to_proto().metrics
        if metric.step == 0
    ]
