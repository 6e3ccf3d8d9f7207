"""Decisions that rest on more than their flag quotes.

"Not a difference" says that a person read something which the check could not find or read. That
text is in no flag's key, so its change must end the decision here. If the text comes back, as when
a wrong file is withdrawn, so does the decision.
"""

from difflib import get_close_matches
from functools import cache

from cxr_site.audit import trail
from cxr_site.tenancy.actors import Actor
from labels.engine.results import Result, Side
from labels.engine.statements import Topic, section_topics
from labels.models import FlagDecision, LabelFlag, LabelVersion, Medicine, Ruling
from labels.services.flags import Texts

_REWORDED = 0.7


def review_decisions(medicine: Medicine, result: Result, texts: Texts, by: Actor) -> None:
    """Call it once the flags of the medicine's new check are stored."""
    since = _Since(medicine, result, texts)
    flags = medicine.flags.raised().filter(
        by_person=False, decisions__ruling=Ruling.NOT_A_DIFFERENCE
    )
    for flag in flags.distinct().prefetch_related("decisions"):
        last = flag.decisions.all()[0]
        if last.ruling != Ruling.NOT_A_DIFFERENCE:
            continue
        holds = since.holds(flag, last)
        if holds != (flag.decision_id == last.pk):
            flag.take(last if holds else None)
            flag.save(update_fields=["decision", "ruling", "standing"])
            action = "flag.decision_restored" if holds else "flag.decision_lapsed"
            trail.record(action, flag, by=by, within=medicine)


class _Since:
    """What has become of the versions that a person saw."""

    def __init__(self, medicine: Medicine, result: Result, texts: Texts) -> None:
        self._checks = list(medicine.checks.values_list("at", "versions"))  # the latest first
        self._pairs = [{pair.source, pair.target} for pair in result.compared]
        self._texts = texts
        self._version = cache(lambda pk: LabelVersion.objects.get(pk=pk))
        self._losses = cache(self._find_losses)

    def holds(self, flag: LabelFlag, decision: FlagDecision) -> bool:
        now = self._checks[0][1]
        earlier = (versions for at, versions in self._checks if at <= decision.decided_at)
        seen: dict[str, int] = next(earlier, {})

        def is_as_seen(stem: str) -> bool:
            return stem in seen and (
                seen[stem] == now[stem]
                or self._version(seen[stem]).sha256 == self._version(now[stem]).sha256
            )

        if flag.is_gap:  # only the file itself can show that a picture is still the same
            paired = (stem for pair in self._pairs if flag.document in pair for stem in pair)
            return all(map(is_as_seen, {flag.document, *paired}))
        return all(
            is_as_seen(side.document) or self._has_its_counterpart(side, seen.get(side.document))
            for side in flag.sides
            if side.quote is None
        )

    def _has_its_counterpart(self, side: Side, version: int | None) -> bool:
        """Nobody said which passage that was: any of its section, or any that is now gone."""
        if version is None:
            return False
        changed, is_any_gone = self._losses(version)
        return not is_any_gone and side.section not in changed

    def _find_losses(self, version: int) -> tuple[set[str], bool]:
        """The sections where a passage has changed, and whether safety text has gone altogether."""
        changed, is_any_gone = set(), False
        for document in self._version(version).read():  # one flag may stand for every part
            now = {each.text for _, each in self._texts.passages.get(document.name, {}).values()}
            new = now - {each.text for each in document.passages()}
            for section, topic in zip(document.sections, section_topics(document), strict=True):
                for lost in {each.text for each in section.passages} - now:
                    changed.add(section.name)
                    if topic != Topic.BACKGROUND and not is_any_gone:
                        is_any_gone = not get_close_matches(lost, new, 1, _REWORDED)
        return changed, is_any_gone
