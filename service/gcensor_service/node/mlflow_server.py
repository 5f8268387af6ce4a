"""`mlflow server` in one process, where it would start a second that imports all of MLflow again.

    python -m gcensor_service.node.mlflow_server [options of `mlflow server`]

MLflow still prepares the variables and the command for Uvicorn, and only running them is ours.
"""

import gc
import os
import sys


def _serve_here(command: list[str], extra_env: dict[str, str], **_: object) -> None:
    import uvicorn

    os.environ.update(extra_env)
    import mlflow.server.fastapi_app  # noqa: F401  # as late as Uvicorn would import it

    gc.freeze()
    gc.enable()
    uvicorn.main(command[command.index("uvicorn") + 1 :])  # it exits when the server stops


def main(options: list[str]) -> None:
    gc.disable()  # imports would spend a quarter of their time collecting
    # MLflow checks hosts and origins only if Uvicorn was imported before its own server was.
    import uvicorn  # noqa: F401, I001
    import mlflow.cli
    import mlflow.server

    mlflow.server._exec_cmd = _serve_here  # type: ignore[assignment]
    mlflow.cli.server(options)


if __name__ == "__main__":
    main(sys.argv[1:])
