"""Finds the ids that a note names, in any spelling that R-1 allows."""

import re
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass
from enum import StrEnum

from cxr_site.text import DASHES, squash
from reconcile.engine.records import AMENDMENT, INITIAL, NULLIFICATION, Pack
from reconcile.engine.references import DIGITS, CaseIndex


class IdKind(StrEnum):
    TRANSMISSION = "transmission"
    ACKNOWLEDGEMENT = "acknowledgement"
    RECEIPT = "receipt"
    LOG_ROW = "log row"
    LISTING_ROW = "listing row"  # a row of blocks 7 to 9
    AMENDMENT = "amendment"
    CASE = "case"
    PARTNER_CASE = "partner case"
    LOCAL_CASE = "local case"  # our number for a log row's case
    PRODUCT = "product"
    VERSION = "version"


@dataclass(frozen=True, slots=True)
class Mention:
    start: int
    end: int
    kind: IdKind
    id: str  # as the pack prints it; if the pack does not hold it, as the note does
    held: bool = True


_ROW_KINDS = {
    "TX": IdKind.TRANSMISSION,
    "ACK": IdKind.ACKNOWLEDGEMENT,
    "RX": IdKind.RECEIPT,
    "LG": IdKind.LOG_ROW,
    "PS": IdKind.LISTING_ROW,
    "PR": IdKind.LISTING_ROW,
    "EC": IdKind.LISTING_ROW,
    "AMD": IdKind.AMENDMENT,
}
_CASE_KINDS = (IdKind.CASE, IdKind.PARTNER_CASE, IdKind.LOCAL_CASE)
_MOST_WORDS_IN_AN_ID = 10
# Japanese puts no space between one id and the next either: "MAH-26-14123FU1".
_WORD = re.compile(r"(?:[^\W_](?!(?<=[0-9])(?:FU[0-9]|ACK|TX|RX|LG)))*[^\W_]")
# Scripts that are written without spaces would otherwise swallow the id beside them.
_UNSPACED = re.compile("[\u0e00-\u0e7f\u2460-\u24ff\u2e80-\ud7af\uff61-\uff9f]")
# A Japanese keyboard types full-width letters, and its hyphen key gives the long-vowel mark.
_NARROW = {code + 0xFEE0: code for code in range(ord("!"), ord("~") + 1)}
_LONG_VOWEL_AS_HYPHEN = re.compile("(?<=[A-Za-z0-9])[ーｰ](?=[A-Za-z0-9])")
_JOINER = re.compile(f"[{DASHES}\\s]{{1,3}}|[/._#:]")
_RUNS_ON = re.compile(f"[{DASHES}][0-9]")
_ROW_ID = re.compile(f"({'|'.join(_ROW_KINDS)})(?:[{DASHES}][0-9]+|\\s?[0-9]{{3,}})", re.I | re.A)
_ROW_WORDS = {
    "acknowledgement": "ACK",
    "acknowledgment": "ACK",
    "transmission": "TX",
    "receipt": "RX",
    "log row": "LG",
    "amendment": "AMD",
} | {prefix.lower(): prefix for prefix in _ROW_KINDS}
_ROW_IN_WORDS = re.compile(
    rf"\b({'|'.join(_ROW_WORDS)})(?: ?(?:#|_|no\.?|number|id:?) ?| (?=0|[0-9]{{4}}))"
    r"([0-9]+)(?![-/.:]?\w)",
    re.I | re.A,
)
_ORDINALS = ("first", "second", "third", "fourth", "fifth", "sixth", "seventh", "eighth", "ninth")
_FOLLOW_UP = f"(?:f/?u|f-u|fup|follow[{DASHES} ]?up)"
_VERSION = re.compile(
    r"(?:\b|(?<=[0-9])(?=FU))"
    rf"(?:{_FOLLOW_UP}\s?(?:#|no\.?|number|[{DASHES}])?\s?(?P<number>[0-9]{{1,2}})(?![-/.]?[0-9])"
    rf"|(?P<ordinal>{'|'.join(_ORDINALS)}|[1-9](?:st|nd|rd|th))\s{_FOLLOW_UP}"
    rf"|{INITIAL}|(?-i:{NULLIFICATION}|{AMENDMENT}))\b",
    re.I | re.A,
)
# In German, French, Spanish and Japanese. After the bare word, a number may be a date or a count.
_VERSION_IN_TRANSLATION = re.compile(
    r"(?:\b(?:folge(?:meldung|bericht)|nachmeldung|suivi|seguimiento)|追加報告|続報)"
    r"\s?(?:#|nr\.?|n\.?[o°º]\.?)?\s?(?P<number>[0-9])(?![-/.:,]?[0-9]|[件日月時])"
    r"|\b(?:erst(?:meldung|bericht)|version initiale|rapport initial)\b"
    r"|\b(?:versi[oó]n|informe) inicial\b|初回報告|初報",
    re.I | re.A,
)


