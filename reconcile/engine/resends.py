"""E-4: which acknowledgement answers which transmission, and which were replaced by a re-send."""

from bisect import bisect_left, bisect_right, insort
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from datetime import date
from operator import attrgetter

from reconcile.engine.cases import in_order
from reconcile.engine.products import Products
from reconcile.engine.queues import Queues, keys_of, keys_sought_by
from reconcile.engine.records import INITIAL, OWN_REPORTS, Acknowledgement, CaseRow, Row, version_of
from reconcile.engine.terms_in_force import TermsInForce

_date = attrgetter("date")


def replaced_unanswered(
    sent: Sequence[CaseRow], answers: Iterable[Row], terms: TermsInForce, products: Products
) -> Iterator[tuple[CaseRow, CaseRow]]:
    """Step 1: each transmission that was sent again after a silent window, and its re-send."""
    answered: dict[tuple[str, str], list[date]] = defaultdict(list)
    for answer in sorted(answers, key=_date):
        for key in keys_sought_by(answer, products):
            answered[key].append(answer.date)

    def is_answered(row: CaseRow, before: date) -> bool:
        dates = (answered[key] for key in keys_of(row, products))
        return any(bisect_left(each, row.date) < bisect_left(each, before) for each in dates)

    # Two amendment reports with different DAY 0s are two reports: one must not hide the other.
    reports: dict[tuple[str, date | None], list[CaseRow]] = defaultdict(list)
    for row in sent:
        reports[version_of(row), row.day0 if row.version in OWN_REPORTS else None].append(row)
    for copies in reports.values():
        for row in copies:
            if deadline := terms.acknowledgement_deadline(row.date):
                place = bisect_right(copies, deadline.date, key=_date)
                if place < len(copies) and not is_answered(row, before=copies[place].date):
                    yield row, copies[place]


def final_answers(
    sent: Sequence[CaseRow], acks: Iterable[Acknowledgement], products: Products
) -> tuple[dict[str, Acknowledgement], list[Acknowledgement]]:
    """Step 2: the answer that each transmission ends up with, and those that fit none."""
    queues = Queues(sent, products)
    answers: dict[str, Acknowledgement] = {}
    strays = []
    for ack in acks:
        if row := queues.take_earliest_free(ack):
            answers[row.id] = ack
        elif (row := queues.latest(ack)) is None:
            strays.append(ack)
        elif answers[row.id].accepted != ack.accepted:
            answers[row.id] = ack
    return answers, strays


def replaced_after_rejection(
    sent: Sequence[CaseRow], answers: dict[str, Acknowledgement]
) -> Iterator[tuple[CaseRow, CaseRow]]:
    """Step 3: each rejected transmission that was sent again, and its re-send."""
    versions: dict[str, list[int]] = defaultdict(list)
    for place, row in enumerate(sent):
        versions[version_of(row)].append(place)
    later_versions: list[int] = []
    for version in sorted(versions, key=_rank, reverse=True):
        copies, is_ranked = versions[version], version not in OWN_REPORTS
        for place in copies:
            answer = answers.get(sent[place].id)
            if answer is None or answer.accepted:
                continue
            start = bisect_left(sent, answer.date, key=_date)
            resends = _first_from(max(start, place + 1), copies)
            if is_ranked:
                resends += _first_from(start, later_versions)
            if resends:
                yield sent[place], sent[min(resends)]
        if is_ranked:
            for place in copies:
                insort(later_versions, place)


def _first_from(start: int, places: list[int]) -> list[int]:
    first = bisect_left(places, start)
    return places[first : first + 1]


def earliest_day0s(replacements: Iterable[tuple[CaseRow, CaseRow]]) -> dict[str, date]:
    """For each re-send, the earliest DAY 0 among itself and the chain that it replaces."""
    day0s: dict[str, date] = {}
    # A re-send is dated later or has a later version, so each link is met after those before it.
    for row, resend in sorted(replacements, key=lambda link: _chain_order(link[0])):
        day0s[resend.id] = min(day0s.get(row.id, row.day0), day0s.get(resend.id, resend.day0))
    return day0s


def _chain_order(row: CaseRow) -> tuple[object, ...]:
    return row.date, _rank(version_of(row)), in_order(row)


def _rank(version: str) -> tuple[int, str]:
    return (0, "") if version == INITIAL else (len(version), version)
