"""Pictures in a document."""


def may_hold_text(width: float, height: float) -> bool:
    """Whether a picture of this size, in points, is more than a logo or a pictogram."""
    return width >= 140 and height >= 20 and width * height >= 5_000
