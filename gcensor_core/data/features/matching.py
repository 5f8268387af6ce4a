"""A newer table's columns, matched by name with those that a model was trained on."""

from collections.abc import Sequence
from typing import Literal

import pyarrow as pa

from gcensor_core.answers.profile import Kind
from gcensor_core.base.errors import InputError
from gcensor_core.data.features.cells import TEXT, per_value, quoted, whole
from gcensor_core.data.features.converting import converted
from gcensor_core.data.features.schema import Encoding, Format, fold, unused_columns

Item = Literal["node", "edge"]
MOST_NAMED = 8
_TYPES: dict[Kind, pa.DataType] = {
    "number": pa.float64(),
    "boolean": pa.bool_(),
    "category": TEXT,
    "date": pa.timestamp("us"),
    "text": TEXT,
    "vector": pa.list_(pa.float32()),
    "tags": pa.list_(TEXT),
}


def named(names: Sequence[str]) -> str:
    """A few names, for a message."""
    more = f" and {len(names) - MOST_NAMED:,} more" if len(names) > MOST_NAMED else ""
    return ", ".join(map(quoted, names[:MOST_NAMED])) + more


def matched_table(
    encodings: Sequence[Encoding], table: pa.Table | None, item: Item, warnings: list[str]
) -> pa.Table:
    """The model's columns, in its order and spelling. It adds to `warnings` what it passes over."""
    table = pa.table({}) if table is None else table
    places = {fold(name): place for place, name in enumerate(table.column_names)}
    if absent := [e.column for e in encodings if fold(e.column) not in places]:
        raise InputError("graph", _lacking(absent, unused_columns(table), item))
    wanted = {fold(encoding.column) for encoding in encodings}
    if extra := [name for name in table.column_names if fold(name) not in wanted]:
        warnings.append(
            f"The model ignores {item} columns that it was not trained on: {named(extra)}. "
            "Train a new model to use them."
        )
    fields, columns = [], []
    for encoding in encodings:
        place = places[fold(encoding.column)]
        form, unit = Format.of(table.field(place)), encoding.format.unit
        columns.append(_matched(encoding, form, whole(table[place]), item))
        fields.append(
            pa.field(encoding.column, columns[-1].type, metadata=encoding.format.metadata())
        )
        if form.kind == "number" and form.unit != unit and (unit == "%" or (form.unit and unit)):
            now = f"in {form.unit}" if form.unit else "has no unit"
            warnings.append(
                f"The {item} column {quoted(encoding.column)} was in {unit} and is now {now}. "
                "Its numbers were not converted."
            )
    return pa.Table.from_arrays(columns, schema=pa.schema(fields, table.schema.metadata))


def _lacking(absent: list[str], unused: Sequence[str], item: Item) -> str:
    noun, it = ("column", "it") if len(absent) == 1 else ("columns", "them")
    cause = f"It lacks the {item} {noun} {named(absent)}, which the model reads."
    if passed := [name for name in absent if fold(name) in set(map(fold, unused))]:
        return (
            f"{cause} The file has {named(passed)}, but not as a feature, and the dataset's "
            "profile says why. Read it with the options of the older data, name it under its kind, "
            "as in category_columns, or train a new model."
        )
    return f"{cause} Add {it} under the same name, or train a new model without {it}."


def _matched(encoding: Encoding, form: Format, values: pa.Array, item: Item) -> pa.Array:
    wanted, column = encoding.format.kind, f"The {item} column {quoted(encoding.column)}"
    if values.null_count == len(values):  # blanks are of any kind
        return pa.nulls(len(values), _TYPES[wanted])
    typed = values if form.kind == wanted else converted(values, form, encoding)
    if typed is None:
        raise InputError(
            "graph",
            f"{column} was of the kind {wanted} when the model was trained, and is now of the "
            f"kind {form.kind}. Correct its values, name it in {wanted.removesuffix('s')}_columns "
            "when you read the data, or train a new model.",
        )
    if wanted == "vector":
        then, lengths = len(encoding.scaling.centres), typed.value_lengths().drop_null().to_numpy()
        if len(odd := lengths[(lengths != then) & (lengths > 0)]):
            raise InputError(
                "graph",
                f"{column} had lists of {then} numbers when the model was trained, and now has "
                f"{odd[0]}. Compute it as before, or train a new model.",
            )
    return _respelt(typed, encoding.tokens) if wanted in ("category", "tags") else typed


def _respelt(values: pa.Array, tokens: Sequence[str]) -> pa.Array:
    """Reading a file folds categories and tags, but a table from Python has them as they came."""
    spelt = {fold(token): token for token in tokens} | {token: token for token in tokens}

    def known(text: pa.Array) -> pa.Array:
        return per_value(text.cast(TEXT), lambda cell: spelt.get(cell, spelt.get(fold(cell), cell)))

    if not pa.types.is_nested(values.type):
        return known(values)
    lists = values.cast(_TYPES["tags"]).take(pa.array(range(len(values))))  # with no offset
    return pa.ListArray.from_arrays(lists.offsets, known(lists.values), mask=lists.is_null())
