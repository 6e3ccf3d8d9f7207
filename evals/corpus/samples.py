"""Packs with their keys."""

import json
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path

from cxr_site.files.decoding import decode, read_file
from cxr_site.files.problems import BadInputError, Problem, quoted
from cxr_site.text import digest
from evals.corpus.keys import Key, read_keys
from evals.storage import read_json, write_json
from reconcile.engine.records import Pack
from reconcile.formats.pack_reader import read_pack

KEYS_FILE = "keys.jsonl"


@dataclass(frozen=True)
class Sample:
    id: str
    text: str
    key: Key

    @cached_property
    def pack(self) -> Pack:
        return read_pack(self.text.encode(), self.id)


@dataclass(frozen=True, slots=True)
class Corpus:
    name: str
    samples: tuple[Sample, ...]

    @property
    def digest(self) -> str:
        return digest([(s.id, s.text, s.key.result.as_json()) for s in self.samples])

    def first(self, count: int) -> "Corpus":
        return replace(self, samples=self.samples[:count])

    @classmethod
    def from_folder(cls, folder: Path, keys_file: Path | None = None) -> "Corpus":
        """Every pack needs a key and every key a pack, or a denominator would quietly shrink."""
        keys_file = keys_file or folder / KEYS_FILE
        paths = sorted(path for path in folder.iterdir() if path.suffix.lower() == ".txt")
        if not paths:
            raise BadInputError([Problem(str(folder), "this folder holds no packs (*.txt)")])
        keys = read_keys(decode(read_file(keys_file), keys_file.name), keys_file.name)
        samples: dict[str, Sample] = {}
        problems: list[Problem] = []
        for path in paths:
            data = read_file(path)
            try:
                pack_id = read_pack(data, path.name).id
            except BadInputError as error:
                problems += error.problems
                continue
            if pack_id in samples:
                problems.append(Problem(path.name, f"another file is also {quoted(pack_id)}"))
            elif pack_id not in keys:
                problems.append(Problem(path.name, f"{quoted(pack_id)} has no key"))
            else:
                samples[pack_id] = Sample(pack_id, decode(data, path.name), keys[pack_id])
        problems = problems or [
            Problem(keys_file.name, f"{quoted(pack_id)} has a key but no pack")
            for pack_id in keys
            if pack_id not in samples
        ]
        if problems:
            raise BadInputError(problems)
        return cls(folder.resolve().name, tuple(samples.values()))

    def key_lines(self) -> str:
        return "".join(json.dumps({"pack": s.id} | s.key.as_json()) + "\n" for s in self.samples)

    def write_folder(self, folder: Path) -> None:
        folder.mkdir(parents=True, exist_ok=True)
        for sample in self.samples:
            (folder / f"{sample.id}.txt").write_bytes(sample.text.encode())
        (folder / KEYS_FILE).write_bytes(self.key_lines().encode())

    def save(self, path: Path) -> None:
        packs = [{"pack": s.id, "text": s.text} | s.key.as_json() for s in self.samples]
        write_json(path, {"name": self.name, "packs": packs})

    @classmethod
    def load(cls, path: Path) -> "Corpus":
        data = read_json(path)
        samples = (Sample(line["pack"], line["text"], Key.of(line)) for line in data["packs"])
        return cls(data["name"], tuple(samples))