class HeldIds:
    """The ids that a pack holds: all that a note reader learns of it."""

    def __init__(self, ids: Mapping[IdKind, Iterable[str]]) -> None:
        """An id of two kinds is taken for the one that comes first in `IdKind`."""
        self._indexes = {kind: CaseIndex(ids[kind]) for kind in IdKind if kind in ids}
        self._openings = {
            _opening(spelling) for index in self._indexes.values() for spelling in index.spellings
        } | {_opening(prefix) for prefix in _ROW_KINDS}

    @classmethod
    def of(cls, pack: Pack) -> "HeldIds":
        ours = pack.transmissions + pack.partner_received + pack.eligible
        theirs = pack.receipts + pack.partner_sent
        listed = pack.partner_sent + pack.partner_received + pack.eligible
        amendments = pack.terms.amendments if pack.terms else ()
        products = {product for row in ours + theirs for product in row.products}
        products.update(pack.terms.products if pack.terms else ())
        products.update(amendment.product for amendment in amendments if amendment.product)
        return cls(
            {
                IdKind.TRANSMISSION: (row.id for row in pack.transmissions),
                IdKind.ACKNOWLEDGEMENT: (row.id for row in pack.acknowledgements),
                IdKind.RECEIPT: (row.id for row in pack.receipts),
                IdKind.LOG_ROW: (row.id for row in pack.log_rows),
                IdKind.LISTING_ROW: (row.id for row in listed),
                IdKind.AMENDMENT: (amendment.id for amendment in amendments),
                IdKind.CASE: (row.case for row in ours),
                IdKind.PARTNER_CASE: (row.case for row in theirs),
                IdKind.LOCAL_CASE: (row.local_case for row in pack.log_rows if row.local_case),
                IdKind.PRODUCT: products,
            }
        )

    def mentions(self, text: str) -> list[Mention]:
        """Ids and versions in order of appearance, with those that only look like held ones."""
        found = list(self._ids_in(text))
        taken = {place for mention in found for place in range(mention.start, mention.end)}
        narrow = _LONG_VOWEL_AS_HYPHEN.sub("-", text.translate(_NARROW))
        in_narrow = self._ids_in(narrow) if narrow != text else ()
        for mention in (*in_narrow, *self._rows_in_words(narrow), *_versions_in(narrow)):
            if taken.isdisjoint(span := range(mention.start, mention.end)):
                taken.update(span)
                found.append(mention)
        return sorted(found, key=lambda mention: mention.start)

    def _ids_in(self, text: str) -> Iterator[Mention]:
        words = [word.span() for word in _WORD.finditer(_UNSPACED.sub(" ", text))]
        resume_at = 0
        for place, (start, end) in enumerate(words):
            if start >= resume_at and self._may_open_an_id(text[start:end]):
                mention = self._id_starting(text, words[place : place + _MOST_WORDS_IN_AN_ID])
                if mention:
                    resume_at = mention.end
                    yield mention

    def _rows_in_words(self, text: str) -> Iterator[Mention]:
        """Such as "acknowledgement no. 60579", where the pack holds ACK-60579."""
        for match in _ROW_IN_WORDS.finditer(text):
            prefix = _ROW_WORDS[match[1].lower()]
            index = self._indexes.get(_ROW_KINDS[prefix])
            if index and len(named := index.named_by(prefix + match[2])) == 1:
                yield Mention(*match.span(), _ROW_KINDS[prefix], named[0])

    def _may_open_an_id(self, word: str) -> bool:
        return len(word) == 1 or word[0] in DIGITS or _opening(word) in self._openings

    def _id_starting(self, text: str, words: list[tuple[int, int]]) -> Mention | None:
        start, previous_end = words[0]
        best: Mention | None = None
        for word_start, end in words:
            gap = text[previous_end:word_start]
            if gap and not _JOINER.fullmatch(gap):
                break
            # "TX-1 2 days late" names TX-1, even in a pack that holds TX-12.
            if best and gap.isspace() and (best.held or best.kind not in _CASE_KINDS):
                break
            previous_end = end
            if not _RUNS_ON.match(text, end):
                mention = self._identify(text, start, end)
                if mention and (mention.held or not best or not (best.held or gap.isspace())):
                    best = mention
        return best

    def _identify(self, text: str, start: int, end: int) -> Mention | None:
        written = text[start:end]
        if (
            written[0] in DIGITS
            and squash(written).isdigit()
            and not _is_a_number(text, start, end)
        ):
            return None
        for kind, index in self._indexes.items():
            if written in index.spellings and kind not in _CASE_KINDS:
                return Mention(start, end, kind, written)
            if named := index.named_by(written):
                held = len(named) == 1
                return Mention(start, end, kind, named[0] if held else written, held)
        if row_id := _ROW_ID.fullmatch(written):
            return Mention(start, end, _ROW_KINDS[row_id[1].upper()], written, held=False)
        for kind in _CASE_KINDS:
            if kind in self._indexes and self._indexes[kind].resembles(written):
                return Mention(start, end, kind, written, held=False)
        return None


def _opening(written: str) -> str:
    return squash(written)[:2]


def _is_a_number(text: str, start: int, end: int) -> bool:
    """Whether digits could be an all-digit case number, rather than a count or a date."""
    is_a_date = re.fullmatch(r"[0-9]{4}-[0-9]{2}-[0-9]{2}", text[start:end])
    return end - start > 2 and not is_a_date and not (start and text[start - 1] in f"{DASHES}/")


def _versions_in(text: str) -> Iterator[Mention]:
    for match in _VERSION_IN_TRANSLATION.finditer(text):
        version = f"FU{match['number']}" if match["number"] else INITIAL
        yield Mention(match.start(), match.end(), IdKind.VERSION, version)
    for match in _VERSION.finditer(text):
        if match["number"]:
            version = f"FU{int(match['number'])}"
        elif ordinal := (match["ordinal"] or "").lower():
            version = f"FU{_ORDINALS.index(ordinal) + 1 if ordinal in _ORDINALS else ordinal[0]}"
        else:
            version = match[0].upper()
        yield Mention(match.start(), match.end(), IdKind.VERSION, version)
