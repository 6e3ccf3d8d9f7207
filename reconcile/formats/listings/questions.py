"""Asks about each unread column that could change the answer, and about no other."""

from collections.abc import Iterator
from datetime import date
from functools import cached_property

from agreements.contract.procedures import Block
from reconcile.engine.records import Seriousness
from reconcile.formats.listings import statuses
from reconcile.formats.listings.cells import cleaned, tells_of_rejection
from reconcile.formats.listings.column_kinds import are_dates, are_flags
from reconcile.formats.listings.fields import REPLIES, Field, fields_of, label
from reconcile.formats.listings.grid import Grid
from reconcile.formats.listings.headings import field_of_kind
from reconcile.formats.listings.layout import is_date, looks_like_id
from reconcile.formats.listings.listing import Question
from reconcile.formats.listings.mapping import IGNORE
from reconcile.formats.listings.statuses import flag
from reconcile.formats.listings.table_problems import heading_at
from reconcile.formats.vocabulary import has_sign, meanings, sign, words

_IGNORE = (IGNORE, "Nothing that bears on the reconciliation")
_SAMPLE = 200
_SHORT = 40  # characters, in a status
_BAD_NEWS = {"failed", "cancelled", "scheduled", "pending", "rejected"}
_GOOD_NEWS = {"sent", "accepted", "acknowledged"}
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
    questions = {}
    for position, written in enumerate(grid.table.header):
        heading = heading_at(grid.table, position)
        reply = grid.mapping.reply_to(written.strip() or heading)
        reply = reply if reply in (IGNORE, *offered) else ""
        field = None if position in used else _Column(grid, position, rows).seems_to_hold(offered)
        if field or reply:
            likeliest = field or (offered[0] if reply == IGNORE else Field(reply))
            alike = [name for name in offered if (name in _DATES) == (likeliest in _DATES)]
            choices = [(name.value, _words(name, grid.block)) for name in (likeliest, *alike)]
            seems = f" {_SEEMS[field]}" if field else " is not a known column"
            questions[heading] = Question(
                heading=heading,
                where=f"{grid.problems.name}, {grid.sheet.place(grid.table.header_index)}",
                text=f'"{heading}"{seems}. What does it hold?',
                choices=(*dict.fromkeys(choices), _IGNORE),
                reply=reply,
            )
    return tuple(questions.values())


def _words(name: Field, block: Block) -> str:
    return f"The {label(name, block)}" if name is Field.DATE else REPLIES[name]


