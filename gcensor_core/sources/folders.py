"""A table that is a folder of Parquet files, as Spark writes it, travels as one zip."""

import zipfile
from pathlib import Path, PurePosixPath
from typing import IO

from gcensor_core.base.errors import InputError


def is_part(name: str) -> bool:
    """Names such as `_SUCCESS` and `.part-0.crc` are the writer's own bookkeeping."""
    hidden = any(step[0] in "._" and "=" not in step for step in PurePosixPath(name).parts)
    return not (hidden or name.endswith("/"))


def require_plain(field: str, names: list[str]) -> None:
    if any("_delta_log" in PurePosixPath(name).parts for name in names):
        cause = "This is a Delta table, whose folder also holds rows that were deleted or replaced."
        raise InputError(field, f"{cause} Export it as plain Parquet.")


def zip_folder(field: str, folder: Path, target: IO[bytes]) -> None:
    """Refuses a folder that holds anything else, so that a wrong path sends nothing."""
    names = sorted(path.relative_to(folder).as_posix() for path in folder.rglob("*"))
    require_plain(field, names)
    parts = [name for name in names if is_part(name) and (folder / name).is_file()]
    with zipfile.ZipFile(target, "w", strict_timestamps=False) as archive:
        for name in parts:
            with (folder / name).open("rb") as part:
                if part.read(4) != b"PAR1":
                    cause = f"The folder holds {name!r}, which is not Parquet."
                    raise InputError(field, f"{cause} Give one file, or a folder of Parquet parts.")
            archive.write(folder / name, name)
    target.seek(0)
