"""A pack while it is being made. Its key is read off what was planted, never worked out."""

from dataclasses import dataclass, field
from datetime import date, timedelta
from random import Random

from agreements.contract.terms import Action, Amendment
from reconcile.engine.effects import Effect
from reconcile.engine.records import INITIAL, Note, Seriousness
from reconcile.engine.results import Kind

CYCLE_START, CYCLE_END = date(2026, 6, 1), date(2026, 6, 30)
COMPILED_AFTER = 4
FOLLOW_UP = "FU1"
_ROWS_PER_TABLE = 28


def after(day: date, days: int) -> date:
    return day + timedelta(days)


@dataclass(slots=True)
class Reply:
    """An acknowledgement or a log row."""

    id: str
    reference: str
    version: str
    product: str
    date: date
    local_case: str
    accepted: bool = True
    pairs: bool = True
    void: bool = False
    further: bool = False  # a second log row of one receipt


@dataclass(slots=True)
class Exchange:
    """A transmission or a receipt, with the rows that were written in answer to it."""

    outbound: bool
    id: str
    case: str
    version: str
    product: str
    seriousness: Seriousness
    day0: date
    date: date
    replies: list[Reply] = field(default_factory=list)
    days_late: int = 0
    only_finding: Kind | None = None  # DUPLICATE and OUT-OF-SCOPE rule the others out
    pending: bool = False
    void: bool = False
    merged_into: str = ""


class Draft:
    def __init__(self, rng: Random, *, on_file: bool) -> None:
        self.rng = rng
        self.on_file = on_file
        self.partner = rng.randint(10, 89)
        self.territory = rng.randint(1, 9)
        self.as_at = after(CYCLE_END, rng.randint(1, 5))
        self.send_windows = {
            Seriousness.SERIOUS: rng.randint(4, 9),
            Seriousness.NON_SERIOUS: rng.choice((21, 25, 28, 30)),
        }
        self.reply_windows = {True: rng.randint(2, 4), False: rng.randint(2, 3)}  # by `outbound`
        self._products = [f"PRD-{number}" for number in rng.sample(range(1000, 10000), 24)]
        self.products = [self.new_product() for _ in range(rng.randint(3, 4))]
        self.schedule = list(self.products)
        self.amendments: list[Amendment] = []
        self.out_of_force: list[str] = []
        self.exchanges: list[Exchange] = []
        self.notes: list[tuple[Note, str]] = []  # each with its kind
        self.effects: list[Effect] = []
        self._ids = {prefix: self._row_numbers() for prefix in ("TX", "ACK", "RX", "LG")}
        self._local_cases = rng.sample(range(60000, 70000), _ROWS_PER_TABLE)
        self._serials: dict[bool, list[str]] = {True: [], False: []}

    def _row_numbers(self) -> list[int]:
        first = self.rng.randint(2, 7) * 10000 + self.rng.randint(0, 970)
        return self.rng.sample(range(first, first + _ROWS_PER_TABLE), _ROWS_PER_TABLE)

    def _new_id(self, prefix: str) -> str:
        return f"{prefix}-{self._ids[prefix].pop()}"

    def new_product(self) -> str:
        """One that is on no schedule and in no row so far."""
        return self._products.pop()

    def _new_case(self, outbound: bool) -> str:
        # Serials share at most one digit, so that no slip of R-2 arises unless it is planted.
        taken = self._serials[outbound]
        while True:
            number = self.rng.randint(10000, 49999) if outbound else self.rng.randint(100, 9999)
            serial = f"{number:04}"
            if all(sum(map(str.__eq__, serial, other)) <= 1 for other in taken):
                taken.append(serial)
                return f"MAH-26-{serial}" if outbound else f"PTR{self.partner}-C-00{serial}"

    def amend(self, action: Action, product: str, effective: date) -> str:
        amendment = Amendment(f"AMD-{len(self.amendments) + 1:02}", action, effective, product)
        self.amendments.append(amendment)
        return amendment.id

    def exchange(
        self,
        outbound: bool,
        *,
        like: Exchange | None = None,
        version: str = "",
        product: str = "",
        on: date | None = None,
        days_late: int = 0,
        answered: bool = True,
    ) -> Exchange:
        """In time and answered unless told otherwise. `like` lends its case and product."""
        rng = self.rng
        seriousness = like.seriousness if like else rng.choice(list(self.send_windows))
        window = self.send_windows[seriousness]
        on = on or after(CYCLE_START, rng.randint(0, 17))
        # Often exactly on the window, where an off-by-one would show.
        taken = window + days_late if days_late or rng.random() < 0.2 else rng.randint(0, window)
        made = Exchange(
            outbound,
            self._new_id("TX" if outbound else "RX"),
            like.case if like else self._new_case(outbound),
            version or rng.choice((INITIAL, INITIAL, FOLLOW_UP)),
            product or (like.product if like else rng.choice(self.products)),
            seriousness,
            after(on, -taken),
            on,
            days_late=days_late,
        )
        self.exchanges.append(made)
        if answered:
            self.reply(made)
        return made

    def reply(self, exchange: Exchange, *, not_before: date | None = None) -> Reply:
        reply = Reply(
            self._new_id("ACK" if exchange.outbound else "LG"),
            self.respelt(exchange.case),
            exchange.version,
            exchange.product,
            after(max(exchange.date, not_before or exchange.date), self.rng.randint(0, 4)),
            "" if exchange.outbound else f"MAH-26-{self._local_cases.pop()}",
        )
        exchange.replies.append(reply)
        return reply

    def respelt(self, case: str) -> str:
        """The case as a counterpart might record it, in a spelling that R-1 allows."""
        prefix, _, serial = case.rpartition("-")
        spaced = case.replace("-", " ")
        padded, unpadded = f"{prefix}-0{serial}", f"{prefix.replace('-', ' ')} {int(serial)}"
        return self.rng.choice(
            (case, case, case.lower(), spaced, case.replace("-", ""), padded, unpadded)
        )
