"""Turns texts into vectors, and keeps each so that no text is encoded twice."""

import os
import sqlite3
from collections import defaultdict
from collections.abc import Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing, suppress
from functools import cache

import numpy as np

from labels.engine.vectors import digest
from labels.model import files

_MOST_TOKENS = 256
_TOKENS_IN_A_BATCH = 256
_MOST_THREADS = 4
_KEYS_IN_A_QUERY = 500


def encode(texts: Sequence[str]) -> list[bytes]:
    keys = [digest(text) for text in texts]
    known = _cached(keys)
    if new := {key: text for key, text in zip(keys, texts, strict=True) if key not in known}:
        made = dict(zip(new, _model().encode(list(new.values())), strict=True))
        with suppress(sqlite3.Error), closing(_cache()) as database, database:
            database.executemany("INSERT OR IGNORE INTO vectors VALUES (?, ?)", made.items())
        known |= made
    return [known[key] for key in keys]


def _cached(keys: Sequence[str]) -> dict[str, bytes]:
    """A cache that cannot be used costs only time."""
    known: dict[str, bytes] = {}
    with suppress(sqlite3.Error), closing(_cache()) as database:
        for start in range(0, len(keys), _KEYS_IN_A_QUERY):
            some = keys[start : start + _KEYS_IN_A_QUERY]
            marks = ",".join("?" * len(some))
            known.update(database.execute(f"SELECT * FROM vectors WHERE key IN ({marks})", some))
    return known


def _cache() -> sqlite3.Connection:
    database = sqlite3.connect(files.cache_folder() / f"{files.NAME}.sqlite3", timeout=10)
    database.execute("CREATE TABLE IF NOT EXISTS vectors (key TEXT PRIMARY KEY, vector BLOB)")
    return database


class _Model:
    def __init__(self) -> None:
        import onnxruntime
        from tokenizers import Tokenizer

        folder = files.converted_model()
        options = onnxruntime.SessionOptions()
        # Whole batches run side by side, which is faster than sharing out each small product.
        options.intra_op_num_threads = 1
        try:
            self._session = onnxruntime.InferenceSession(folder / files.ENCODER, options)
            self._vocabulary = np.load(folder / files.VOCABULARY, mmap_mode="r")
            self._tokenizer = Tokenizer.from_file(str(folder / files.TOKENIZER))
        except Exception as error:  # Two of these libraries raise nothing narrower.
            raise files.ModelError(
                f"The label model in {folder} is damaged. Delete that folder, and it is made again."
            ) from error
        self._tokenizer.no_padding()
        self._tokenizer.enable_truncation(_MOST_TOKENS)

    def encode(self, texts: Sequence[str]) -> list[bytes]:
        tokens = [self._tokenizer.encode(text).ids for text in texts]
        batches = list(_batches(tokens))
        vectors: dict[int, bytes] = {}
        with ThreadPoolExecutor(min(os.cpu_count() or 1, _MOST_THREADS)) as pool:
            made = pool.map(lambda batch: self._run([tokens[at] for at in batch]), batches)
            for batch, each in zip(batches, made, strict=True):
                vectors.update(zip(batch, each, strict=True))
        return [vectors[at] for at in range(len(texts))]

    def _run(self, tokens: list[list[int]]) -> list[bytes]:
        ids = np.array(tokens)
        positions = np.tile(np.arange(ids.shape[1], dtype=np.int64), (len(ids), 1))
        words = self._vocabulary[ids].astype(np.float32)
        means = self._session.run(None, {"words": words, "positions": positions})[0].mean(axis=1)
        scaled = 127 * means / np.abs(means).max(axis=1, keepdims=True)
        return [row.tobytes() for row in np.round(scaled).astype(np.int8)]


def _batches(tokens: Sequence[Sequence[int]]) -> Iterator[list[int]]:
    """Texts of one length, so that none is padded."""
    by_length = defaultdict(list)
    for at, ids in enumerate(tokens):
        by_length[len(ids)].append(at)
    for length, alike in by_length.items():
        size = max(1, _TOKENS_IN_A_BATCH // length)
        yield from (alike[start : start + size] for start in range(0, len(alike), size))


@cache
def _model() -> _Model:
    return _Model()
