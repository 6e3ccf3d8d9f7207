"""Aligns two documents by meaning: for each statement, those of the other that say it."""

import math
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from labels.engine.language import Term
from labels.engine.quantities import Quantity
from labels.engine.statements import Statement, Topic
from labels.engine.vectors import Matrix, Vectors
from labels.engine.wording import NAMED, PLAIN, akin, are_cognates, sound

_WORTH = {"plain": 0.7, "word": 1.0} | dict.fromkeys((*NAMED, "precaution"), 1.6)
_WORTH_OF_OTHERS = 0.8
_FROM_CONTEXT = 0.8
_RIVALRY, _MOST_RIVALRY = 0.3, 0.06
_CANDIDATES = 6
_MOST_IN_A_COVER = 5
_REPEATS = (Topic.HIGHLIGHTS, Topic.ADVICE)
_ADVICE = {Topic.DOSING, Topic.WARNINGS, Topic.INTERACTIONS, Topic.PREGNANCY, Topic.ADVICE}


@dataclass(frozen=True, slots=True)
class Cover:
    statements: tuple[Statement, ...]  # the best first
    share: float  # of the statement's terms that they hold
    likeness: float  # the model's, of the statement and the nearest of them
    is_claimed: bool  # whether a statement of the other document has this one as its best

    @property
    def support(self) -> float:
        return 0.6 * self.share + 0.4 * self.likeness


