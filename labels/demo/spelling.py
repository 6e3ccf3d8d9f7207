"""Aligns by spelling in place of the model, so that the demo needs no download.

It serves only for English labels that are worded much alike.
"""

import re
import zlib
from collections.abc import Sequence

import numpy as np

from labels.engine.vectors import WIDTH

_STEM = 5  # letters


def encode(texts: Sequence[str]) -> list[bytes]:
    vectors = np.zeros((len(texts), WIDTH), np.int8)
    vectors[:, 0] = 1  # so that none has no length
    for vector, text in zip(vectors, texts, strict=True):
        for stem in {word[:_STEM] for word in re.findall(r"[^\W\d]+", text.casefold())}:
            vector[zlib.crc32(stem.encode()) % WIDTH] = 4 * len(stem)
    return [vector.tobytes() for vector in vectors]
