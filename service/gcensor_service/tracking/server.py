"""MLflow behind the API's tokens. `mlflow server --app-name=gcensor` calls `create_app`."""

import os
import re
from base64 import b64decode
from functools import cache

from starlette.datastructures import QueryParams
from starlette.responses import JSONResponse, Response
from starlette.types import ASGIApp

from gcensor_core.base.errors import InputError
from gcensor_service.base.access import Guard
from gcensor_service.base.settings import load_settings

REST_ROUTE = re.compile(r"/(?:ajax-)?api/\d\.0/mlflow/(.*)", re.DOTALL)
# Any POST that is not listed counts as a write, also one that a later MLflow adds.
READING_POSTS = {
    "datasets/search",
    "experiments/search",
    "experiments/search-datasets",
    "issues/search",
    "logged-models/search",
    "prompt-optimization/jobs/search",
    "registered-models/get-latest-versions",
    "runs/search",
    "traces/batchGetInfos",
    "traces/calculate-filter-correlation",
    "traces/metrics",
    "traces/search",
}
LISTING_ROUTE = re.compile(
    r"/(?:ajax-)?api/2\.0/"
    r"(?:mlflow/artifacts/list|mlflow/logged-models/[\w-]+/artifacts/directories"
    r"|mlflow-artifacts/artifacts)"
)
# By name, since a dataset has JSON files too, and they hold its ids and some of its cells.
REPORTS = {
    "MLmodel",
    "conda.yaml",
    "decision.json",
    "diagnostics.json",
    "drift.json",
    "importance.json",
    "python_env.yaml",
    "quality.json",
    "requirements.txt",
    "results.json",
    "spec.yaml",
    "split.json",
}
# MLflow decodes a path again and parses it as a URL, so any other could stand for another file.
PLAIN_PATH = re.compile(r"/?(?:[\w-][\w.-]*/)*([\w-][\w.-]*)", re.ASCII)
READING_MUTATIONS = {"mlflowSearchDatasets", "mlflowSearchRuns", "testMutation"}


class MlflowAccess(Guard):
    probes = ("/health",)
    how_to_send_token = (
        "In a browser, give gcensor's token as the password, with any user name. For a program, "
        "and on gcensor's API replicas and nodes, set MLFLOW_TRACKING_TOKEN to it."
    )
    what_readers_may_do = "look at runs, models and their reports"

    def reads(self, method: str, path: str, query: QueryParams) -> bool:
        route = found[1] if (found := REST_ROUTE.fullmatch(path)) else ""
        if route.startswith("assistant/"):  # even its GETs run programs on the server
            return False
        if path == "/graphql":
            return _graphql_only_reads()
        if "artifact" in path and not LISTING_ROUTE.fullmatch(path):
            # A model's other files hold its whole dataset, which the API keeps from readers too.
            files = query.getlist("path") + query.getlist("artifact_file_path")
            files = [path] if "/mlflow-artifacts/" in path else files
            if not files or not all(map(is_report, files)):
                return False
        return method in ("GET", "HEAD") or (method == "POST" and route in READING_POSTS)

    def token_in(self, authorization: str) -> str:
        """MLflow's page cannot send a bearer token, but the browser can ask for a password."""
        if not (basic := re.fullmatch(r"(?i)basic +(\S+)", authorization)):
            return super().token_in(authorization)
        try:
            return b64decode(basic[1]).partition(b":")[2].decode()
        except ValueError:
            return ""

    def refuse(self, status: int, message: str) -> Response:
        """In the form of MLflow's own errors, so that its client and its page show the message."""
        if status == 401:
            prompt = {"WWW-Authenticate": 'Basic realm="gcensor: the token is the password"'}
            return JSONResponse({"error_code": "UNAUTHENTICATED", "message": message}, 401, prompt)
        return JSONResponse({"error_code": "PERMISSION_DENIED", "message": message}, status)


def is_report(path: str) -> bool:
    """Whether it is a plot, a report of a run, or one of the files that describe a model."""
    plain = PLAIN_PATH.fullmatch(path)
    return plain is not None and (plain[1] in REPORTS or plain[1].endswith(".png"))


@cache
def _graphql_only_reads() -> bool:
    """The page sends its searches as mutations. A real mutation would close GraphQL to readers."""
    from mlflow.server.graphql.graphql_schema_extensions import schema

    return schema.graphql_schema.mutation_type.fields.keys() <= READING_MUTATIONS


def create_app() -> ASGIApp:
    settings = load_settings()
    if settings.token is None:
        raise InputError("GCENSOR_TOKEN", "MLflow needs it too. Set it to the API's token.")
    # Our checks of Host and Origin replace MLflow's, which trust every page on localhost.
    os.environ.setdefault("MLFLOW_SERVER_ALLOWED_HOSTS", "*")
    os.environ.setdefault("MLFLOW_SERVER_CORS_ALLOWED_ORIGINS", "*")
    from mlflow.server.fastapi_app import app  # reads those two

    return MlflowAccess(app, settings)
