"""The variables that keep Ray and MLflow from contacting anyone. Set them before importing."""

import os

NO_TELEMETRY = {
    "RAY_USAGE_STATS_ENABLED": "0",
    "AWS_EC2_METADATA_DISABLED": "true",
    "MLFLOW_DISABLE_TELEMETRY": "true",
    "DO_NOT_TRACK": "true",
    "MLFLOW_MODEL_CATALOG_URI": "",
    "MLFLOW_ENABLE_AI_GATEWAY": "false",
    "MLFLOW_UV_AUTO_DETECT": "false",
    "MLFLOW_SUPPRESS_PRINTING_URL_TO_STDOUT": "true",
    "MLFLOW_ENABLE_ARTIFACTS_PROGRESS_BAR": "false",
    "RAY_ENABLE_UV_RUN_RUNTIME_ENV": "0",  # or `uv run` would make every worker install again
}

# Despite its name this works on Linux. Without it Ray finds its address by connecting a socket
# to a public DNS server, and rewrites 127.0.0.1 to that address. With it, a process that has not
# joined a node takes itself for 127.0.0.1, and one that has takes the node's address.
NO_ROUTE_PROBE = {"RAY_ENABLE_WINDOWS_OR_OSX_CLUSTER": "0"}


def disable_telemetry() -> None:
    os.environ.update(NO_TELEMETRY)
    exempt = os.environ.get("no_proxy") or os.environ.get("NO_PROXY") or ""
    if exempt != "*" and "127.0.0.1" not in exempt.split(","):
        exempt = f"127.0.0.1,localhost,{exempt}".rstrip(",")
    os.environ["no_proxy"] = os.environ["NO_PROXY"] = exempt
