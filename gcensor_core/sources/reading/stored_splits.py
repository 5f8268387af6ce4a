"""Which of a file's splits the graph keeps, each with all three parts."""

from collections.abc import Sequence

import numpy as np

from gcensor_core.base.errors import InputError
from gcensor_core.data.parts import PARTS
from gcensor_core.data.stated_splits import completed
from gcensor_core.sources.reading.input_file import InputFile, counted


def kept_splits(
    file: InputFile, stated: np.ndarray | None, y: np.ndarray, ids: Sequence[str] | None
) -> np.ndarray | None:
    """All of them, unless `stored_split` names one."""
    splits = np.empty((0, len(y))) if stated is None else np.atleast_2d(stated)
    wanted = file.options.stored_split
    if wanted is not None and wanted > len(splits):
        stored = counted(len(splits), "split")
        raise InputError("stored_split", f"{file.name} has {stored}. Count from 1.")
    if not len(splits):
        return None
    if wanted is not None:
        splits = splits[wanted - 1 : wanted]
    if len(splits) > 1:
        file.warn(
            f"Of {len(splits)} stored splits the first is the default. In a spec, the split kind "
            f"'given' with a seed from 0 to {len(splits) - 1} picks one."
        )
    whole = completed(splits, y, ids)
    for index, part in enumerate(PARTS):
        if added := int(((whole[0] == index) & (splits[0] != index)).sum()):
            file.warn(
                f"The split has no labelled {part} node, so {counted(added, 'node')} from outside "
                "its held-out parts became that part."
            )
    return whole
