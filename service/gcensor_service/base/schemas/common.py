"""What the other topics share."""

from pydantic import JsonValue

from gcensor_core.answers.results import Answer

Params = dict[str, JsonValue]


class Page(Answer):
    next_offset: int | None = None
    """The `offset` of the next page; null on the last."""
