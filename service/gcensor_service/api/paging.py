"""The query parameters of every list."""

from typing import Annotated

from fastapi import Depends, Query

from gcensor_service.base.paging import DEFAULT_LIMIT, MAX_LIMIT, MAX_OFFSET, Window

Offset = Annotated[int, Query(ge=0, le=MAX_OFFSET, description="The last page's `next_offset`.")]
Limit = Annotated[int, Query(ge=1, le=MAX_LIMIT, description="The most items on a page.")]


async def _window(offset: Offset = 0, limit: Limit = DEFAULT_LIMIT) -> Window:
    return Window(offset, limit)


Paged = Annotated[Window, Depends(_window)]
