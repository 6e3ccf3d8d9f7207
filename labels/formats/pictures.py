"""A scan or photo, read by OCR. Its models come with the rapidocr package."""

import io
import re
import threading
import warnings
from dataclasses import dataclass
from functools import cache
from typing import Any

import numpy as np
from PIL import Image, ImageOps, ImageSequence

from cxr_site.files.documents.pdf_pages import Piece
from cxr_site.files.documents.symbols import UNKNOWN
from labels.formats.blocks import Block, Content
from labels.formats.layout import blocks_of
from labels.formats.limits import MAX_PIXELS, check_scanned_pages, refusal
from labels.formats.pieces import Item

OCR_NOTE = "It was read by OCR, which can misread a character or miss faint print."

_SURE = 0.9
_LONGEST_SIDE = 2_000
_WIDTH = 600  # what a picture's width counts as, since it has none in points
_ENGINE = threading.Lock()


@dataclass(frozen=True, slots=True)
class _Reading:
    text: str
    score: float
    corners: Any  # clockwise from the top left


def read_picture(data: bytes, name: str) -> Content:
    too_large = f"has more than the limit of {MAX_PIXELS:,} pixels"
    pictures = []
    try:
        with warnings.catch_warnings(action="ignore", category=Image.DecompressionBombWarning):
            image = Image.open(io.BytesIO(data))
        # A phone's JPEG may hold a second, smaller copy of itself.
        count = getattr(image, "n_frames", 1) if image.format == "TIFF" else 1
        check_scanned_pages(count, name)
        for _, frame in zip(range(count), ImageSequence.Iterator(image), strict=False):
            if frame.width * frame.height > MAX_PIXELS:
                raise refusal(name, too_large)
            pictures.append(_on_white(frame))
    except Image.DecompressionBombError:
        raise refusal(name, too_large) from None
    except (OSError, ValueError, SyntaxError, EOFError):
        raise refusal(name, "is a damaged or cut-off picture: export or copy it again") from None
    pages = [read_scan(each, f"page {number}", _WIDTH) for number, each in enumerate(pictures, 1)]
    return Content(blocks_of(pages, _WIDTH), [OCR_NOTE])


def read_scan(picture: Image.Image, place: str, width: float) -> list[Item]:
    # JPEG leaves a haze between words, which OCR then runs together.
    readings, pixels = _upright(picture.convert("RGB").point(lambda level: level * 1.25 - 32))
    if not readings:
        return [Block("", place, unread="OCR found no text in this picture")]
    items: list[Item] = []
    for panel in _panels(_pieces(readings, place, width / pixels)):
        items += [*panel, Block("", place)]
    doubtful = (reading.text for reading in readings if reading.score < _SURE)
    return items + [Block("", place, unread=f"OCR is unsure of “{text}”") for text in doubtful]


def _on_white(frame: Image.Image) -> Image.Image:
    picture = ImageOps.exif_transpose(frame)
    if picture.mode.startswith("I"):  # 16 bits of grey
        picture = Image.fromarray((np.asarray(picture) >> 8).astype(np.uint8))
    picture = picture.convert("RGBA" if picture.has_transparency_data else "RGB")
    picture.thumbnail((_LONGEST_SIDE, _LONGEST_SIDE))
    white = Image.new("RGBA", picture.size, "white")
    return Image.alpha_composite(white, picture.convert("RGBA"))


@cache
def _engine() -> Any:
    from rapidocr import RapidOCR

    # With no least score, a line that it cannot read is reported and not dropped.
    settings = {"log_level": "critical", "use_cls": False, "text_score": 0.0}
    params = {f"Global.{key}": value for key, value in settings.items()}
    return RapidOCR(params={**params, "Det.unclip_ratio": 2.0})  # tighter boxes lose spaces


def _upright(picture: Image.Image) -> tuple[list[_Reading], int]:
    """What the picture says when it is turned the way that reads best, and its width then."""
    tried = []
    for angle in (0, 270, 90, 180):
        turned = picture.rotate(angle, expand=True)
        with _ENGINE:
            found = _engine()(turned)
        lines = zip(found.txts, found.scores, found.boxes, strict=True) if found.txts else ()
        readings = [_Reading(_tidied(text), score, box) for text, score, box in lines]
        good = sum(len(r.text) for r in readings if r.score >= _SURE and _is_flat(r))
        tried.append((good, readings, turned.width))
        if good > 0.8 * sum(len(reading.text) for reading in readings) or not found.txts:
            break
    return max(tried, key=lambda each: each[0])[1:]


def _tidied(text: str) -> str:
    """In most types l and I look alike, and a capital does not stand within a word."""
    return re.sub(r"(?<=[a-zäöü]{2})I(?=[a-zäöü])", "l", text.strip()) or UNKNOWN


def _is_flat(reading: _Reading) -> bool:
    width, height = np.ptp(reading.corners, axis=0)
    return bool(width > height)


def _pieces(readings: list[_Reading], place: str, scale: float) -> list[Piece]:
    """With the tilt of a photo taken out."""
    x, y = max((r.corners[1] - r.corners[0] for r in readings), key=lambda along: along[0])
    level = np.array([[x, -y], [y, x]]) / (np.hypot(x, y) or 1) * scale
    boxes = [reading.corners @ level for reading in readings]
    heights = [float(np.ptp(box[:, 1])) or 1 for box in boxes]
    usual = float(np.median(heights))
    return [
        Piece(
            reading.text,
            place,
            left=float(box[:, 0].min()),
            right=float(box[:, 0].max()),
            base=float(box[:, 1].mean()),
            # A box's height depends on its letters, and only a large difference means other type.
            size=0.7 * (usual if 0.7 < height / usual < 1.4 else height),
        )
        for reading, box, height in zip(readings, boxes, heights, strict=True)
    ]


def _panels(pieces: list[Piece]) -> list[list[Piece]]:
    """Lines that stand under or close beside each other, so that a carton's sides stay apart."""
    panels: list[list[Piece]] = []
    for piece in sorted(pieces, key=lambda each: each.base):
        for panel in reversed(panels):
            last = panel[-1]
            step = piece.base - last.base
            gap = max(piece.left - last.right, last.left - piece.right)
            if step < last.size / 2 and gap < 1.5 * last.size:
                left, right = sorted((last, piece), key=lambda each: each.left)
                text = f"{left.text} {right.text}"
                panel[-1] = Piece(text, last.place, left.left, right.right, last.base, last.size)
                break
            if gap < 0 and step < 3 * last.size:
                panel.append(piece)
                break
        else:
            panels.append([piece])
    return panels
