"""Reads pairs.txt as small sets of two documents."""

from dataclasses import dataclass, field
from pathlib import Path


@dataclass
class Pair:
    stems: list[str]
    source: str = ""
    target: str = ""
    drifts: list[tuple[str, str]] = field(default_factory=list)  # a passage, and the same drifted

    def open_flags(self, labels, passage="", drifted=""):
        texts = self.source, self.target.replace(passage, drifted)
        for stem, text in zip(self.stems, texts, strict=True):
            (labels.folder / f"{stem}.txt").write_text(text, "utf-8")
        flags = labels.check().result.flags
        return [
            each for each in flags if each.triage != "likely_deliberate" and each.type != "heading"
        ]


def pairs():
    found, passage = [], ""
    for line in Path(__file__).with_suffix(".txt").read_text("utf-8").splitlines():
        text = line[2:]
        match line[:1]:
            case "=":
                found.append(Pair(text.split()))
            case "@":
                ours, theirs = text.split(" | ")
                found[-1].source += f"\n{ours}\n\n"
                found[-1].target += f"\n{theirs}\n\n"
            case "<":
                found[-1].source += f"{text}\n"
            case ">":
                passage = text
                found[-1].target += f"{text}\n"
            case "!":
                old, new = (each.strip() for each in text.split("=>"))
                assert old in passage
                found[-1].drifts.append((passage, " ".join(passage.replace(old, new, 1).split())))
    return found
