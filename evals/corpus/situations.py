"""What can be planted in the tables alone. Each situation adds rows of its own."""

from collections.abc import Callable

from agreements.contract.terms import Action
from evals.corpus.draft import CYCLE_START, Draft, Exchange, Reply, after
from reconcile.engine.records import INITIAL
from reconcile.engine.results import Kind

Situation = Callable[[Draft], object]


def _either(draft: Draft) -> bool:
    return draft.rng.random() < 0.5


def unanswered(draft: Draft) -> None:
    draft.exchange(_either(draft), answered=False)


def late(draft: Draft) -> None:
    draft.exchange(_either(draft), days_late=draft.rng.randint(1, 6))


def late_and_unanswered(draft: Draft) -> None:
    draft.exchange(_either(draft), days_late=draft.rng.randint(1, 6), answered=False)


def second_copy(draft: Draft) -> None:
    first = draft.exchange(_either(draft))
    copy = draft.exchange(
        first.outbound,
        like=first,
        version=first.version,
        on=after(first.replies[0].date, draft.rng.randint(1, 3)),
        answered=_either(draft),
    )
    copy.day0, copy.only_finding = first.day0, Kind.DUPLICATE


def logged_twice(draft: Draft) -> None:
    receipt = draft.exchange(outbound=False)
    draft.reply(receipt, not_before=after(receipt.replies[0].date, 1)).further = True


def never_in_scope(draft: Draft) -> Exchange:
    exchange = draft.exchange(outbound=True, product=draft.new_product())
    exchange.only_finding = Kind.OUT_OF_SCOPE
    return exchange


def removed_from_scope(draft: Draft) -> None:
    exchange = never_in_scope(draft)
    draft.schedule.append(exchange.product)
    draft.amend(Action.REMOVE, exchange.product, after(exchange.day0, -draft.rng.randint(0, 5)))


def added_too_late(draft: Draft) -> None:
    exchange = never_in_scope(draft)
    draft.amend(Action.ADD, exchange.product, after(exchange.day0, draft.rng.randint(1, 5)))


def added_in_time(draft: Draft) -> tuple[str, Exchange]:
    """An amendment, and the transmission that depends on it."""
    exchange = draft.exchange(outbound=True, product=draft.new_product())
    effective = after(exchange.day0, -draft.rng.randint(0, 12))
    return draft.amend(Action.ADD, exchange.product, effective), exchange


def _near_miss(draft: Draft, *, outbound: bool = True) -> tuple[Exchange, Reply]:
    """An exchange whose reply is about to be spoilt."""
    exchange = draft.exchange(outbound, on=after(CYCLE_START, draft.rng.randint(3, 17)))
    exchange.replies[0].pairs = False
    return exchange, exchange.replies[0]


def another_version(draft: Draft) -> None:
    exchange, reply = _near_miss(draft, outbound=_either(draft))
    reply.version = "FU2" if exchange.version == INITIAL else INITIAL


def another_product(draft: Draft) -> None:
    exchange, ack = _near_miss(draft)
    ack.product = draft.rng.choice([one for one in draft.products if one != exchange.product])


def acknowledged_before_it_was_sent(draft: Draft) -> None:
    exchange, ack = _near_miss(draft)
    ack.date = after(exchange.date, -draft.rng.randint(1, 2))


def acknowledged_after_as_at(draft: Draft) -> None:
    _, ack = _near_miss(draft)
    ack.date = after(draft.as_at, draft.rng.randint(1, 3))


def rejected(draft: Draft) -> Exchange:
    exchange, ack = _near_miss(draft)
    ack.accepted = False
    return exchange


def rejected_then_accepted(draft: Draft) -> None:
    exchange = rejected(draft)
    draft.reply(exchange, not_before=after(exchange.replies[0].date, 1))


def _mistyped(draft: Draft, case: str, *places: int) -> str:
    """The case with another digit at each place, counted from the end, and no case of the pack."""
    while True:
        digits = list(case)
        for place in places:
            digits[-place] = str((int(digits[-place]) + draft.rng.randint(1, 9)) % 10)
        if all(exchange.case != "".join(digits) for exchange in draft.exchanges):
            return draft.respelt("".join(digits))


def one_slip(draft: Draft) -> None:
    exchange = draft.exchange(outbound=True)
    case = exchange.case
    if _either(draft) and case[-1] != case[-2]:
        exchange.replies[0].reference = draft.respelt(case[:-2] + case[-1] + case[-2])
    else:
        exchange.replies[0].reference = _mistyped(draft, case, draft.rng.randint(1, 4))


def two_slips(draft: Draft) -> None:
    exchange, ack = _near_miss(draft)
    ack.reference = _mistyped(draft, exchange.case, 1, 3)


def slip_between_two_cases(draft: Draft) -> None:
    exchange, ack = _near_miss(draft)
    written, neighbours = (
        f"{exchange.case[:-1]}{(int(exchange.case[-1]) + n) % 10}" for n in (1, 2)
    )
    ack.reference = draft.respelt(written)
    neighbour = draft.exchange(outbound=True, answered=False)
    neighbour.case = neighbours
    draft.reply(neighbour)


def slip_in_the_log(draft: Draft) -> None:
    receipt, log_row = _near_miss(draft, outbound=False)
    log_row.reference = _mistyped(draft, receipt.case, 1)


def still_pending(draft: Draft) -> None:
    outbound = _either(draft)
    on = after(draft.as_at, -draft.reply_windows[outbound])
    draft.exchange(outbound, on=on, answered=False).pending = True


# One for each of the 27 packs in 64 that the columns decide.
DECIDING: tuple[Situation, ...] = (
    *[unanswered] * 3,
    *[late] * 3,
    *[second_copy] * 5,
    *[one_slip] * 2,
    *[never_in_scope] * 2,
    late_and_unanswered,
    logged_twice,
    removed_from_scope,
    added_too_late,
    another_version,
    another_product,
    acknowledged_before_it_was_sent,
    acknowledged_after_as_at,
    rejected,
    two_slips,
    slip_between_two_cases,
    slip_in_the_log,
)
HARMLESS: tuple[Situation, ...] = (rejected_then_accepted, still_pending, added_in_time)
