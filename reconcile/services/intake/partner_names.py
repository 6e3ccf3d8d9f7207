"""Whom a name might mean, when it is no partner's exactly. A likeness only prompts a question."""

from difflib import SequenceMatcher

from agreements.models import Partner
from reconcile.formats.vocabulary import sign, words

_ALIKE = 0.75
_SHORTEST_WORD = 3


def partners_like(name: str) -> list[Partner]:
    """The likeliest first."""
    scored = [(likeness(name, partner), partner) for partner in Partner.objects.all()]
    return [partner for score, partner in sorted(scored, key=lambda each: -each[0]) if score]


def likeness(name: str, partner: Partner) -> float:
    """Up to 1, and 0 if the name is nothing like the partner's name or code."""
    best = max(_likeness(name, known) for known in (partner.name, partner.code))
    return best if best >= _ALIKE else 0


def is_named_in(text: str, partner: Partner) -> bool:
    spaced = f" {words(text)} "
    names = " ".join(own_words(partner.name)), words(partner.code)
    return any(len(name) >= _SHORTEST_WORD and f" {name} " in spaced for name in names)


def own_words(name: str) -> list[str]:
    """Less those, such as "Pharma" and "Ltd", that many companies share."""
    return [word for word in words(name).split() if not sign("company").fullmatch(word)]


def _likeness(one: str, other: str) -> float:
    first, second = (own_words(name) or words(name).split() for name in (one, other))
    if not (first and second):
        return 0
    whole = SequenceMatcher(None, "".join(first), "".join(second)).ratio()
    leading = SequenceMatcher(None, first[0], second[0]).ratio()
    is_short_for = _are_initials(one, other) or _are_initials(other, one)
    begins_alike = leading >= _ALIKE and len(first[0]) >= _SHORTEST_WORD
    return max(whole, _ALIKE if is_short_for or begins_alike else 0)


def _are_initials(short: str, name: str) -> bool:
    """A letter more may stand for a legal form, as in APL for Alpha Pharma."""
    letters = "".join(words(short).split())
    initials = "".join(word[0] for word in words(name).split())
    return len(initials) > 1 and initials in (letters, letters[:-1])