class View:
    """One document's statements, as the other document holds them."""

    def __init__(self, own: Sequence[Statement], ignored: frozenset[str], rarity: dict[str, float]):
        self.statements = own
        self._ignored = ignored
        self.at = {statement: at for at, statement in enumerate(own)}
        self.words: dict[str, tuple[str, str]] = {}  # a kind and a spelling for each key
        for statement in own:
            for read in (statement.wording, statement.context, statement.lead_in):
                for term in (*read.terms, *read.figures):
                    self.words.setdefault(term.key, (term.kind, read.said(term).lower()))
        self.index = {key: at for at, key in enumerate(self.words)}
        self.worth = {
            key: rarity[key] * _WORTH.get(kind, _WORTH_OF_OTHERS) * (key not in ignored)
            for key, (kind, _) in self.words.items()
        }
        self.weights = np.zeros((len(own), len(self.index)), np.float32)
        for row, statement in enumerate(own):
            for key in statement.wording.keys:
                self.weights[row, self.index[key]] = self.worth[key]
        self.other: View = self
        self.alike: Matrix = np.zeros(0)  # own keys by the other's keys
        self.held: Matrix = np.zeros(0)  # own keys by the other's statements
        self.likeness: Matrix = np.zeros(0)
        self.score: Matrix = np.zeros(0)
        self.rank: Matrix = np.zeros(0)  # the score, less for what fits another statement better
        self._covers: dict[Statement, Cover] = {}
        self.claims: defaultdict[Statement, list[Statement]] = defaultdict(list)

    def terms(self, statement: Statement) -> list[Term]:
        return [term for term in statement.wording.terms if term.key not in self._ignored]

    def holding(self, key: str, others: Iterable[Statement]) -> float:
        """How nearly the other document's statements, or their headings, have this term."""
        columns = [self.other.at[each] for each in others]
        return float(self.held[self.index[key], columns].max(initial=0))

    def share(self, terms: Iterable[Term], others: Sequence[Statement]) -> float:
        keys = dict.fromkeys(term.key for term in terms)
        total = sum(self.worth[key] for key in keys)
        return sum(self.worth[key] * self.holding(key, others) for key in keys) / (total or 1)

    def residue(self, statement: Statement, others: Sequence[Statement]) -> list[Term]:
        """Its terms that they lack. One of theirs stands for one of ours, and not for two."""
        theirs = {
            key for e in others for read in (e.wording, e.context, e.lead_in) for key in read.keys
        }
        spare = {key for each in others for key in self.other.spare(each, statement)}
        free = [self.other.index[key] for key in spare - statement.wording.keys]
        # "Slow the bowel" is "inhibit peristalsis" as a whole.
        phrases = [t for t in statement.wording.terms if t.key[0] == "~" and t.key in theirs]
        return [
            term
            for term in self.terms(statement)
            if term.key not in theirs
            and not any(each.encloses(term) for each in phrases)
            and self.alike[self.index[term.key], free].max(initial=0) < 0.4
        ]

    def spare(self, statement: Statement, wanted_by: Statement) -> frozenset[str]:
        """Its keys, and its headings', less those that stand for some other statement's own."""
        keys = statement.wording.keys | statement.context.keys | statement.lead_in.keys
        own = self.best(statement)
        return keys if own is wanted_by else keys - own.wording.keys

    @cached_property
    def measures(self) -> list[tuple[Statement, Quantity]]:
        return [(e, quantity) for e in self.statements for quantity in e.wording.measures()]

    def beside(self, cover: Iterable[Statement]) -> list[Statement]:
        """These statements, with the rest of their paragraphs and their lead-ins."""
        found = dict.fromkeys(cover)
        for statement in list(found):
            at = self.at[statement]
            for each in self.statements[max(at - 6, 0) : at + 7]:
                is_near = each.passage.paragraph == statement.passage.paragraph
                if is_near or each.text == statement.passage.lead_in:
                    found[each] = None
        return list(found)

    def are_mutual(self, statement: Statement, other: Statement) -> bool:
        return self.best(statement) is other and self.other.best(other) is statement

    def unclaimed(self, statement: Statement, key: str) -> list[Statement]:
        """Its cover, less those that have this term for another statement of ours."""
        return [
            each
            for each in self.cover(statement).statements
            if (own := self.other.best(each)) is statement
            or key not in own.wording.keys
            or not self.are_mutual(own, each)
        ]

    def best(self, statement: Statement) -> Statement:
        return self.other.statements[int(self.rank[self.at[statement]].argmax())]

    def nearest(self, statement: Statement) -> list[Statement]:
        ranked = np.argsort(-self.rank[self.at[statement]], kind="stable")[:_CANDIDATES]
        return [self.other.statements[at] for at in ranked]

    def fit(self, statement: Statement, other: Statement) -> float:
        return float(self.score[self.at[statement], self.other.at[other]])

    def cover(self, statement: Statement) -> Cover:
        if statement not in self._covers:
            self._covers[statement] = self._cover(statement)
        return self._covers[statement]

    def _cover(self, statement: Statement) -> Cover:
        row, others = self.at[statement], self.other.statements
        ranked = [self.other.at[each] for each in self.nearest(statement)]
        keys = self.weights[row].nonzero()[0]
        weights = self.weights[row, keys] / (self.weights[row].sum() or 1)
        chosen, first = ranked[:1], others[ranked[0]]
        claimants = [self.other.at[each] for each in self.claims[statement]]
        candidates = {
            *(at for at in claimants if self.score[row, at] > 0.45),
            *(at for at in ranked if self.score[row, at] > 0.62),
            *(
                at
                for at in range(max(ranked[0] - 3, 0), min(ranked[0] + 4, len(others)))
                if others[at].block == first.block or others[at].text == first.passage.lead_in
            ),
        }
        have = self.held[keys, ranked[0]]
        while len(chosen) < _MOST_IN_A_COVER and candidates:
            gains = {
                at: weights @ (self.held[keys, at] - have).clip(0) for at in sorted(candidates)
            }
            at = max(gains, key=lambda each: gains[each] + 0.03 * (each in claimants))
            if gains[at] < (0.04 if at in claimants else 0.1):
                break
            chosen.append(at)
            have = np.maximum(have, self.held[keys, at])
        chosen += [at for at in claimants if at not in chosen and self.score[row, at] > 0.5]
        have = self.held[keys][:, chosen].max(axis=1)
        return Cover(
            tuple(others[at] for at in chosen),
            round(float(weights @ have), 4) if len(keys) else 1,
            float(self.likeness[row, chosen].max()),
            bool(claimants),
        )


