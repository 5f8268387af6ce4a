"""The folders that `GCENSOR_*` variables name."""

from pathlib import Path

from pydantic import Field, field_validator
from pydantic_settings import BaseSettings, SettingsConfigDict


class Folders(BaseSettings):
    model_config = SettingsConfigDict(env_prefix="GCENSOR_", env_ignore_empty=True, frozen=True)

    home: Path = Path("~/.gcensor")  # everything that gcensor stores
    data_dir: Path | None = None  # benchmarks, as <name>.npz
    # What is slow to compute and safe to delete.
    cache_dir: Path = Field(default_factory=lambda settings: settings["home"] / "cache")

    @field_validator("home", "data_dir", "cache_dir")
    @classmethod
    def _absolute(cls, path: Path | None) -> Path | None:
        return path and path.expanduser().resolve()
