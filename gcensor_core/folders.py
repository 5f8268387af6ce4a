"""The folders that `GCENSOR_*` variables name."""

from pathlib import Path

from pydantic import field_validator
from pydantic_settings import BaseSettings, SettingsConfigDict


class Folders(BaseSettings):
    model_config = SettingsConfigDict(env_prefix="GCENSOR_", env_ignore_empty=True, frozen=True)

    home: Path = Path("~/.gcensor")  # everything that gcensor stores
    data_dir: Path | None = None  # benchmarks, as <name>.npz

    @field_validator("home", "data_dir")
    @classmethod
    def _absolute(cls, path: Path | None) -> Path | None:
        return path and path.expanduser().resolve()