def views(
    source: Sequence[Statement],
    target: Sequence[Statement],
    ignored: frozenset[str],
    vectors: Vectors,
) -> tuple[View, View]:
    """`ignored` are the keys of the medicine's own names. Neither side may be empty."""
    rarity = rarities([*source, *target])
    ours, theirs = View(source, ignored, rarity), View(target, ignored, rarity)
    ours.other, theirs.other = theirs, ours
    ours.alike = _alike(ours, theirs, vectors)
    theirs.alike = ours.alike.T
    ours.likeness = vectors.similarity([e.gist for e in source], [e.gist for e in target])
    theirs.likeness = ours.likeness.T
    for view in (ours, theirs):
        view.held = _held(view)
    recall, precision = (_recall(view, 1) for view in (ours, theirs))
    shared = 0.35 * ours.likeness + _surroundings(ours, theirs)
    ours.score = np.round(shared + 0.45 * recall + 0.2 * precision.T, 4)
    # Nothing else vouches for a summary's figures, so a wrong one must not choose its own source.
    is_brief = [each.topic in _REPEATS or each.document.role.is_lay for each in target]
    recall[:, is_brief] = _recall(ours, 0.25)[:, is_brief]
    precision[is_brief] = _recall(theirs, 0.25)[is_brief]
    theirs.score = np.round(shared.T + 0.45 * precision + 0.2 * recall.T, 4)
    for view in (ours, theirs):
        view.score[:, [each.topic == Topic.HIGHLIGHTS for each in view.other.statements]] -= 1
    for view in (ours, theirs):
        wanted = view.other.score
        shortfall = (wanted.max(axis=1, keepdims=True) - wanted).T
        is_a_repeat = [each.topic in _REPEATS for each in view.statements]
        shortfall[is_a_repeat] = 0
        view.rank = np.round(view.score - np.minimum(_RIVALRY * shortfall, _MOST_RIVALRY), 4)
    for view in (ours, theirs):
        for statement in view.statements:
            if statement.topic not in (*_REPEATS, Topic.BACKGROUND):
                for claimed in _claimed(view, statement):
                    view.other.claims[claimed].append(statement)
    return ours, theirs


def _recall(view: View, worth_of_figures: float) -> Matrix:
    """How much of each of its statements each of the other document's holds."""
    scale = [worth_of_figures if kind == "figure" else 1 for kind, _ in view.words.values()]
    weights = view.weights * np.array(scale, np.float32)
    recall: Matrix = weights @ view.held / (weights.sum(axis=1, keepdims=True) + 0.5)
    return recall


def _claimed(view: View, statement: Statement) -> Iterator[Statement]:
    """Its best match, and the next best while each says more of it and little else."""
    row = view.at[statement]
    keys = view.weights[row].nonzero()[0]
    weights = view.weights[row, keys] / (view.weights[row].sum() or 1)
    have = np.zeros(len(keys))
    for rank, other in enumerate(view.nearest(statement)):
        at = view.other.at[other]
        is_a_part = (
            rank > 0
            and view.other.best(other) is statement
            and weights @ (view.held[keys, at] - have).clip(0) > 0.14
        )
        is_afar = other.topic != statement.topic and not other.document.role.is_lay
        is_afar = is_afar and not statement.document.role.is_lay
        if view.score[row, at] >= (0.52 if is_afar else 0.42) and (
            rank == 0
            or (
                is_a_part
                and view.other.share(
                    [*view.other.terms(other), *other.wording.figures], [statement]
                )
                > 0.45
            )
        ):
            have = np.maximum(have, view.held[keys, at])
            yield other


def rarities(statements: Sequence[Statement]) -> dict[str, float]:
    counts = Counter(key for each in statements for key in each.wording.keys)
    keys = (
        key for each in statements for read in (each.wording, each.context, each.lead_in)
        for key in read.keys
    )  # fmt: skip
    return {key: math.log(1 + 200 / (counts[key] + 2 + len(statements) / 200)) for key in keys}


