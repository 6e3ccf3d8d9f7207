"""What a cell says once its tick boxes and struck-through words are taken into account."""

import re

_TICKED, _UNTICKED = "☒☑⊠■", "☐□"
_BOX = re.compile(f"([{_TICKED}{_UNTICKED}])")
_TYPED_EMPTY = re.compile(r"\( +\)|\[ *\]")
_TYPED_TICK = re.compile(r"\( ?x ?\)|\[ ?x ?\]", re.I)


def ticked(text: str) -> str:
    """What "☐ Serious ☒ Non-serious" or "Yes (x) No ( )" says. Other text stays as it is."""
    if text.isascii() and "(" not in text and "[" not in text:
        return text
    boxed = text
    if _TYPED_EMPTY.search(text):
        boxed = _TYPED_TICK.sub("☒", _TYPED_EMPTY.sub("☐", text))
    pieces = _BOX.split(boxed)
    boxes, labels = pieces[1::2], [piece.strip(" \t\n/,;") for piece in pieces[::2]]
    # The boxes all stand before their labels, or all after them.
    labels = labels[:-1] if labels[0] else labels[1:]
    if not (boxes and all(labels)) or (pieces[0].strip() and pieces[-1].strip()):
        return text
    return "\n".join(label for box, label in zip(boxes, labels, strict=True) if box in _TICKED)


def has_an_empty_box(text: str) -> bool:
    """Beside words, which must then not be taken at face value."""
    return len(text) > 1 and any(box in text for box in _UNTICKED)


def as_corrected(kept: list[str], struck: list[str]) -> tuple[str, bool]:
    """A cell's text, and whether all of it is struck through.

    Beside other text, what is struck through was corrected. Alone, it marks the row.
    """
    text, old = "".join(kept).strip(), "".join(struck).strip()
    return text or old, bool(old and not text)
