"""Turns a draft into pack text and its key."""

from collections.abc import Iterator
from datetime import date
from operator import attrgetter

from agreements.contract.procedures import BASE
from agreements.contract.terms import Terms, Window
from evals.corpus.draft import COMPILED_AFTER, CYCLE_END, CYCLE_START, Draft, Exchange, after
from evals.corpus.keys import Key
from evals.corpus.samples import Sample
from evals.result import Result
from reconcile.engine.records import Acknowledgement, CaseRow, LogRow, Pack, Seriousness
from reconcile.engine.results import RECONCILED, UNSCOPED, Kind
from reconcile.formats.pack_writer import write_pack

_FORMAT = "XF-2"
_BY_DATE = attrgetter("date")


def finish(draft: Draft, pack_id: str, decided_by: str) -> Sample:
    return Sample(pack_id, write_pack(_pack(draft, pack_id)), _key(draft, decided_by))


def _pack(draft: Draft, pack_id: str) -> Pack:
    # Shuffled, so that the order of rows says nothing of what was planted.
    exchanges = draft.rng.sample(draft.exchanges, len(draft.exchanges))
    sent = [exchange for exchange in exchanges if exchange.outbound]
    received = [exchange for exchange in exchanges if not exchange.outbound]
    acks = (
        Acknowledgement(r.id, r.reference, r.version, (r.product,), r.date, r.accepted)
        for exchange in sent
        for r in exchange.replies
    )
    log_rows = (
        LogRow(r.id, r.reference, r.version, r.date, r.local_case)
        for exchange in received
        for r in exchange.replies
    )
    return Pack(
        id=pack_id,
        partner=f"PTR-{draft.partner}",
        partner_description=f"a licensing partner for territory TR-{draft.territory}",
        procedure=BASE,
        cycle_start=CYCLE_START,
        cycle_end=CYCLE_END,
        as_at=draft.as_at,
        compiled=after(draft.as_at, COMPILED_AFTER),
        terms=_terms(draft) if draft.on_file else None,
        transmissions=tuple(sorted(map(_case_row, sent), key=_BY_DATE)),
        acknowledgements=tuple(sorted(acks, key=_BY_DATE)),
        receipts=tuple(sorted(map(_case_row, received), key=_BY_DATE)),
        log_rows=tuple(sorted(log_rows, key=_BY_DATE)),
        notes=tuple(sorted((note for note, _ in draft.notes), key=_BY_DATE)),
    )


def _case_row(e: Exchange) -> CaseRow:
    return CaseRow(e.id, e.case, e.version, (e.product,), e.seriousness, e.day0, e.date, _FORMAT)


def _terms(draft: Draft) -> Terms:
    return Terms(
        agreement=f"XA-{draft.partner}07",
        version="2",
        effective=date(2025, 10, 1),
        products=tuple(sorted(draft.schedule)),
        serious=Window(draft.send_windows[Seriousness.SERIOUS]),
        non_serious=Window(draft.send_windows[Seriousness.NON_SERIOUS]),
        acknowledgement=Window(draft.reply_windows[True]),
        logging=Window(draft.reply_windows[False]),
        formats=(_FORMAT,),
        amendments=tuple(draft.amendments),
    )


def _key(draft: Draft, decided_by: str) -> Key:
    live = [exchange for exchange in draft.exchanges if not exchange.void]
    planted = [found for e in live for found in _findings(draft, e)] if draft.on_file else []
    days = {f"{row}:{kind}": days for row, kind, days in sorted(planted)}
    kinds = [kind.value for kind in Kind if any(kind == found[1] for found in planted)]
    void = [e.id for e in draft.exchanges if e.void]
    void += [reply.id for e in draft.exchanges for reply in e.replies if reply.void]
    result = Result(
        ack_pairs=tuple(sorted(pair for e in live if e.outbound for pair in _pairs(e))),
        log_pairs=tuple(sorted(pair for e in live if not e.outbound for pair in _pairs(e))),
        void=tuple(sorted(void)),
        amendments=tuple(a.id for a in draft.amendments if a.id not in draft.out_of_force),
        findings=tuple(days),
        exceptions=tuple(kinds),
        verdict=[*kinds, RECONCILED][0] if draft.on_file else UNSCOPED,
    )
    return Key(
        result,
        days=tuple((finding, count) for finding, count in days.items() if count),
        decided_by=decided_by,
        effects=tuple(draft.effects),
        note_kinds=tuple(sorted(kind for _, kind in draft.notes)),
    )


def _pairs(exchange: Exchange) -> list[str]:
    others = [reply.id for reply in exchange.replies if reply.pairs and not reply.void]
    return [f"{exchange.id}={other}" for other in (*others, exchange.merged_into) if other]


def _findings(draft: Draft, exchange: Exchange) -> Iterator[tuple[str, Kind, int]]:
    yield from ((reply.id, Kind.DUPLICATE, 0) for reply in exchange.replies if reply.further)
    if exchange.only_finding:
        yield exchange.id, exchange.only_finding, 0
        return
    if exchange.days_late:
        yield exchange.id, Kind.LATE, exchange.days_late
    if not _pairs(exchange) and not exchange.pending:
        waited = (draft.as_at - exchange.date).days
        yield exchange.id, Kind.MISSING, waited - draft.reply_windows[exchange.outbound]
