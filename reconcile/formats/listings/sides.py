"""Whose file a listing is, ours or the partner's, by the names in its titles and columns."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import filterfalse
from typing import NamedTuple

from agreements.contract.procedures import Block
from reconcile.formats.listings.block_names import blocks_named
from reconcile.formats.listings.fields import PARTNER_BLOCKS, Field
from reconcile.formats.listings.guessing import Guess, nearly_fits
from reconcile.formats.listings.headings import Match, kind_of, owner_of_number
from reconcile.formats.listings.listing import Side
from reconcile.formats.listings.tables import Table
from reconcile.formats.listings.titles import route_of
from reconcile.formats.vocabulary import has_sign, sign, word_key, words

# Signs that speak for one table, and not for its whole file.
EXPLICIT = ("its row ids say so", "it is named as the partner's", "each listing has its own sheet")

_NAMES_TRIED = 200
_SIDES: dict[Side, tuple[Block, Block]] = {
    "ours": (Block.OUTBOUND, Block.INBOUND),
    "partner": (Block.PARTNER_SENT, Block.PARTNER_RECEIVED),
}
_SENT, _RECEIVED = zip(*_SIDES.values(), strict=True)


@dataclass(frozen=True, slots=True, kw_only=True)
class Parties:
    """What the desk knows beforehand. The names are looked for in titles and headings."""

    ours: tuple[str, ...] = ()
    partners: tuple[str, ...] = ()
    whose: Side | None = None  # a person's word, which outranks every sign

    def side_named(self, text: str) -> Side | None:
        is_us, is_partner = bool(_named(text, self.ours)), bool(_named(text, self.partners))
        return None if is_us == is_partner else "ours" if is_us else "partner"

    def is_a_partner(self, name: str) -> bool:
        return word_key(name) in map(word_key, self.partners)

    def partner_in(self, titles: Sequence[str], letter: str = "") -> str:
        """The name, if the titles speak of just one partner, or else its e-mail does in full."""
        text = f" {words(letter)} ".replace("\n", " ")
        names = _named(" ".join(titles), self.partners) or [
            name for name in self.partners if " " in name and f" {words(name)} " in text
        ]
        return names[0] if len(names) == 1 else ""


class Sign(NamedTuple):
    whose: Side | None = None
    because: str = ""


def _named(text: str, names: Sequence[str]) -> list[str]:
    """The names that stand in the text whole, or else those whose first own word does."""
    text = f" {words(text)} "
    spelt = {name: words(name) for name in names if words(name)}
    whole = [name for name, own in spelt.items() if f" {own} " in text]
    firsts = {
        name: next(filterfalse(sign("company").fullmatch, own.split()), "")
        for name, own in spelt.items()
    }
    return whole or [n for n, first in firsts.items() if len(first) > 2 and f" {first} " in text]


def with_owners(table: Table, kinds: list[str], parties: Parties) -> list[str]:
    """Tells whose number "Medilat ref" is, and which column holds the names of partners."""
    owners = {
        at: owner_of_number(table.header[at])
        for at, kind in enumerate(kinds)
        if kind == "named_case"
    }
    route = route_of(table.title)
    sides = {at: parties.side_named(owner) for at, owner in owners.items()}
    kinds = list(kinds)
    for at, owner in owners.items():
        is_sender, is_receiver = (bool(_named(name, [owner])) for name in route)
        others = {side for other, side in sides.items() if other != at and len(sides) == 2}
        if is_sender != is_receiver:
            kinds[at] = "sender_named" if is_sender else "receiver_named"
        elif sides[at] == "ours" or (sides[at] is None and others == {"partner"}):
            kinds[at] = "us_named"
        elif sides[at] == "partner" or others == {"ours"}:
            kinds[at] = "partner_named"
    for at, kind in enumerate(kinds) if parties.partners else ():
        if kind in ("", "by", "who", "sender", "recipient"):
            names = {cell for cell in table.column(at)[:_NAMES_TRIED] if cell}
            known = sum(map(parties.is_a_partner, names))
            is_the_source = kind in ("by", "who", "sender") or has_sign("origin", table.header[at])
            if known and known * 2 >= len(names):
                kinds[at] = "sending_partners" if is_the_source else "partners"
    return kinds


def signs_in(
    table: Table, matches: dict[Block, Match], guess: Guess, parties: Parties
) -> Iterator[Sign]:
    if guess.block and matches[guess.block].is_exact(Field.ID):
        yield Sign("partner" if guess.block in PARTNER_BLOCKS else "ours", EXPLICIT[0])
        return
    if guess.is_named and len(guess.blocks) == 1 and guess.block in PARTNER_BLOCKS:
        yield Sign("partner", EXPLICIT[1])
        return
    sender, is_of_sending = _sender(table, parties), _is_dated_by_sending(matches)
    if sender and is_of_sending is not None:
        who = "us" if sender == "ours" else "the partner"
        when = "sent" if is_of_sending else "received"
        whose = sender if is_of_sending else _other(sender)
        yield Sign(whose, f"it lists cases from {who}, with the dates on which they were {when}")
    position = matches[guess.block or Block.OUTBOUND].positions.get(Field.PARTNER)
    if position is None:
        return
    names = list(dict.fromkeys(table.column(position)))[:_NAMES_TRIED]
    sides = list(map(parties.side_named, names))
    # A partner may write its own name under "Partner", but not under "Destination".
    is_the_other_end = kind_of(table.header[position]) in ("destination", "recipient", "sender")
    if "ours" in sides and guess.block is not Block.ACKS:
        yield Sign("partner", "it lists us as a partner")
    elif sides.count("partner") > (not is_the_other_end):
        yield Sign("ours", "it has a column of our partners")


def signs_above(titles: Sequence[str], parties: Parties) -> Iterator[Sign]:
    """A form that is addressed as a letter is: "From: Medilat" and "To: Acme"."""
    ends = {
        name: parties.side_named(rest)
        for label, _, rest in (line.partition(":") for line in titles)
        for name in ("from", "to")
        if sign(name).fullmatch(words(label))
    }
    if ends == {"from": "partner", "to": "ours"}:
        yield Sign("partner", "it is addressed to us by the partner")


def whose_file(signs: Sequence[Sign], parties: Parties) -> Sign:
    if parties.whose:
        return Sign(parties.whose, "a person said so")
    return signs[0] if len({each.whose for each in signs}) == 1 else Sign()


def guess_for(
    whose: Side | None, table: Table, matches: dict[Block, Match], guess: Guess, parties: Parties
) -> Guess:
    """A list of cases sent is outbound in our file, and partner-sent in the partner's."""
    is_exact = guess.block and matches[guess.block].is_exact(Field.ID)
    if is_exact or (guess.is_named and len(guess.blocks) == 1 and guess.block in PARTNER_BLOCKS):
        return guess
    is_named, is_of_sending = bool(route_of(table.title).sender), _is_dated_by_sending(matches)
    if whose and (sender := _sender(table, parties)):
        return Guess((_SIDES[whose][sender != whose],), is_named=True)
    if guess.block in (*_SENT, *_RECEIVED) and not (is_named and is_of_sending is not None):
        is_of_sending = guess.block in _SENT
    elif guess.block not in (*_SENT, *_RECEIVED):
        is_other = guess.is_named or guess.block in (Block.LOG, Block.NOTES)
        is_acks = guess.block is Block.ACKS and matches[Block.ACKS].is_plainly_acks
        titled = blocks_named(table.title) or blocks_named(table.sheet.name)
        if is_other or is_acks or not (whose == "partner" or set(titled) & {*_SENT, *_RECEIVED}):
            return guess
        is_named = bool(titled)
    if is_of_sending is None:
        return guess
    ours, theirs = _SENT if is_of_sending else _RECEIVED
    is_named = is_named or guess.is_named
    if whose:
        return Guess((ours if whose == "ours" else theirs,), is_named)
    if guess.block is ours:
        return guess
    # Only a partner's listing may be this bare.
    return Guess((ours, theirs) if nearly_fits(matches[ours]) else (theirs, ours), is_named)


def _sender(table: Table, parties: Parties) -> Side | None:
    sender, receiver = map(parties.side_named, route_of(table.title))
    return None if sender == receiver else sender or (receiver and _other(receiver))


def _other(side: Side) -> Side:
    return "partner" if side == "ours" else "ours"


def _is_dated_by_sending(matches: dict[Block, Match]) -> bool | None:
    """None if the table has both dates, or neither."""
    sent, received = (
        Field.DATE in matches[block].found and not matches[block].has_stand_in_date
        for block in PARTNER_BLOCKS
    )
    return None if sent == received else sent
