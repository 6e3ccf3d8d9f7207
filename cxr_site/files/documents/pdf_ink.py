"""Draws a PDF's page, to tell whether a letter leaves any mark on it."""

from typing import Any

_MOST_PIXELS = 3_000  # along a page
_LEAST_CONTRAST = 16  # of 255
_HEIGHTS = (0.3, 0.45, 0.15, 0.6, 0.02)  # in ems above the line: every letter crosses one


class Ink:
    def __init__(self, source: Any) -> None:
        self._source = source
        self._scale = min(2, _MOST_PIXELS / max(*source.get_size(), 1))
        self._drawn: dict[int, tuple[bytes, int, int]] = {}

    def shows(self, left: float, right: float, base: float, size: float, turn: int) -> bool:
        """Positions are in points, with the page turned so that the letter is upright."""
        pixels, width, stride = self._drawn.get(turn) or self._draw(turn)
        start = max(0, round(left * self._scale))
        end = min(width, max(round(right * self._scale), round(left * self._scale) + 3))
        for height in _HEIGHTS:
            row = int((base - height * size) * self._scale) * stride
            across = pixels[row + start : row + end] if row >= 0 and end > start else b""
            if across and max(across) - min(across) >= _LEAST_CONTRAST:
                return True
        return False

    def _draw(self, turn: int) -> tuple[bytes, int, int]:
        rotation = (90 * turn - self._source.get_rotation()) % 360
        bitmap = self._source.render(scale=self._scale, rotation=rotation, grayscale=True)
        self._drawn[turn] = bytes(bitmap.buffer), bitmap.width, bitmap.stride
        bitmap.close()
        return self._drawn[turn]
