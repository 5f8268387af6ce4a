"""A table to upload, as an open file."""

import io
from os import PathLike
from pathlib import Path
from typing import IO, TYPE_CHECKING, TypeAlias

from gcensor_core.base.errors import InputError
from gcensor_core.sources.folders import zip_folder

if TYPE_CHECKING:
    import pandas as pd

TableInput: TypeAlias = "str | Path | pd.DataFrame"


def open_table(role: str, source: TableInput) -> IO[bytes]:
    """A DataFrame goes as Parquet, which keeps its types and ids such as 007."""
    if isinstance(source, str | PathLike):
        if not Path(source).is_dir():
            return Path(source).open("rb")
        parts = io.BytesIO()
        zip_folder(role, Path(source), parts)
        parts.name = Path(source).resolve().name
        return parts
    import pandas as pd

    if role == "graph" or not isinstance(source, pd.DataFrame):
        raise InputError(role, "Give a file's path, or for nodes and edges a pandas DataFrame.")
    # An index of unnamed numbers only counts rows, however they were filtered or sorted since.
    counts_rows = source.index.name is None and pd.api.types.is_integer_dtype(source.index)
    frame = source.rename(columns=str)
    if not counts_rows:
        frame = frame.reset_index(drop=set(frame.index.names) <= set(frame.columns))
    if not frame.columns.is_unique:
        twice = frame.columns[frame.columns.duplicated()][0]
        raise InputError(role, f"Two columns are called {twice!r}. Rename one.")
    for name, column in frame.items():
        if pd.api.types.infer_dtype(column) in ("mixed", "mixed-integer") and any(
            isinstance(value, str) for value in column
        ):  # a column of Parquet has one type
            frame[name] = column.map(str, na_action="ignore")
    file = io.BytesIO()
    try:
        # A plain range of row numbers is only noted, and serves as ids if no column can.
        frame.to_parquet(file, index=None if isinstance(frame.index, pd.RangeIndex) else False)
    except (ValueError, TypeError, NotImplementedError, OverflowError) as error:
        raise InputError(role, f"{error}. Convert that column to numbers or text.") from None
    file.name = f"the DataFrame of {role}"  # for the service's messages
    return file