def _alike(ours: View, theirs: View, vectors: Vectors) -> Matrix:
    """How far each of our terms stands for each of theirs."""
    spellings = (
        ["0" if kind == "figure" else spelling for kind, spelling in view.words.values()]
        for view in (ours, theirs)
    )
    alike = ((vectors.similarity(*spellings) - 0.5) * 2.5).clip(0, 0.8)
    # The model takes one organ or disorder for another, and an opposite for the same.
    kinds = [np.array([kind for kind, _ in view.words.values()], str) for view in (ours, theirs)]
    is_exact = [~np.isin(each, list(PLAIN)) for each in kinds]
    is_named = [np.isin(each, list(NAMED)) for each in kinds]
    alike[np.outer(*is_exact)] = 0
    alike[np.outer(is_exact[0] & ~is_named[0], is_exact[1]) & (kinds[0][:, None] == kinds[1])] = 0.4
    alike[is_named[0]] *= 0.7
    alike[:, is_named[1]] *= 0.7
    measured = [np.array([key.rpartition(" ")[0] for key in e.words], str) for e in (ours, theirs)]
    is_figure = [each == "figure" for each in kinds]
    alike[is_figure[0]] = alike[:, is_figure[1]] = 0
    alike[np.outer(*is_figure) & (measured[0][:, None] == measured[1])] = 0.5
    by_start = defaultdict(list)
    for key, (_, spelling) in theirs.words.items():
        by_start[sound(spelling)[:4]].append(key)
    for key, (kind, spelling) in ours.words.items():
        row = ours.index[key]
        for other in by_start[sound(spelling)[:4]]:
            other_kind, other_spelling = theirs.words[other]
            is_free = "word" in (kind, other_kind) or key[0] == other[0] == "~"
            is_free = is_free and "figure" not in (kind, other_kind)
            if is_free and are_cognates(sound(spelling), sound(other_spelling)):
                alike[row, theirs.index[other]] = 0.9 if "word" in (kind, other_kind) else 0.6
        for other in akin(key) & theirs.index.keys():
            alike[row, theirs.index[other]] = 1 if other == key else 0.6
    return alike


def _held(view: View) -> Matrix:
    held = np.zeros((len(view.other.statements), len(view.index)), np.float32)
    by_their_key = np.ascontiguousarray(view.alike.T)
    for at, each in enumerate(view.other.statements):
        own, around = (
            by_their_key[[view.other.index[key] for key in keys]].max(axis=0, initial=0)
            for keys in (each.wording.keys, each.context.keys | each.lead_in.keys)
        )
        held[at] = np.maximum(own, _FROM_CONTEXT * around)
    return held.T


def _surroundings(ours: View, theirs: View) -> Matrix:
    """Statements are likelier to match under the same topic, and under like subheadings."""
    topics = list(Topic)
    table = np.array([[_affinity(one, other) for other in topics] for one in topics], np.float32)
    rows, columns = ([topics.index(e.topic) for e in view.statements] for view in (ours, theirs))
    total: Matrix = table[np.ix_(rows, columns)]
    for view in (ours, theirs):
        weights = np.zeros_like(view.weights)
        for row, each in enumerate(view.statements):
            for key in each.context.keys:
                weights[row, view.index[key]] = view.worth[key]
        share = weights @ view.held / (weights.sum(axis=1, keepdims=True) + 1)
        total += 0.13 * (share if view is ours else share.T)
    # What forbids a thing and what advises caution in it are likelier to be one statement.
    bars = [np.array([e.wording.restricts for e in view.statements]) for view in (ours, theirs)]
    total += 0.06 * np.outer(*bars)
    # The rows of a dose table are much alike, and are told apart by their first cells.
    heads = [np.array([_head(each) for each in view.statements], str) for view in (ours, theirs)]
    total += 0.25 * ((heads[0][:, None] == heads[1]) & (heads[1] != ""))
    return total


def _head(statement: Statement) -> str:
    width = len(statement.passage.cells[0]) if statement.passage.columns else 0
    return " ".join(str(e.amount.value) for e in statement.wording.measures() if e.start < width)


def _affinity(one: Topic, other: Topic) -> float:
    both = {one, other}
    if len(both) == 1:
        return 0.3 if one in (Topic.CONTRAINDICATIONS, Topic.INDICATIONS) else 0.15
    if both & {Topic.UNKNOWN, Topic.HIGHLIGHTS}:
        return 0.1
    if both <= _ADVICE:
        return 0.07
    return -0.1 if Topic.REACTIONS in both else 0
