"""The reading options that a dataset's next version keeps from the last one."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import Any

from gcensor_core.answers.profile import Profile
from gcensor_core.base.errors import InputError
from gcensor_core.data.features.cells import quoted
from gcensor_core.data.graph import Graph
from gcensor_core.sources.options import ReadOptions
from gcensor_service.storage.database import DatasetRecord

Options = dict[str, Any]
IGNORED = "ignored on request"  # the reason that a profile gives for a column of ignore_columns


@dataclass(frozen=True)
class Reading:
    """The options of one upload: those that it states, over those of the last version."""

    stated: Mapping[str, Any]  # None clears an option
    earlier: Options
    last: str = ""  # `name/version`

    @classmethod
    def after(cls, last: DatasetRecord | None, stated: ReadOptions) -> "Reading":
        given = stated.model_dump(exclude_unset=True)
        return cls(given, options_of(last), str(last)) if last else cls(given, {})

    @property
    def options(self) -> Options:
        merged = {**self.earlier, **self.stated}
        return {name: value for name, value in merged.items() if value is not None}

    @property
    def kept(self) -> list[str]:
        return [name for name in self.earlier if name not in self.stated]

    def read(self, reader: Callable[[Options], tuple[Graph, Profile]]) -> tuple[Graph, Profile]:
        """A list of columns may name ones that the last version listed and these files lack.

        So may a kept `label_column`, as next week's nodes often have no labels yet. They stay in
        `options`, so that a column which returns a version later is read as it was before.
        """
        options, warnings = self.options, list[str]()
        while True:
            try:
                graph, profile = reader(options)
                profile.warnings.extend(warnings)
                return graph, profile
            except InputError as error:
                if self._lacks_labels(error, options):
                    warnings.append(
                        f"These files lack the label column {quoted(options['label_column'])}, so "
                        "no node has a label. If it was renamed, upload them again with its new "
                        "name as label_column."
                    )
                    options = options | {"label_column": "none"}
                    continue
                if (column := self._lacking(error, options)) is None:
                    raise self._explained(error) from None
                others = [name for name in _listed(options[error.field]) if name != column]
                options = options | {error.field: ",".join(others)}
                warnings.append(
                    f"{error.field} names {quoted(column)}, which these files lack. If that column "
                    "was renamed, upload them again with its new name."
                )

    def _lacks_labels(self, error: InputError, options: Options) -> bool:
        if error.field != "label_column" or error.field not in self.kept:
            return False
        return f"has no column {quoted(options[error.field])}." in error.message

    def _lacking(self, error: InputError, options: Options) -> str | None:
        """The column that the error misses, if the last version listed it too."""
        if not error.field.endswith("_columns"):
            return None
        earlier = _listed(self.earlier.get(error.field))
        for name in _listed(options.get(error.field)):
            spellings = {name, name.partition(".")[2]}  # as in edges.amount
            missed = any(f"has no column {quoted(text)}." in error.message for text in spellings)
            if missed and name in earlier:
                return name
        return None

    def _explained(self, error: InputError) -> InputError:
        if error.field in self.kept:
            note = f" This option was kept from {self.last}. State it anew, or send it empty."
        elif self.kept:
            note = f" Options kept from {self.last}: {', '.join(self.kept)}."
        else:
            return error
        return type(error)(error.field, error.message + note)


def options_of(record: DatasetRecord) -> Options:
    """With the label and the ignored columns by name, since columns may change places.

    Of a version whose options were not recorded, these two are all that its profile tells.
    """
    profile, options = Profile.model_validate(record.profile), dict(record.options or {})
    unrecorded = record.options is None
    stated = _listed(options.get("ignore_columns"))
    if unrecorded or any(map(_is_position, stated)):
        # The reader overlooks punctuation in a name, and a comma would end it.
        ignored = [
            out.column.replace(",", " ") for out in profile.left_out if out.reason == IGNORED
        ]
        named = [name for name in stated if not _is_position(name)]
        options["ignore_columns"] = ",".join(dict.fromkeys(named + ignored))
    if not profile.node_types and (unrecorded or _is_position(options.get("label_column", ""))):
        options["label_column"] = profile.columns.label
    return {name: value for name, value in options.items() if value not in (None, "")}


def _is_position(column: str) -> bool:
    return column.rpartition(".")[2].isdecimal()


def _listed(columns: str | None) -> list[str]:
    return [name.strip() for name in (columns or "").split(",") if name.strip()]