class _Column:
    """An unread column, on the lines that are rows."""

    def __init__(self, grid: Grid, position: int, rows: list[int]) -> None:
        self._grid, self._position, self._rows = grid, position, rows + grid.joined
        self._heading = heading_at(grid.table, position)
        self._kind = grid.match.kinds[position] if grid.match.kinds else ""
        self._cells = grid.table.column(position)

    def seems_to_hold(self, offered: list[Field]) -> Field | None:
        # A mapping that chose a field's column, or none, has answered for the known ones.
        field = field_of_kind(self._kind, self._grid.block)
        is_replied = field in map(self._grid.mapping.reply_to, self._grid.table.header)
        if field in self._grid.mapping.columns or (is_replied and field in _DATES):
            return None
        if not self._sample:
            return None
        signs = self._signs_in_dates() if are_dates(self._sample) else self._signs_in_words()
        unwanted = {name for name, heading in self._grid.mapping.columns.items() if not heading}
        return next((name for name in signs if name in offered and name not in unwanted), None)

    def _says(self, *names: str) -> bool:
        return any(has_sign(name, self._heading) for name in names)

    @cached_property
    def _values(self) -> list[str]:
        return list(dict.fromkeys(map(self._cells.__getitem__, self._rows)))

    @cached_property
    def _sample(self) -> list[str]:
        texts = map(cleaned, self._values[:_SAMPLE])
        return [text for text in texts if not statuses.says_nothing(text)]

    def _below(self, tier: Seriousness) -> list[str]:
        """What the column says of the rows that are less serious than this."""
        tiers = self._grid.values.get(Field.SERIOUSNESS, [])
        enough = (Seriousness.FATAL, tier)
        cells = {self._cells[place] for place in self._rows if tiers and tiers[place] not in enough}
        return [text for text in map(cleaned, cells) if not statuses.says_nothing(text)]

    def _signs_in_dates(self) -> Iterator[Field]:
        block = self._grid.block
        if self._says("fatal") and self._below(Seriousness.FATAL):
            yield Field.FATAL
        if block is Block.ACKS or self._says(
            "clinical", "clerical", "fatal", "criterion", "receipt"
        ):
            return
        is_known = bool(self._kind) or self._says("sent", "day0", "ack", "reply", "logged")
        if self._says("ack", "reply") and Field.ACK_DATE not in self._grid.values:
            yield Field.ACK_DATE
        if (
            self._says("logged")
            and block is Block.INBOUND
            and Field.LOG_DATE not in self._grid.values
        ):
            yield Field.LOG_DATE
        is_first = self._kind in ("initial_receipt", "first_receipt")
        is_day0 = self._says("day0") and not (is_first or self._says("ack", "sent"))
        is_own = field_of_kind(self._kind, block) is Field.DATE
        own = (
            "sent"
            if block in (Block.OUTBOUND, Block.PARTNER_SENT)
            else "logged"
            if block is Block.LOG
            else "received"
        )
        if (
            is_day0
            and not (is_own or self._kind.endswith("received"))
            and self._differs(Field.DAY0)
        ):
            yield Field.DAY0
        if self._says(own) and not (is_first or self._says("ack")) and self._differs(Field.DATE):
            yield Field.DATE
        if not is_known and self._differs(Field.DATE) and self._differs(Field.DAY0):
            yield from (Field.DAY0, Field.DATE)

    def _differs(self, name: Field) -> bool:
        """Whether some row has another date here than the one that was read."""
        reader = self._grid.reader(Field.DAY0, self._position)
        days = self._grid.values.get(name) or [None] * len(self._cells)
        pairs = {(self._cells[place], days[place]) for place in self._rows}
        return any(
            reader[cell] != day and (isinstance(reader[cell], date) or is_date(cell.strip()))
            for cell, day in pairs
        )

    def _signs_in_words(self) -> Iterator[Field]:
        yield from self._signs_of_seriousness()
        if self._says("clinical") and not self._says("sent", "ack", "status"):
            return
        status = {Block.OUTBOUND: Field.SEND_STATUS, Block.INBOUND: Field.LOG_STATUS}.get(
            self._grid.block, Field.STATUS
        )
        if status is Field.LOG_STATUS and Field.LOG_DATE not in self._grid.values:
            return
        is_clerical = self._says("clerical") or bool(self._kind and not self._says("status"))
        if self._grid.block is Block.ACKS and any(map(_is_receipt, self._sample)):
            if not any(meanings(text) & _GOOD_NEWS for text in self._sample):
                yield Field.MESSAGE_TYPE
        if self._says("ack", "reply") and not is_clerical and self._is_like_a_status():
            if Field.ACK_STATUS not in self._grid.values:
                yield Field.ACK_STATUS
        if self._tells_bad_news(is_clerical):
            yield status
        is_unknown = not all(meanings(text) & _GOOD_NEWS or flag(text) for text in self._sample)
        is_open = status is Field.SEND_STATUS or (
            self._grid.block is Block.ACKS and Field.STATUS not in self._grid.values
        )
        if is_open and is_unknown and not (is_clerical or self._says("clinical")):
            is_a_flag = self._says("sent", "reply") and are_flags(self._sample)
            if is_a_flag or (self._says("status") and self._is_like_a_status()):
                yield status

    def _is_like_a_status(self) -> bool:
        """Few short values, where ids, names and remarks are many or long."""
        return len(self._values) < _SHORT and not any(
            len(text) > _SHORT or looks_like_id(text) for text in self._sample
        )

    def _tells_bad_news(self, is_clerical: bool) -> bool:
        grid = self._grid
        # Only a row that passes for sound can be the worse for it.
        read = grid.values.get(Field.SEND_STATUS) or grid.values.get(Field.STATUS)
        answers = grid.values.get(Field.ACK_STATUS)
        texts = {
            self._cells[place]
            for place in self._rows
            if (not read or read[place] in ("sent", True))
            and (not answers or answers[place] != "rejected")
        }
        if self._says("failed", "cancelled", "unsent") and not is_clerical:
            return any(
                not statuses.says_nothing(t) and flag(t) is not False for t in map(cleaned, texts)
            )
        if sign("unsent").search(words("\n".join(texts))):
            return True
        if grid.block in (Block.INBOUND, Block.LOG):
            return self._says("status") and not is_clerical and any(map(tells_of_rejection, texts))
        short = [cleaned(text) for text in texts if len(text) < _SHORT] if len(texts) < 5000 else []
        bad = {"failed", "cancelled"} if is_clerical else _BAD_NEWS
        return any(
            not text.isdigit()
            and len(text) > 2
            and (meanings(text) & bad or (tells_of_rejection(text) and not is_clerical))
            for text in short
        )

    def _signs_of_seriousness(self) -> Iterator[Field]:
        if Field.SERIOUSNESS not in self._grid.values:
            return
        can_say_fatal = Field.FATAL in self._grid.values
        if self._says("fatal"):
            if any(flag(text) is not False for text in self._below(Seriousness.FATAL)):
                yield Field.FATAL
        elif not (self._kind.startswith("country") or (can_say_fatal and self._says("clinical"))):
            is_prose = self._says("clinical") and not self._says("reaction")
            texts = [] if is_prose else self._below(Seriousness.FATAL)
            if statuses.says_fatal(
                "\n".join(
                    text for text in texts if text.upper() != "LT" or self._is_about_nothing_known()
                )
            ):
                yield Field.FATAL
        mild = self._below(Seriousness.SERIOUS) if self._is_like_a_status() else []
        is_named = (
            self._says("criterion", "serious") and not self._says("reaction")
        ) or self._kind == "event_seriousness"
        if is_named and not words(self._heading).startswith(("non", "not")):
            if any(
                flag(text) is not False and "non_serious" not in meanings(text) for text in mild
            ):
                yield Field.CRITERION
        elif not self._says("clinical") and any(
            has_sign("criterion", text) or "serious" in meanings(text) - {"yes"} for text in mild
        ):
            yield Field.CRITERION
        if self._is_about_nothing_known() and not can_say_fatal and are_flags(self._sample):
            if any(flag(text) and not text.isdigit() for text in self._below(Seriousness.FATAL)):
                yield Field.FATAL

    def _is_about_nothing_known(self) -> bool:
        known = ("clinical", "clerical", "criterion", "serious", "sent", "ack", "reply", "day0")
        return not (self._kind or self._says(*known, "logged", "failed", "status"))


def _is_receipt(text: str) -> bool:
    return len(text) < _SHORT and has_sign("receipt", text)
