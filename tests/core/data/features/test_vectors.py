"""Columns of lists of numbers, in a table that came from Python."""

import numpy as np
import pyarrow as pa
import pytest

from gcensor_core.base.errors import InputError
from gcensor_core.data.features.encoding import encode_table, fit_table


def encoded(lists, rows):
    table = pa.table({"taste": pa.array(lists, pa.list_(pa.float32()))})
    return encode_table(fit_table(table, np.array(rows)), table).toarray()


@pytest.mark.parametrize("rows", [[0, 1], [0, 2, 3]])
def test_an_empty_list_has_no_values_and_does_not_set_the_width(rows):
    x = encoded([[], [], [1, 2, 3], [3, 2, 5]], rows)
    assert x.shape == (4, 3) and not x[:2].any() and x[2:].any()


@pytest.mark.parametrize("rows", [[0], [0, 1, 2]])
def test_lists_of_several_lengths_are_refused(rows):
    with pytest.raises(InputError, match="'taste' holds lists of"):
        encoded([[1, 2, 3], [1, 2], [1, 2, 3, 4]], rows)
