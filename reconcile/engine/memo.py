"""Remembering an object's own answers."""

import weakref
from collections.abc import Callable
from functools import lru_cache, partial
from typing import Any, TypeVar

T = TypeVar("T")


def memo(method: Callable[..., T], most: int | None = None) -> Callable[..., T]:
    """Kept on its object, `cache(self.method)` is a cycle, and a whole pack outlives its use."""
    bound: Any = method
    return lru_cache(most)(partial(bound.__func__, weakref.proxy(bound.__self__)))
