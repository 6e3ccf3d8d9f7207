"""Work on millions of objects that lets the process's other threads go on serving.

Python switches threads only between its own instructions, so one long call in C stops them all.
"""

import gc
import json
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

_USUAL = gc.get_threshold()
_YOUNG_ONLY = (10_000, 10, 2**31 - 1)
_ITEMS_AT_ONCE = 2_000
_FEW = 64
_DEPTH = 3

_lock = threading.Lock()
_at_work = 0
_encode = json.JSONEncoder(separators=(",", ":")).encode


@contextmanager
def no_full_collections() -> Iterator[None]:
    """One would walk every row in memory, for a second or more, and free none."""
    _count(1)
    try:
        yield
    finally:
        _count(-1)


def free_gradually(items: list[Any]) -> None:
    """Give it the last references to them."""
    while items:
        del items[-_ITEMS_AT_ONCE:]


def dump_json(data: Any) -> bytes:
    return b"".join(piece.encode() for piece in _pieces(data, 0))


def load_json(data: bytes) -> Any:
    return json.loads(data, object_hook=lambda each: each)  # threads can switch in the hook


def _count(step: int) -> None:
    global _at_work
    with _lock:
        _at_work += step
        gc.set_threshold(*(_YOUNG_ONLY if _at_work else _USUAL))


def _pieces(data: Any, depth: int) -> Iterator[str]:
    if isinstance(data, list | tuple) and len(data) > _FEW:
        for start in range(0, len(data), _ITEMS_AT_ONCE):
            yield ("," if start else "[") + _encode(data[start : start + _ITEMS_AT_ONCE])[1:-1]
        yield "]"
    elif not (data and depth < _DEPTH and isinstance(data, dict | list | tuple)):
        yield _encode(data)
    elif isinstance(data, dict):
        for place, (key, value) in enumerate(data.items()):
            yield ("," if place else "{") + _encode({key: 0})[1:-2]
            yield from _pieces(value, depth + 1)
        yield "}"
    else:
        for place, value in enumerate(data):
            yield "," if place else "["
            yield from _pieces(value, depth + 1)
        yield "]"
