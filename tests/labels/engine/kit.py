"""The invented set ostrivel, to edit and check a few documents at a time."""

from importlib.resources import files

from labels.engine.results import Triage
from labels.formats.folders import read_folder
from labels.pipeline import check_set

SET = files("evals.drift") / "sets" / "development" / "ostrivel"
SOURCES = {"us-pi": "ccds", "smpc-en": "ccds"}


class Labels:
    def __init__(self, folder):
        self.folder = folder

    def take(self, *stems):
        for name in (*(f"{stem}.txt" for stem in stems), "deviations.csv"):
            (self.folder / name).write_bytes((SET / name).read_bytes())
        return self

    def pair(self, stem):
        return self.take(SOURCES.get(stem, "smpc-en"), stem)

    def edit(self, stem, old, new):
        path = self.folder / f"{stem}.txt"
        text = path.read_text("utf-8")
        assert old in text
        path.write_text(text.replace(old, new, 1), "utf-8")
        return self

    def log(self, document, section, description, approved="2026-01-05"):
        with (self.folder / "deviations.csv").open("a", encoding="utf-8") as file:
            file.write(f'DEV-9,{document},{section},"{description}",{approved}\n')
        return self

    def document(self, stem):
        return next(each for each in read_folder(self.folder).documents if each.stem == stem)

    def check(self, **options):
        return check_set(read_folder(self.folder), **options)

    def flags(self, triage=Triage.LIKELY_ERROR, **options):
        return [flag for flag in self.check(**options).result.flags if flag.standing == triage]
