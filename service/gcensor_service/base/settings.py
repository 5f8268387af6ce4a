"""The service's settings, each read from `GCENSOR_<NAME>`."""

import re
from ipaddress import ip_address
from pathlib import Path
from typing import Annotated, Any, Literal, Self

from pydantic import (
    AfterValidator,
    Field,
    SecretStr,
    ValidationError,
    field_validator,
    model_validator,
)
from pydantic_settings import SettingsConfigDict

from gcensor_core.base.errors import InputError, input_errors
from gcensor_core.base.folders import Folders
from gcensor_core.sources.options import Limits

HOST = "127.0.0.1"
MAX_FITS, MAX_PARAMETERS = 50_000, 200_000_000


def is_loopback(host: str) -> bool:
    try:
        return ip_address(host).is_loopback
    except ValueError:
        return host == "localhost"


def host_name(authority: str) -> str:
    """`name`, `name:port` or `[address]:port` without the port. Empty for anything else."""
    found = re.fullmatch(r"(?:([a-z0-9_.-]+)|\[([0-9a-f:.]+)\])(?::[0-9]+)?", authority.lower())
    return found[1] or found[2] if found else ""


def _listed(names: str) -> set[str]:
    return {host_name(name.strip()) for name in names.split(",") if name.strip()}


def _sendable(token: SecretStr) -> SecretStr:
    if not re.fullmatch(r"[!-~]+", token.get_secret_value()):
        raise InputError("", "Use ASCII without spaces, such as from `openssl rand -hex 32`.")
    return token


def _http(url: str) -> str:
    if not url.startswith(("http://", "https://")):
        raise InputError("", "Give an address that starts with http:// or https://.")
    return url.rstrip("/")


Port = Annotated[int, Field(ge=1024, le=65535)]
Url = Annotated[str, AfterValidator(_http)]
Token = Annotated[SecretStr, AfterValidator(_sendable)]


class Settings(Folders):
    model_config = SettingsConfigDict(hide_input_in_errors=True)  # it holds secrets

    host: str = HOST  # for the API alone; any but a loopback address needs a token
    port: Port = 8000
    mlflow_port: Port = 5000
    ray_port: Port = 8265
    url: Url | None = None  # where clients find the API; by default `port` on this machine
    token: Token | None = None  # may do everything, also in our MLflow; clients send it too
    read_token: Token | None = None  # may read, predict and explain
    allowed_hosts: str = ""  # the API's and MLflow's names besides loopback, comma-separated

    ray_address: Url | None = None  # a cluster's Jobs API; unset, `gcensor up` starts a head
    ray_token: SecretStr | None = None
    worker_python: str = "python"  # the interpreter on that cluster's nodes
    autoscaling: bool = False  # it may grow, so a job waits for a node that it lacks
    mlflow_uri: Url | None = None  # unset, `gcensor up` starts a server
    mlflow_public_url: Url | None = None  # for links, where browsers know it by another name
    database_url: str | None = None
    storage_url: str | None = None
    checkpoint_seconds: float = Field(30, ge=0)  # between those of one fit
    keep_checkpoints_days: float = Field(7, ge=0, le=36_500)  # of a failed or cancelled job
    max_running_jobs: int = Field(2, ge=1)
    max_queued_jobs: int = Field(100, ge=1)
    max_open_answers: int = Field(128, ge=1)  # /predict and /explain, running or waiting
    max_fits: int = Field(MAX_FITS, ge=1, lt=2**31)  # a job's trials and final fits together
    max_parameters: int = Field(MAX_PARAMETERS, ge=1)  # of one model
    max_json_bytes: int = Field(2**20, ge=1)  # of any request but an upload
    max_upload_bytes: int = Field(2**30, ge=1)  # of one request
    max_unpacked_bytes: int = Field(Limits().unpacked_bytes, ge=1)  # of each of its files
    model_cache_bytes: int = Field(4 * 2**30, ge=0)
    s3_cache_bytes: int = Field(20 * 2**30, ge=0)  # of a machine's copies from a bucket
    log_format: Literal["json", "text"] | None = None  # by default text only in a terminal
    log_level: Literal["debug", "info", "warning", "error"] | None = None

    @model_validator(mode="after")
    def _guarded(self) -> Self:
        if self.token is None and not is_loopback(self.host):
            raise InputError(
                "host",
                f"On {self.host}, other machines could reach the API. Set GCENSOR_TOKEN first, "
                "such as to the output of `openssl rand -hex 32`.",
            )
        return self

    @field_validator("allowed_hosts")
    @classmethod
    def _names_only(cls, names: str) -> str:
        if "" in _listed(names):
            raise InputError("", "List whole names or addresses, as in api,gcensor.example.org.")
        return names

    @field_validator("storage_url")
    @classmethod
    def _known(cls, url: str | None) -> str | None:
        if url and "://" in url and not re.match(r"file://|s3://[\w.-]+(/|$)", url):
            raise InputError("", "Give s3://bucket/prefix, or a folder that every machine shares.")
        return url

    @property
    def host_names(self) -> set[str]:
        """What a request may call the API or MLflow, besides loopback."""
        return _listed(self.allowed_hosts) | {self.host.lower()} - {"0.0.0.0", "::", ""}

    @property
    def api_url(self) -> str:
        return self.url or f"http://{HOST}:{self.port}"

    @property
    def ray_url(self) -> str:
        return self.ray_address or f"http://{HOST}:{self.ray_port}"

    @property
    def mlflow_url(self) -> str:
        return self.mlflow_uri or f"http://{HOST}:{self.mlflow_port}"

    @property
    def database(self) -> str:
        return self.database_url or f"sqlite:///{self.home / 'jobs.db'}"

    @property
    def storage(self) -> str:
        url = self.storage_url or str(self.home / "storage")
        if url.startswith("s3://"):
            return url
        return str(Path(url.removeprefix("file://")).expanduser().resolve())


def load_settings(**flags: Any) -> Settings:
    """The environment's settings, under those of `flags` that are not None."""
    try:
        return Settings(**{name: value for name, value in flags.items() if value is not None})
    except ValidationError as error:
        fault = input_errors(error.errors())[0]
        by_flag = flags.get(fault.field) is not None
        name = f"--{fault.field.replace('_', '-')}" if by_flag else f"GCENSOR_{fault.field.upper()}"
        raise InputError(name, fault.message) from None
