"""Plants a note, with the situation that it changes or only seems to."""

from agreements.contract.terms import Action
from evals.banks import Template
from evals.corpus.draft import COMPILED_AFTER, CYCLE_END, FOLLOW_UP, Draft, Exchange, after
from evals.corpus.situations import added_in_time
from reconcile.engine.effects import AmendmentOut, Merge, Repoint, Void
from reconcile.engine.records import INITIAL, Note
from reconcile.engine.results import Kind

AFTER_AS_AT = "after_as_at"
_AUTHORS = (
    "case intake desk",
    "contracts desk",
    "partner liaison desk",
    "partner safety desk",
    "PV operations desk",
)
_VERSIONS = {"VER": FOLLOW_UP, "VER2": "FU2"}
_OURS, _THEIRS = ("TX", "CASE", "ACK"), ("RX", "PCASE", "LG", "LOCAL")
# The deciding note on whose situation each decoy sits.
_TWINS = {
    "none_ack": "void ACK",
    "none_tx": "void TX",
    "none_rx": "void RX",
    "none_repoint": "repoint ACK CASE2",
    "none_merge": "merge RX LG",
    "none_amendment": "amendment_out AMD",
}


def plant_note(
    draft: Draft, template: Template, bystanders: list[Exchange], *, too_late: bool = False
) -> None:
    """Placeholders that the situation leaves free are filled from `bystanders`."""
    rng = draft.rng
    scene = _Scene(draft, template, takes_effect=bool(template.labels) and not too_late)
    scene.plant(template.labels[0] if template.labels else _TWINS.get(template.kind, ""))
    scene.fill_the_rest(bystanders)
    if too_late:
        written = after(draft.as_at, rng.randint(1, COMPILED_AFTER))
    else:
        written = after(CYCLE_END, rng.randint(-3, (draft.as_at - CYCLE_END).days))
    text, _ = template.fill(scene.values | {"DATE": str(after(written, -rng.randint(0, 2)))})
    note = Note(written, rng.choice(_AUTHORS), text)
    draft.notes.append((note, AFTER_AS_AT if too_late else template.kind))


def _split(placeholder: str) -> tuple[str, str]:
    name = placeholder.rstrip("23")
    return name, placeholder.removeprefix(name)


