"""Asks about each unread column that could change the answer, and about no other."""

import re
from collections.abc import Iterable, Iterator
from datetime import date
from itertools import chain, filterfalse

from agreements.contract.procedures import Block
from reconcile.engine.records import FOLLOW_UP, Seriousness
from reconcile.formats.listings.cleaning import cleaned
from reconcile.formats.listings.column_kinds import are_dates, are_flags
from reconcile.formats.listings.fields import REPLIES, Field, fields_of, label
from reconcile.formats.listings.grid import Grid
from reconcile.formats.listings.headings import FIRST_RECEIPTS, field_of_kind
from reconcile.formats.listings.layout import is_date, looks_like_id
from reconcile.formats.listings.listing import Question
from reconcile.formats.listings.mapping import IGNORE
from reconcile.formats.listings.statuses import flag, says_fatal, says_nothing, tells_of_rejection
from reconcile.formats.listings.table_problems import heading_at
from reconcile.formats.vocabulary import has_sign, meanings

_IGNORE = (IGNORE, "Nothing that bears on the reconciliation")
_SAMPLE = 200
_SHORT = 40  # characters, in a status
_BAD_NEWS = {"failed", "cancelled", "scheduled", "pending", "rejected"}
_GOOD_NEWS = {"sent", "accepted", "acknowledged"}
_SOUND = (True, "sent", "accepted", "none", "unsaid")
_ID = re.compile(r"[^\s\d]*\d\S*")
_DIGITS = re.compile(r"\d{4}")
_LONGEST_NOTHING = 15
_KNOWN = (
    "clinical",
    "clerical",
    "criterion",
    "serious",
    "sent",
    "ack",
    "reply",
    "day0",
    "logged",
    "failed",
    "status",
)
_STATUSES = {
    Block.OUTBOUND: Field.SEND_STATUS,
    Block.INBOUND: Field.LOG_STATUS,
    Block.ACKS: Field.STATUS,
}
_OWN_DATES = {Block.INBOUND: "received", Block.PARTNER_RECEIVED: "received", Block.LOG: "logged"}
_DATES = (Field.DAY0, Field.DATE, Field.ACK_DATE, Field.LOG_DATE)
_SEEMS = {
    Field.SEND_STATUS: "may say that a report was not sent",
    Field.STATUS: "may say that a report was not accepted",
    Field.FATAL: "may say that a case is fatal or life-threatening",
    Field.CRITERION: "may say that a non-serious case is serious",
    Field.ACK_STATUS: "may hold the partner's acknowledgements",
    Field.LOG_STATUS: "may say that a report was not logged",
    Field.MESSAGE_TYPE: "may tell delivery receipts from acknowledgements",
    **dict.fromkeys(_DATES, "holds dates that could change what is late or missing"),
}


def questions_about(grid: Grid) -> tuple[Question, ...]:
    if grid.block is Block.NOTES:
        return ()
    rows, used = grid.rows(), grid.match.used
    offered = [name for name in REPLIES if name in fields_of(grid.block)]
    where = f"{grid.problems.name}, {grid.sheet.place(grid.table.header_index)}"
    questions = {}
    for position, written in enumerate(grid.table.header):
        heading = heading_at(grid.table, position)
        reply = grid.mapping.reply_to(written) or grid.mapping.reply_to(heading)
        reply = reply if reply in (IGNORE, *offered) else ""
        field = None if position in used else _Column(grid, position, rows).seems_to_hold(offered)
        if field or reply:
            likeliest = field or (offered[0] if reply == IGNORE else Field(reply))
            alike = [name for name in offered if (name in _DATES) == (likeliest in _DATES)]
            choices = [(name.value, _words(name, grid, position)) for name in (likeliest, *alike)]
            seems = f" {_SEEMS[field]}" if field else " is not a known column"
            questions[heading] = Question(
                heading=heading,
                where=where,
                text=f'"{heading}"{seems}. What does it hold?',
                choices=(*dict.fromkeys(choices), _IGNORE),
                reply=reply,
            )
    may_find_better = any(q.choices[0][0] == Field.DAY0 and not q.reply for q in questions.values())
    if not may_find_better and (heading := _first_receipt_on_follow_ups(grid, rows)):
        questions[heading] = Question(
            heading=heading,
            where=where,
            text=f'Follow-ups have no day 0 but "{heading}". What does it hold?',
            choices=(
                (Field.DAY0.value, "Each report's own day 0, a follow-up's too"),
                (IGNORE, "Only the day on which the case first came: use another column"),
            ),
            reply=grid.mapping.reply_to(heading),
        )
    return tuple(questions.values())


