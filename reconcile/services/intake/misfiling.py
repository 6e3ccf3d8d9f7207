"""Signs that a partner's rows were set aside, or that its cycle runs on another partner's files.

Either way the cycle could pass on rows that are not its own, so each sign goes to review.
"""

import re
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Sequence
from datetime import timedelta

from django.db.models import F, QuerySet

from agreements.contract.procedures import Block
from agreements.models import Partner
from cxr_site.desk.wording import count, listed
from cxr_site.files.problems import quoted
from cxr_site.storage.lookups import AnyOf
from cxr_site.tenancy.scope import current_tenant
from reconcile.engine.records import CaseRow
from reconcile.models import Cycle, FileShare, Run, RunRow, SourceFile
from reconcile.services.intake.cover import rows_between
from reconcile.services.intake.partner_names import is_named_in, likeness, own_words, partners_like

_OF_NO_ONE_PARTNER = {Block.ELIGIBLE, Block.NOTES}
_RECENT = timedelta(days=190)  # two quarters
_NUMBERS_SAMPLED = 200
_NOT_A_LETTER = re.compile(r"[\W\d_]+")
_WAY_OUT = "If they are not this partner's, withdraw the file and add the right one."


def set_aside_like(partner: Partner) -> list[FileShare]:
    """Those that were set aside as nobody's, under a name that is like the partner's."""
    strangers = FileShare.objects.standing().filter(partner=None).exclude(set_aside_by="")
    names = set(strangers.values_list("named", flat=True))
    alike = [name for name in names if likeness(name, partner)]
    return list(strangers.filter(named__in=alike).select_related("file"))


def set_aside_from(cycle: Cycle) -> Iterator[str]:
    files: dict[str, Counter[str]] = defaultdict(Counter)
    for share in set_aside_like(cycle.partner):
        if rows := rows_between(share.rows_by_day, cycle.start, cycle.as_at):
            files[share.named][share.file.name] += rows
    for name, found in files.items():
        held = listed([f"{count(rows, 'row')} of {file}" for file, rows in found.items()])
        yield (
            f"{quoted(name)} is like this partner's name, but was set aside as nobody's, "
            f"so no cycle checks {held}."
        )


def cycles_deprived_by(shares: Iterable[FileShare]) -> Iterator[Cycle]:
    """Those for which `set_aside_from` tells of these."""
    for share in shares:
        if share.partner_id is None and share.set_aside_by and (days := share.rows_by_day):
            alike = Cycle.objects.filter(partner__in=partners_like(share.named), frozen=False)
            yield from alike.filter(start__lte=max(days), as_at__gte=min(days))


def partners_with_a_copy(file: SourceFile) -> list[int]:
    """Their cycles gain or lose a doubt when this file comes or goes."""
    if not (file.partner_id and file.rows):
        return []
    return [each.partner_id for each in _copies([file], file.partner_id) if each.partner_id]


def title_doubts(name: str, given: Partner | None, titled: Partner | None) -> list[str]:
    """Found when the file is added, since a run does not read titles."""
    if given is None or titled is None or titled == given:
        return []
    if set(own_words(titled.name)[:1]) & set(own_words(current_tenant().name)):
        return []  # a sister company's name is in the title of all our exports
    return [f"{name} was added for {given}, but its title names {titled}."]


def of_another_partner(
    cycle: Cycle, files: Iterable[SourceFile], receipts: Iterable[CaseRow]
) -> Iterator[str]:
    """`files` supply the cycle, and `receipts` are the rows that they give it."""
    chosen = [file for file in files if file.partner_id and set(file.blocks) - _OF_NO_ONE_PARTNER]
    if not (chosen := list(_with_no_partner_column(chosen))):
        return
    signs = list(_by_name(cycle.partner, chosen))
    signs += _by_copies(cycle.partner, [file for file in chosen if file.rows])
    if any(Block.INBOUND in file.blocks for file in chosen):
        signs += _by_numbers(cycle, receipts)
    if signs:
        yield " ".join([*dict.fromkeys(signs), _WAY_OUT])


def _with_no_partner_column(files: Sequence[SourceFile]) -> Iterator[SourceFile]:
    """One that names several partners has shared its rows out itself."""
    shares = FileShare.objects.filter(file__in=files).exclude(partner=F("file__partner"))
    split = set(shares.values_list("file", flat=True)) if files else set()
    return (file for file in files if file.pk not in split)


def _by_name(partner: Partner, files: Sequence[SourceFile]) -> Iterator[str]:
    others = list(Partner.objects.exclude(pk=partner.pk).order_by("code"))
    for file in files:
        stem = file.name.rpartition(".")[0] or file.name
        if not is_named_in(stem, partner):
            named = (other for other in others if is_named_in(stem, other))
            yield from (f"{file} is named after {other}." for other in named)


def _by_copies(partner: Partner, files: Sequence[SourceFile]) -> Iterator[str]:
    """Two partners may be sent the same cases, but then each answers in a file of its own."""
    holders: dict[str, set[str]] = defaultdict(set)
    for copy in _copies(files, partner.pk):
        holders[copy.sha256].add(str(copy.partner))
    shared = [file for file in files if file.sha256 in holders]
    if len(shared) == len(files) or any(file.blocks != [Block.OUTBOUND] for file in shared):
        for file in shared:
            yield f"{file} was also added for {listed(sorted(holders[file.sha256]))}."


def _copies(files: Sequence[SourceFile], partner_id: int) -> QuerySet[SourceFile]:
    same = SourceFile.objects.filter(AnyOf("sha256", [file.sha256 for file in files]))
    others = same.filter(withdrawn_at=None, partner__isnull=False).exclude(partner=partner_id)
    return others.select_related("partner")


def _by_numbers(cycle: Cycle, receipts: Iterable[CaseRow]) -> Iterator[str]:
    """A partner's case numbers keep their letters from month to month."""
    now = {_letters(row.case): row.case for row in receipts if row.date >= cycle.start}
    if not now:
        return
    days = cycle.start - _RECENT, cycle.start - timedelta(days=1)
    earlier = Run.objects.filter(current_for__end__range=days).only("cycle", "base", "has_dropped")
    own = set().union(*map(_letters_in, earlier.filter(cycle__partner=cycle.partner_id)))
    if not own or not own.isdisjoint(now):
        return
    others = earlier.exclude(cycle__partner=cycle.partner_id).select_related("cycle__partner")
    for run in others.order_by("cycle__partner__code"):
        if shared := _letters_in(run) & now.keys():
            yield (
                f"Its received cases, such as {now[min(shared)]}, are numbered like those of "
                f"{run.cycle.partner}, and unlike this partner's earlier ones."
            )
            return


def _letters_in(run: Run) -> set[str]:
    receipts = RunRow.objects.of(run).filter(block=Block.INBOUND).order_by("pk")
    return set(map(_letters, receipts.values_list("case", flat=True)[:_NUMBERS_SAMPLED]))


def _letters(number: str) -> str:
    return _NOT_A_LETTER.sub("", number).upper()
