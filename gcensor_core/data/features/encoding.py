"""Fitting each column's `Encoding`, and applying it."""

from collections.abc import Iterator, Sequence

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import scipy.sparse as sp

from gcensor_core.base.errors import InputError
from gcensor_core.data.features.cells import TEXT, flags, floats, is_list, whole, width_of
from gcensor_core.data.features.parsing import words
from gcensor_core.data.features.scaling import Scaling
from gcensor_core.data.features.schema import Encoding, Format, fold
from gcensor_core.data.lazy_rows import distinct

MOST_TOKENS = {"category": 128, "tags": 1024, "text": 512}
DAY = 86400.0
WEEK, YEAR = 7 * DAY, 365.2425 * DAY
BLOCK = 50_000  # rows at a time, which bounds the working memory
FIT_WORDS_ON = 100_000  # rows; more would not change which words are common

Entries = tuple[np.ndarray, np.ndarray, np.ndarray]  # rows, columns, values


def fit_table(
    table: pa.Table, rows: np.ndarray, most: int | None = None, spare: np.ndarray | None = None
) -> tuple[Encoding, ...]:
    """A column that does not vary in `rows` is fitted on the `spare` rows as well.

    `most` takes the place of MOST_TOKENS.
    """
    chosen = pa.array(np.sort(rows))
    wider = (
        chosen if spare is None or not len(spare) else pa.array(distinct(np.append(rows, spare)))
    )
    encodings = []
    for field, column in zip(table.schema, map(whole, table.columns), strict=True):
        fitted = chosen if wider is chosen or _varies(column.take(chosen)) else wider
        encodings.append(_fit(field.name, Format.of(field), column, fitted, most))
    return tuple(encodings)


def _varies(values: pa.Array) -> bool:
    values = values.flatten() if is_list(values.type) else values
    return len(pc.unique(values.drop_null())) > 1


def encode_table(encodings: Sequence[Encoding], table: pa.Table) -> sp.csr_array:
    columns = dict(zip(map(fold, table.column_names), table.columns, strict=True))
    try:
        pairs = [(encoding, columns[fold(encoding.column)]) for encoding in encodings]
    except KeyError as absent:
        cure = "Use the dataset that the model was trained on."
        raise InputError("graph", f"It has no column {absent}. {cure}") from None
    blocks = []
    for start in range(0, table.num_rows, BLOCK):
        entries, width = [], 0
        for encoding, column in pairs:
            for rows, places, values in _encode(encoding, whole(column[start : start + BLOCK])):
                entries.append((rows.astype(np.int32), places.astype(np.int32) + width, values))
            width += encoding.width
        rows, places, values = map(np.concatenate, zip(*entries, strict=True))
        shape = (min(BLOCK, table.num_rows - start), width)
        blocks.append(sp.csr_array((values.astype(np.float32), (rows, places)), shape))
    return sp.vstack(blocks, format="csr")


def matrix(name: str, values: pa.Array, width: int) -> np.ndarray:
    """[rows, width] from scalars or from lists of that length, with NaN for a null or empty one."""
    if not is_list(values.type):
        return floats(values)[:, None]
    lengths = values.value_lengths().fill_null(0).to_numpy()
    if len(odd := lengths[(lengths != width) & (lengths > 0)]):
        raise InputError(
            "graph",
            f"The column {name!r} holds lists of {width} numbers, and also of {odd[0]}. Make them "
            "equal, or leave the column out.",
        )
    filled = np.full((len(values), width), np.nan, np.float32)
    items = values.flatten().to_numpy(zero_copy_only=False)
    filled[lengths > 0] = items.reshape(np.count_nonzero(lengths), width)
    return filled


def _fit(name: str, form: Format, column: pa.Array, rows: pa.Array, most: int | None) -> Encoding:
    values = column.take(rows)
    base = Encoding(column=name, format=form, marks_missing=values.null_count > 0)
    if form.kind in MOST_TOKENS:
        return base.model_copy(update=_vocabulary(values, form, most or MOST_TOKENS[form.kind]))
    # A vector's length belongs to the column's type, which the training rows may not show.
    numbers = matrix(name, values, width_of(values) or width_of(column))
    periods: tuple[float, ...] = ()
    if form.kind == "date":
        periods = (YEAR, WEEK, DAY) if np.nansum(numbers % DAY) else (YEAR, WEEK)
    return base.model_copy(update={"scaling": Scaling.fit(numbers), "periods": periods})


def _vocabulary(values: pa.Array, form: Format, most: int) -> dict[str, tuple]:
    if form.kind == "text" and len(values) > FIT_WORDS_ON:
        values = values.take(np.linspace(0, len(values) - 1, FIT_WORDS_ON).astype(np.int64))
    rows, tokens = tokens_by_row(values, form)
    coded = tokens.dictionary_encode()
    known = coded.dictionary
    counts = np.bincount(_pairs(rows, coded.indices.to_numpy(), len(known))[1])
    ranked = pa.table({"count": counts, "token": known})
    ranked = ranked.sort_by([("count", "descending"), ("token", "ascending")])
    if form.kind == "text" and (counts > 1).any():  # a word seen once only names its row
        ranked = ranked[: int((counts > 1).sum())]
    kept = ranked[:most].sort_by("token")
    rarity = 1 + np.log((1 + len(values)) / (1 + kept["count"].to_numpy()))
    weights = tuple(rarity.tolist()) if form.kind == "text" else ()
    return {"tokens": tuple(kept["token"].to_pylist()), "weights": weights}


def _encode(encoding: Encoding, values: pa.Array) -> Iterator[Entries]:
    if encoding.tokens:
        rows, tokens = tokens_by_row(values, encoding.format)
        found = pc.index_in(tokens, pa.array(encoding.tokens, TEXT))
        known = found.drop_null().to_numpy()
        rows, places = _pairs(rows[flags(found.is_valid())], known, len(encoding.tokens))
        weights = np.ones(len(rows))
        if encoding.weights:
            weights = np.array(encoding.weights)[places]
            weights /= np.sqrt(np.bincount(rows, weights**2))[rows]
        yield rows, places, weights
    elif encoding.scaling.centres:
        numbers = matrix(encoding.column, values, len(encoding.scaling.centres))
        dense = encoding.scaling.apply(numbers)
        for period in encoding.periods:
            angle = 2 * np.pi * (numbers % period) / period
            dense = np.hstack([dense, np.nan_to_num(np.sin(angle)), np.nan_to_num(np.cos(angle))])
        rows, places = dense.nonzero()
        yield rows, places, dense[rows, places]
    if encoding.marks_missing:
        rows = np.flatnonzero(flags(values.is_null()))
        yield rows, np.full(len(rows), encoding.width - 1), np.ones(len(rows))


def tokens_by_row(values: pa.Array, form: Format) -> tuple[np.ndarray, pa.Array]:
    """Every token, with its row."""
    if form.kind == "category":
        return np.flatnonzero(flags(values.is_valid())), values.drop_null().cast(TEXT)
    lists = words(values) if form.kind == "text" else values
    tokens = lists.flatten().cast(TEXT)
    filled = flags(pc.not_equal(tokens, ""))
    return pc.list_parent_indices(lists).to_numpy()[filled], tokens.filter(filled)


def _pairs(rows: np.ndarray, places: np.ndarray, width: int) -> tuple[np.ndarray, np.ndarray]:
    """Each once, in order."""
    keys = np.sort(rows.astype(np.int64) * width + places)
    return np.divmod(keys[np.diff(keys, prepend=-1) != 0], max(width, 1))
