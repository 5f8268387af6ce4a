"""Tables of names that other packages can add to, through entry points."""

from collections.abc import Callable, Iterator, Mapping
from functools import cached_property
from importlib.metadata import EntryPoint, entry_points
from typing import Any, TypeVar

from gcensor_core.base.errors import InputError, suggest

Entry = TypeVar("Entry")


class PluginTable(Mapping[str, Entry]):
    """A plugin is imported when it is first named, so a broken one harms only its own specs."""

    def __init__(
        self, kind: str, built_in: Mapping[str, Entry], base: Callable[[], type[Any]]
    ) -> None:
        """The entry points are in the group `gcensor.<kind>s`, and are subclasses of `base()`."""
        self.built_in, self._kind, self._base = built_in, kind, base

    def __getitem__(self, name: str) -> Entry:
        if name in self.built_in:
            return self.built_in[name]
        point = self._points[name]
        about = f"The plugin {name!r}, which is {point.value},"
        try:
            found = point.load()
        except Exception as error:
            fault = f"{type(error).__name__}: {error}"
            raise InputError("name", f"{about} does not load. Repair it: {fault}") from error
        if not (isinstance(found, type) and issubclass(found, self._base())):
            raise InputError("name", f"{about} must be a subclass of {self._base().__name__}.")
        return point.load()

    def __contains__(self, name: object) -> bool:
        return name in self.built_in or name in self._points

    def __iter__(self) -> Iterator[str]:
        return iter({**self.built_in, **self._points})

    def __len__(self) -> int:
        return len({*self.built_in, *self._points})

    def require(self, name: object) -> Entry:
        if not isinstance(name, str) or name not in self:
            raise InputError(
                "name",
                f"There is no {self._kind} {name!r}. {suggest(name, self)} "
                "A plugin must be installed beside the API and on every Ray node.",
            )
        return self[name]

    @cached_property
    def _points(self) -> dict[str, EntryPoint]:
        return {point.name: point for point in entry_points(group=f"gcensor.{self._kind}s")}
