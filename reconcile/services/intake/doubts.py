"""What holds a cycle's PASS back on account of its files: E-15, E-16 and open questions."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator
from datetime import date, timedelta

from django.db.models import Q, QuerySet
from django.utils import timezone

from agreements.contract.procedures import BLOCK_NAMES, OPTIONAL_BLOCKS, Block
from cxr_site.desk.wording import count, listed, period
from cxr_site.tenancy.scope import current_tenant
from cxr_site.text import digest
from reconcile.engine.records import CaseRow
from reconcile.engine.run_input import Question
from reconcile.models import Cycle, CycleInput, FilePart, FileShare, SourceFile
from reconcile.services.cycles import status
from reconcile.services.cycles.periods import Period, gaps
from reconcile.services.intake import misfiling
from reconcile.services.intake.account import Went, Why, account_of
from reconcile.services.intake.clashes import corrections_among
from reconcile.services.intake.cover import Proposal, days_by_block
from reconcile.services.intake.file_rows import listings_of
from reconcile.services.intake.placement import share_of

# A row dated later than this after its file's cover is more likely mistyped than early.
_NEXT_MONTH = timedelta(days=31)


def doubts_about(
    cycle: Cycle, disputed: Iterable[str] = (), receipts: Iterable[CaseRow] = ()
) -> tuple[Question, ...]:
    """`disputed` says which of its rows two files give differently."""
    inputs = list(cycle.inputs.standing().select_related("file"))
    files = list({given.file: None for given in inputs if given.file})
    if cycle.pack_id and not files:
        return ()
    return (
        *_of_cover(cycle, inputs),
        *_of_unplaced_rows(cycle),
        *_of_files(files, inputs),
        *_of_misfiling(cycle, inputs, receipts),
        *(
            _question("question", "E-15", reason, "The file that it is taken from is right")
            for reason in dict.fromkeys(disputed)
        ),
    )


def covering(cycle: Cycle) -> list[FileShare]:
    """The shares that cover any of its days. One of a file from 0.1.0 may not be stored yet."""
    shares = FileShare.objects.standing().filter(
        partner=cycle.partner_id, covers_from__lte=cycle.end, covers_to__gte=cycle.start
    )
    old = FilePart.objects.filter(
        partner=cycle.partner_id,
        file__in=cycle.inputs.standing().values("file"),
        file__shares=None,
    )
    return [*shares.select_related("file"), *(s for part in old for s in shares_of_old(part))]


def shares_of_old(part: FilePart) -> list[FileShare]:
    """A file from 0.1.0 gets its cover as a new one would: as stated, or else by its rows."""
    file, listings = part.file, listings_of(part)
    stated = (file.covers_from, file.covers_to) if file.covers_from and file.covers_to else None
    proposal = Proposal(listings, upload_day(file), stated)
    shares = []
    for block, days in days_by_block(listings).items():
        supplied = file.inputs.filter(cycle__partner=part.partner, block=block, complete=True)
        periods = list(supplied.values_list("cycle__start", "cycle__end"))
        meant = (min(periods)[0], max(periods)[1]) if periods else None
        shares.append(share_of(part.partner, block, days, proposal.of(block, meant)))
        shares[-1].file = file
    return shares


def store_old_shares(file: SourceFile) -> None:
    if not file.shares.exists():
        FileShare.objects.bulk_create(s for part in file.parts.all() for s in shares_of_old(part))


def uncovered(
    cycle: Cycle, block: str, shares: Iterable[FileShare], inputs: Iterable[CycleInput]
) -> list[Period]:
    covered = [share.covers for share in shares if share.block == block and share.covers]
    zone = current_tenant().zone
    covered += [
        (cycle.start, timezone.localdate(given.added_at, zone))  # "there were none", so far
        for given in inputs
        if given.block == block and given.file_id is None
    ]
    return list(gaps(covered, cycle.start, min(cycle.end, current_tenant().today())))


def cycles_covered_by(shares: Iterable[FileShare]) -> Iterator[Cycle]:
    spans = {(share.partner_id, share.covers) for share in shares if share.partner_id}
    for partner_id, covers in spans:
        if covers:
            yield from _open_cycles().filter(
                partner=partner_id, pack=None, start__lte=covers[1], end__gte=covers[0]
            )


def cycles_held_by(shares: Iterable[FileShare]) -> Iterator[Cycle]:
    shares = list(shares)
    yield from misfiling.cycles_deprived_by(shares)
    waiting = [share for share in shares if share.unplaced and not share.set_aside_by]
    for went in account_of(waiting):
        if went.why:
            yield from _open_cycles().filter(_could_belong(went))


def could_belong(went: Went, cycle: Cycle) -> bool:
    return Cycle.objects.filter(_could_belong(went), pk=cycle.pk).exists()


def _open_cycles() -> QuerySet[Cycle]:
    return Cycle.objects.filter(frozen=False)


def _could_belong(went: Went) -> Q:
    share = went.share
    fed = CycleInput.objects.standing().filter(file=share.file_id, complete=True)
    supplied = Q(pk__in=fed.values("cycle"))
    if went.why is Why.UNKNOWN_PARTNER:
        return supplied | Q(pack=None, start__lte=went.last, as_at__gte=went.first)
    is_early = share.covers_to and went.last <= share.covers_to + _NEXT_MONTH
    if went.why is Why.CLOSED or (went.why is Why.NO_CYCLE and is_early):
        return Q(pk=None)  # its own place is plain, and is none of the open cycles
    holding = Q(pack=None, start__lte=went.last, end__gte=went.first)
    if share.covers:  # a cycle that was signed when the file came has no input from it
        supplied |= Q(pack=None, start__gte=share.covers_from, end__lte=share.covers_to)
        supplied |= Q(pack=None, start__lte=share.covers_from, end__gte=share.covers_from)
    return Q(partner=share.partner_id) & (supplied | holding)


def _of_cover(cycle: Cycle, inputs: list[CycleInput]) -> Iterator[Question]:
    shares = covering(cycle)
    supplied = {given.block for given in inputs if given.complete}
    required = () if cycle.pack_id else status.required_inputs(cycle)
    by_gap: dict[str, list[str]] = {}
    for block in Block:
        counts = block in supplied and (block in required or block in OPTIONAL_BLOCKS)
        if counts and (missed := uncovered(cycle, block, shares, inputs)):
            by_gap.setdefault(listed([period(*each) for each in missed]), []).append(block)
    for days, blocks in by_gap.items():
        given = [each for each in inputs if each.block in blocks and each.complete]
        names = sorted({each.file.name if each.file else "“there were none”" for each in given})
        what = listed([BLOCK_NAMES[Block(block)].lower() for block in blocks])
        reason = (
            f"Nothing shows that {days} is covered for {what} (given: {listed(names)}). "
            "Add the missing export, or state what these cover."
        )
        yield _question("cover", "E-16", reason, "They cover the whole cycle")


def _of_unplaced_rows(cycle: Cycle) -> Iterator[Question]:
    own = Q(partner=None) | Q(partner=cycle.partner_id)
    waiting = FileShare.objects.waiting().filter(own).select_related("file", "partner")
    by_cause: dict[str, Counter[tuple[str, str]]] = defaultdict(Counter)
    for went in account_of(waiting):
        if went.why and could_belong(went, cycle):
            by_cause[went.cause][went.share.file.name, went.listing] += went.rows
    for cause, found in by_cause.items():  # one unknown name is one question, in however many files
        held = [f"{file} has {count(n, 'row')} of {what}" for (file, what), n in found.items()]
        reason = f"{listed(held)} in no cycle: {cause}."
        yield _question("unplaced", "E-15", reason, "They do not belong to this cycle")


def _of_files(files: list[SourceFile], inputs: list[CycleInput]) -> Iterator[Question]:
    for file in files:
        if any(given.file_id == file.pk and (given.rows or given.complete) for given in inputs):
            for question in file.questions:
                yield _question("question", "E-15", question, "It has no bearing on this cycle")
        lost = [line for line in file.unplaced if "no partner is called" in line]
        if lost and not file.shares.exclude(named="").exists():  # 0.1.0 did not keep such rows
            reason = f"{'; '.join(lost)}. Upload {file} again to place those rows."
            yield _question("unplaced", "E-15", reason, "They do not belong to this cycle")


def _of_misfiling(
    cycle: Cycle, inputs: list[CycleInput], receipts: Iterable[CaseRow]
) -> Iterator[Question]:
    files = list({given.file: None for given in inputs if given.file and given.complete})
    for reason in misfiling.set_aside_from(cycle):
        yield _question("set-aside", "E-15", reason, "They are not this partner's")
    for reason in misfiling.of_another_partner(cycle, files, receipts):
        yield _question("whose", "E-16", reason, "They are this partner's")
    for old, new in corrections_among(cycle.partner, files):
        reason = (
            f"{new} changes or leaves out rows of {old}, some of which were waiting for their "
            "partner when it came. If it is a correction, withdraw the earlier file."
        )
        yield _question("question", "E-15", reason, "Both files count")


def _question(kind: str, rule: str, reason: str, label: str) -> Question:
    """A decision holds for as long as the reason reads the same."""
    return Question(f"{kind}:{digest(reason)[:12]}", kind, "cycle", rule, reason, label)


def upload_day(file: SourceFile) -> date:
    return timezone.localdate(file.uploaded_at, current_tenant().zone)