def _first_receipt_on_follow_ups(grid: Grid, rows: list[int]) -> str:
    """Its heading, unless a person chose it, or it changes between the versions of a case."""
    at, read = grid.match.positions.get(Field.DAY0), grid.values
    is_open = Field.DAY0 not in grid.mapping.columns and Field.VERSION in read
    if at is None or not is_open or grid.match.kinds[at] not in FIRST_RECEIPTS:
        return ""
    if not any(read[Field.VERSION][place].startswith(FOLLOW_UP) for place in rows):
        return ""
    days = {(read[Field.CASE][place], read[Field.DAY0][place]) for place in rows}
    return heading_at(grid.table, at) if len(days) == len(dict(days)) else ""


def _words(name: Field, grid: Grid, position: int) -> str:
    said = f"The {label(name, grid.block)}" if name is Field.DATE else REPLIES[name]
    read = grid.match.positions.get(name, position) if name in _DATES else position
    return said if read == position else f'{said}, in place of "{heading_at(grid.table, read)}"'


class _Column:
    """An unread column, on the lines that are rows."""

    def __init__(self, grid: Grid, position: int, rows: list[int]) -> None:
        self._grid, self._position, self._rows = grid, position, rows + grid.joined
        self._heading = heading_at(grid.table, position)
        self._kind = grid.match.kinds[position] if grid.match.kinds else ""
        self._cells = grid.table.column(position)
        self._values = list(dict.fromkeys(map(self._cells.__getitem__, self._rows)))
        self._sample = _said(self._values[:_SAMPLE])

    def seems_to_hold(self, offered: list[Field]) -> Field | None:
        mapping = self._grid.mapping
        # To choose a field's column answers for its other candidates, unless they tell worse.
        field = field_of_kind(self._kind, self._grid.block)
        is_replied = field in _DATES and field in map(mapping.reply_to, self._grid.table.header)
        if is_replied or not self._sample:
            return None
        if field in mapping.columns:
            signs = self._worse_than_the_chosen(field) if mapping.columns[field] else iter(())
        elif are_dates(self._sample):
            signs = self._signs_in_dates()
        else:
            if len(self._values) > _SAMPLE and not self._says("fatal", "failed"):
                # Ids say nothing, and are slow to search.
                self._rows = [at for at in self._rows if not _ID.fullmatch(self._cells[at])]
                self._values = list(filterfalse(_ID.fullmatch, self._values))
            signs = chain(self._signs_of_seriousness(), self._signs_of_status())
        return next(
            (n for n in signs if n in offered and mapping.columns.get(n, "") is not None), None
        )

    def _says(self, *names: str) -> bool:
        return any(has_sign(name, self._heading) for name in names)

    def _worse_than_the_chosen(self, field: Field) -> Iterator[Field]:
        if field is Field.SERIOUSNESS:
            yield from self._signs_of_seriousness()
        elif field in (*_STATUSES.values(), Field.ACK_STATUS) and self._tells_bad_news(False):
            yield field

    def _signs_in_dates(self) -> Iterator[Field]:
        block, read = self._grid.block, self._grid.values
        if self._says("fatal") and self._below(Seriousness.FATAL):
            yield Field.FATAL
        is_harmless = self._says("clinical", "clerical", "fatal", "criterion", "receipt")
        if is_harmless or block is Block.ACKS or self._kind in FIRST_RECEIPTS:
            return
        if self._says("ack", "reply") and Field.ACK_DATE not in read:
            yield Field.ACK_DATE
        if self._says("ack"):
            return
        if self._may_be_the_arrival():
            yield Field.DATE
        if self._says("logged") and Field.LOG_DATE not in read:
            yield Field.LOG_DATE
        is_of_the_exchange = self._says("sent") or self._kind.endswith("received")
        if self._says("day0") and not is_of_the_exchange and self._differs(Field.DAY0):
            yield Field.DAY0
        if self._says(_OWN_DATES.get(block, "sent")) and self._differs(Field.DATE):
            yield Field.DATE
        is_known = self._kind or self._says("sent", "day0", "reply", "logged")
        if not is_known and self._differs(Field.DATE) and self._differs(Field.DAY0):
            yield from (Field.DAY0, Field.DATE)

    def _may_be_the_arrival(self) -> bool:
        """A "Receipt Date" that never follows day 0 is the day on which the sender got the case."""
        read = self._grid.values
        if self._grid.block is not Block.INBOUND or not self._differs(Field.DATE):
            return False
        return all(read[Field.DATE][at] <= read[Field.DAY0][at] for at in self._grid.rows())

    def _differs(self, name: Field) -> bool:
        """Whether some row has another date here than the one that was read."""
        reader = self._grid.reader(Field.DAY0, self._position)
        days = self._grid.values.get(name) or [None] * len(self._cells)
        pairs = {(self._cells[place], days[place]) for place in self._rows}
        return any(
            reader[cell] != day and (isinstance(reader[cell], date) or is_date(cell.strip()))
            for cell, day in pairs
        )

    def _signs_of_status(self) -> Iterator[Field]:
        block, read = self._grid.block, self._grid.values
        status = _STATUSES.get(block, Field.STATUS)
        is_clinical = self._says("clinical") and not self._says("sent", "ack")
        is_a_person = has_sign("person", self._heading) and not any(map(meanings, self._sample))
        if (
            is_clinical
            or is_a_person
            or (status is Field.LOG_STATUS and Field.LOG_DATE not in read)
        ):
            return
        is_clerical = self._says("clerical") or bool(self._kind and not self._says("status"))
        is_brief = len(self._values) < _SHORT and all(map(_is_brief, self._sample))
        is_good = all(meanings(text) & _GOOD_NEWS or flag(text) for text in self._sample)
        if is_brief and not is_good and any(has_sign("receipt", text) for text in self._sample):
            yield Field.MESSAGE_TYPE
        is_an_answer = self._says("ack", "reply") and not self._says("receipt")
        if is_an_answer and is_brief and not is_clerical and Field.ACK_STATUS not in read:
            yield Field.ACK_STATUS
        if self._tells_bad_news(is_clerical):
            yield status
        is_open = block is Block.OUTBOUND or (block is Block.ACKS and Field.STATUS not in read)
        is_named = self._says("status") or (self._says("sent", "reply") and are_flags(self._sample))
        if is_open and is_named and is_brief and not (is_good or is_clerical):
            yield status

    def _tells_bad_news(self, is_clerical: bool) -> bool:
        """Only a row that passes for sound can be the worse for it."""
        read = self._grid.values
        known = [read[name] for name in (*_STATUSES.values(), Field.ACK_STATUS) if name in read]
        texts = (
            {self._cells[at] for at in self._rows if all(each[at] in _SOUND for each in known)}
            if known
            else set(self._values)
        )
        if self._says("failed", "cancelled", "rejected", "unsent"):
            return any(flag(text) is not False for text in _said(texts))
        if self._grid.block in (Block.INBOUND, Block.LOG):
            return self._says("status") and not is_clerical and any(map(tells_of_rejection, texts))
        if has_sign("unsent", "\n".join(texts)):
            return True
        # "AR" and "02" are rejections only under a heading that says so.
        shortest = 0 if self._says("status", "ack") else 3
        words = [t for t in texts if shortest <= len(t) < _SHORT and not _DIGITS.search(t)]
        return any(
            meanings(text) & {"failed", "cancelled"}
            or (not is_clerical and (meanings(text) & _BAD_NEWS or tells_of_rejection(text)))
            for text in words
        )

    def _signs_of_seriousness(self) -> Iterator[Field]:
        if Field.SERIOUSNESS not in self._grid.values or "country" in self._kind:
            return
        can_say_fatal = Field.FATAL in self._grid.values
        is_clinical, is_a_reaction = self._says("clinical"), self._says("reaction", "status")
        is_strange = not (self._kind or self._says(*_KNOWN))
        if self._says("fatal") or not is_clinical or (is_a_reaction and not can_say_fatal):
            texts = self._below(Seriousness.FATAL)
            if self._says("fatal"):
                is_telling = any(flag(text) is not False for text in texts)
            elif is_strange and not can_say_fatal and are_flags(self._sample):
                is_telling = any(flag(text) and not text.isdigit() for text in texts)
            else:
                is_telling = says_fatal("\n".join(t for t in texts if is_strange or t != "LT"))
            if is_telling:
                yield Field.FATAL
        if len(self._values) < _SAMPLE:
            mild = [t for t in self._below(Seriousness.SERIOUS) if "non_serious" not in meanings(t)]
            is_named = self._says("criterion", "serious") and not has_sign(
                "not_serious", self._heading
            )
            if any(
                flag(text) is not False if is_named else not is_clinical and _is_grave(text)
                for text in mild
            ):
                yield Field.CRITERION

    def _below(self, tier: Seriousness) -> list[str]:
        """What the column says of the rows that are less serious than this."""
        tiers = self._grid.values.get(Field.SERIOUSNESS, [])
        places = (at for at in self._rows if tiers and tiers[at] not in (Seriousness.FATAL, tier))
        return _said({self._cells[place] for place in places})


def _said(cells: Iterable[str]) -> list[str]:
    texts = map(cleaned, cells)
    return [text for text in texts if len(text) > _LONGEST_NOTHING or not says_nothing(text)]


def _is_brief(text: str) -> bool:
    """As a status is, where ids and remarks are not."""
    return len(text) < _SHORT and not looks_like_id(text)


def _is_grave(text: str) -> bool:
    return has_sign("criterion", text) or ("serious" in meanings(text) and len(text) > 1)