class _Scene:
    def __init__(self, draft: Draft, template: Template, *, takes_effect: bool) -> None:
        self.draft = draft
        self.placeholders = template.placeholders
        self.takes_effect = takes_effect
        self.version = FOLLOW_UP if "VER" in self.placeholders else ""
        self.values = _VERSIONS | {"PRD": draft.rng.choice(draft.products)}

    def plant(self, label: str) -> None:
        verb, *names = label.split() or [""]
        version = next((_VERSIONS[name] for name in names if name in _VERSIONS), "")
        match verb, [_split(name) for name in names if name not in _VERSIONS]:
            case ("void", [("ACK", suffix)]) | ("void_ack_of", [(_, suffix)]):
                self._void_ack(suffix, version)
            case "void", [(name, suffix)]:
                self._void_rows(name, suffix, version)
            case "repoint", [(name, suffix), (_, destination)]:
                self._repoint(suffix, destination, named=name == "ACK")
            case "merge", [(_, suffix), (_, log_suffix)]:
                self._merge(suffix, log_suffix, version)
            case "amendment_out", [(_, suffix)]:
                self._amendment_out(suffix)

    def _bind(self, exchange: Exchange, suffix: str) -> None:
        found = [exchange.id, exchange.case]
        found += [
            value for reply in exchange.replies[-1:] for value in (reply.id, reply.local_case)
        ]
        names = _OURS if exchange.outbound else _THEIRS
        self.values |= {name + suffix: value for name, value in zip(names, found, strict=False)}

    def _earlier_version(self, exchange: Exchange, version: str = INITIAL) -> Exchange:
        exchange.date, exchange.day0 = after(exchange.date, 3), after(exchange.day0, 3)
        for reply in exchange.replies:
            reply.date = after(reply.date, 3)
        on = after(exchange.date, -3)
        return self.draft.exchange(exchange.outbound, like=exchange, version=version, on=on)

    def _void_ack(self, suffix: str, version: str) -> None:
        exchange = self.draft.exchange(outbound=True, version=version or self.version)
        if version:
            self._earlier_version(exchange)
        self._bind(exchange, suffix)
        if self.takes_effect:
            exchange.replies[0].void = True
            self.draft.effects.append(Void((exchange.replies[0].id,)))

    def _void_rows(self, name: str, suffix: str, version: str) -> None:
        """The row has a finding to lose: MISSING, or LATE if the note needs its reply."""
        draft, outbound = self.draft, name in _OURS
        replies = (_OURS if outbound else _THEIRS)[2:]
        answered = any(reply + suffix in self.placeholders for reply in replies)
        whole_case = name.endswith("CASE") and not version
        has_two = bool(version) or (whole_case and bool(self.version or draft.rng.random() < 0.6))
        exchange = draft.exchange(
            outbound,
            version=version or (FOLLOW_UP if has_two else self.version),
            days_late=draft.rng.randint(1, 6) if answered else 0,
            answered=answered,
        )
        voided = [exchange]
        if has_two:
            named = [one for key, one in _VERSIONS.items() if key in self.placeholders]
            other = next((one for one in named if one != exchange.version), INITIAL)
            voided += [self._earlier_version(exchange, other)][: int(whole_case)]
        self._bind(exchange, suffix)
        if self.takes_effect:
            for one in voided:
                one.void = True
            draft.effects.append(Void(tuple(sorted(one.id for one in voided))))

    def _repoint(self, suffix: str, destination_suffix: str, *, named: bool) -> None:
        """An acknowledgement bears the wrong case. With no id, it must be that case's only one."""
        draft = self.draft
        destination = draft.exchange(outbound=True, version=self.version, answered=False)
        source = draft.exchange(
            outbound=True,
            version=destination.version,
            product=destination.product,
            answered=named and f"ACK{suffix}" in self.placeholders,
        )
        latest = max([destination.date, *(after(own.date, 1) for own in source.replies)])
        ack = draft.reply(source, not_before=latest)
        ack.pairs = len(source.replies) == 1
        if f"ACK{destination_suffix}" in self.placeholders:
            refusal = draft.reply(destination)
            refusal.accepted = refusal.pairs = False
        self._bind(source, suffix)
        self._bind(destination, destination_suffix)
        if self.takes_effect:
            destination.replies.append(source.replies.pop())
            ack.pairs = True
            draft.effects.append(Repoint(ack.id, destination.case))

    def _merge(self, suffix: str, log_suffix: str, version: str) -> None:
        follow_up = self.draft.exchange(False, version=version or FOLLOW_UP, answered=False)
        initial = self._earlier_version(follow_up)
        self._bind(initial, log_suffix)
        self._bind(follow_up, suffix)
        if self.takes_effect:
            follow_up.merged_into = initial.replies[0].id
            self.draft.effects.append(Merge(follow_up.id, follow_up.merged_into))

    def _amendment_out(self, suffix: str) -> None:
        amendment, exchange = added_in_time(self.draft)
        self.values |= {f"AMD{suffix}": amendment, "PRD": exchange.product}
        if self.takes_effect:
            exchange.only_finding = Kind.OUT_OF_SCOPE
            self.draft.out_of_force.append(amendment)
            self.draft.effects.append(AmendmentOut(amendment))

    def fill_the_rest(self, bystanders: list[Exchange]) -> None:
        draft = self.draft
        free = [one for one in bystanders if self.version in ("", one.version)]
        draft.rng.shuffle(free)
        for placeholder in sorted(self.placeholders - {"DATE"}):
            name, suffix = _split(placeholder)
            if placeholder in self.values:
                continue
            if name == "PRD":
                self.values[placeholder] = draft.new_product()
            elif name == "AMD":
                effective = after(CYCLE_END, -59)
                self.values[placeholder] = draft.amend(Action.ADD, draft.new_product(), effective)
            else:
                outbound = name in _OURS
                exchange = next((one for one in free if one.outbound == outbound), None)
                free = [one for one in free if one is not exchange]
                bound = dict(self.values)
                self._bind(exchange or draft.exchange(outbound, version=self.version), suffix)
                self.values |= bound
