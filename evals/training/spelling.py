"""Fits the model that tells a note's language."""

from collections.abc import Mapping, Sequence
from itertools import accumulate, chain
from pathlib import Path
from random import Random

import numpy as np
import torch
from torch.nn import functional

from evals.banks import Template
from reconcile.readers.language import UNTESTED
from reconcile.readers.slots import mask
from reconcile.readers.spelling import BUCKETS, CLASSES, features

_STEPS, _BATCH = 1500, 192
_LEARNING_RATE, _DECAY = 0.1, 0.01
_SHARE_CUT_SHORT = 0.4
_SHARE_INVENTED = 0.3
_WEIGHT_OF_ODD_NOTES = 5
_VOWELS, _CONSONANTS = "aeiouy", "bcdfghjklmnpqrstvwxz"


def fit_spelling(
    templates: Sequence[Template],
    unlabelled: Mapping[str, Sequence[str]],
    path: Path,
    random: Random,
) -> None:
    """Every class is shown equally often, however many notes it has."""
    others = [
        Template("", "", text, (), language if language in CLASSES else UNTESTED)
        for language, texts in unlabelled.items()
        for text in texts
    ]
    wordings: dict[str, list[str]] = {name: [] for name in CLASSES}
    for template in (*templates, *others):
        note = template.specimen()
        # Unlabelled notes in its own languages are the few that look foreign, so they count more.
        times = _WEIGHT_OF_ODD_NOTES if not template.kind and template.language != UNTESTED else 1
        wordings[template.language] += [mask(note.text, note.ids).wording] * times
    latin = [wording for group in wordings.values() for wording in group if wording.isascii()]
    invented = random.choices(latin, k=int(_SHARE_INVENTED * len(wordings[UNTESTED])))
    wordings[UNTESTED] += [_in_an_invented_language(wording, random) for wording in invented]
    weights = torch.zeros(BUCKETS, len(CLASSES), requires_grad=True)
    optimiser = torch.optim.AdamW([weights], _LEARNING_RATE, eps=1e-4, weight_decay=_DECAY)
    rate = torch.optim.lr_scheduler.LinearLR(optimiser, 1.0, 0.0, _STEPS)
    classes = torch.arange(_BATCH) % len(CLASSES)
    for _ in range(_STEPS):
        bags = [_shown(random.choice(wordings[CLASSES[one]]), random) for one in classes]
        sums = functional.embedding_bag(
            torch.tensor([feature for bag in bags for feature in bag]),
            weights,
            torch.tensor([0, *accumulate(map(len, bags[:-1]))]),
            mode="sum",
        )
        sizes = torch.tensor([len(bag) or 1 for bag in bags]).sqrt()
        optimiser.zero_grad()
        functional.cross_entropy(sums / sizes[:, None], classes).backward()
        optimiser.step()
        rate.step()
    np.save(path, weights.detach().half().numpy())


def _in_an_invented_language(wording: str, random: Random) -> str:
    """Its letters exchanged, to teach that any strange spelling is an untested language."""
    shuffled = (random.sample(letters, len(letters)) for letters in (_VOWELS, _CONSONANTS))
    return wording.translate(str.maketrans(_VOWELS + _CONSONANTS, "".join(chain(*shuffled))))


def _shown(wording: str, random: Random) -> list[int]:
    """Often only a few of its words, as in a terse note."""
    if random.random() < _SHARE_CUT_SHORT and (words := wording.split()):
        start = random.randrange(len(words))
        wording = " ".join(words[start : start + random.randint(1, 4)])
    return features(wording)
