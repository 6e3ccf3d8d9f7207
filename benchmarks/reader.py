"""Measures the local note reader: a cold start, speed and memory."""

import resource
import subprocess
import sys
import time
from dataclasses import replace
from datetime import date
from pathlib import Path
from tempfile import TemporaryDirectory

from evals.banks import development_banks
from reconcile.engine.records import Note
from reconcile.formats.pack_reader import read_pack
from reconcile.formats.pack_writer import write_pack
from reconcile.readers import reader_named
from reconcile.readers.language import LANGUAGES

PACK = Path(__file__).parents[1] / "tests" / "data" / "packs" / "CXR-0001.txt"


def with_a_german_note(folder: Path) -> Path:
    """Such a pack needs both networks."""
    pack, path = read_pack(PACK.read_bytes(), PACK.name), folder / PACK.name
    note = Note(pack.as_at, "partner safety desk", "Unser Büro bleibt am Freitag geschlossen.")
    path.write_text(write_pack(replace(pack, notes=(*pack.notes, note))), encoding="utf-8")
    return path


def cold_start(name: str, pack: Path) -> None:
    command = [Path(sys.executable).with_name("cxr"), "reconcile", "--json", pack]
    seconds = []
    for _ in range(5):
        start = time.perf_counter()
        subprocess.run(command, check=True, capture_output=True)
        seconds.append(time.perf_counter() - start)
    memory = resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss / 1024
    print(f"One pack in {name}, cold: {sorted(seconds)[2]:.2f} s (median of 5), {memory:.0f} MB")


def throughput(language: str) -> None:
    # All are different, since the reader works out a repeated wording only once.
    templates = [one for bank in development_banks(language).values() for one in bank]
    specimens = [one.specimen() for one in templates[:: len(templates) // 1500]]
    notes = [Note(date.min, "", specimen.text) for specimen in specimens]
    reader = reader_named("local")
    reader.read(notes[:1], specimens[0].ids)
    wall, cpu = time.perf_counter(), time.process_time()
    reader.read(notes, specimens[0].ids)
    wall, cpu = time.perf_counter() - wall, time.process_time() - cpu
    memory = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1024
    print(
        f"{len(notes)} {LANGUAGES[language]} notes: {len(notes) / wall:.0f} a second, "
        f"{len(notes) / cpu:.0f} per second of CPU, {memory:.0f} MB"
    )


if __name__ == "__main__":
    with TemporaryDirectory() as folder:
        cold_start("English", PACK)
        cold_start("English and German", with_a_german_note(Path(folder)))
    for language in LANGUAGES:
        throughput(language)
