"""Has a person check what cannot be read with certainty: a PDF, a picture, an unread attachment."""

import hashlib
import re
from collections.abc import Iterator
from dataclasses import replace

from cxr_site.text import squash
from reconcile.engine.wording import counted
from reconcile.formats.listings.layout import filled, looks_like_id
from reconcile.formats.listings.listing import Listing, ListingProblem, Question
from reconcile.formats.listings.mapping import CHECKED
from reconcile.formats.listings.opening import Opened
from reconcile.formats.listings.parts import Mappings
from reconcile.formats.listings.tables import Table

_CASES = (
    r"(?:cases?|records?|rows?|reports?|icsrs?|entries|lines?|items?|\w{0,20}f[aä]lle?n?"
    r"|\w{0,20}meldung(?:en)?|berichte?|cas|rapports?|d[eé]clarations?|notifications?|signalements?"
    r"|cas[oi]s?|informes?|reportes?|notificaci[oó]n(?:es)?|segnalazion[ei]|schede|relatos?"
    r"|notifica[cç](?:[aã]o|[oõ]es)|件)"
)
_FILLER = (
    rf"(?:{_CASES}|\(s\)|number|no\.?|count|of|der|de|di|total[e]?|gesamt|anzahl|sent|received"
    r"|listed|submitted|transmitted|found|selected|exchanged|in|this|the|for|period|listing|reported"
    r"|reporting|month|des?|du|dei|delle|del|en|el|la|le|im|nel|no|sur|pour|mois|mes|mese|mês"
    r"|\w{0,10}(?:monat|zeitraum)|p[eé]r[ií]od[eo]|(?:gemeldet|[uü]bermittelt|weitergeleitet"
    r"|(?:ge|ver)sendet|erhalten|eingegangen|transmis|envoy|re[cç]u|enviad|recibid|recebid|reportad"
    r"|notificad|inviat|ricevut|trasmess)\w{0,3})"
)
_TOTAL_WORD = (
    r"(?:(?:grand |sub-?)?total[e]?|gesamt(?:zahl|anzahl)?|insgesamt|summe|anzahl|count"
    r"|合計(?:件数|症例数)?|総数|[総全]?件数|症例数"
    rf"|(?:number|no\.?|nombre|n[uú]mero) (?:of|de|di)(?= {_CASES}))"
)
_CASE_NUMBER = re.compile(r"[A-Za-z0-9]+(?:[-/_][A-Za-z0-9]+)*")
_NO_DIGITS = str.maketrans("123456789", "0" * 9)
_NUMBER = r"(\d{1,3}(?:[,.]\d{3})+|\d{1,6})"
_TOTAL = re.compile(
    rf"(?:^|\s){_TOTAL_WORD}(?: {_FILLER}){{0,6}}[\s:=：]*{_NUMBER}"
    rf"(?:\s?{_CASES}\b|\.?$|[,;]? (?!pages|seiten)\D)"
    rf"|^{_NUMBER} {_CASES}(?: {_FILLER}){{0,4}}\.?$",
    re.I,
)


def with_checks(listings: list[Listing], opened: Opened, mappings: Mappings) -> list[Listing]:
    """Each listing of such a file holds the same question, so that one reply settles all."""
    listings = list(listings)
    read = [at for at, listing in enumerate(listings) if listing.block]
    in_doubt: dict[tuple[str, str], list[Table]] = {}
    for part in opened.parts:
        if isinstance(part.content, Table) and part.content.sheet.doubt:
            in_doubt.setdefault((part.file, part.digest), []).append(part.content)

    def ask(at: int, file: str, digest: str, text: str, words: str, *, holds: bool) -> None:
        code = digest[:12]
        is_checked = any(mapping.reply_to(code) == CHECKED for mapping in mappings.values())
        question = Question(
            heading=code,
            where=file,
            text=text,
            choices=((CHECKED, words),),
            reply=CHECKED if is_checked else "",
            holds_the_file=holds,
        )
        listings[at] = replace(listings[at], questions=(*listings[at].questions, question))

    for (file, digest), tables in in_doubt.items():
        own = [at for at in read if (listings[at].file, listings[at].digest) == (file, digest)]
        if not own or any(listings[at].errors for at in own):
            continue
        sheet, counting = tables[0].sheet, [listings[at] for at in own if listings[at].columns]
        counting = [listing for listing in counting if not listing.part_of] or counting
        rows = counted(sum(listing.account.read for listing in counting), "row")
        text = f"This file {sheet.doubt}. Compare it with the {rows} read from it."
        if sheet.pages:
            totals = [(table, list(_totals_in(table))) for table in tables]
            if problem := _wrong_total(file, totals, counting):
                first = listings[own[0]]
                listings[own[0]] = replace(first, problems=(*first.problems, problem))
                continue
            has_a_total = any(found for _, found in totals)
            text += " Its printed total agrees." if has_a_total else " No printed total was found."
        words = "I have compared them, and they agree"
        for at in own:
            ask(at, file, digest, text, words, holds=bool(sheet.pages))
    for each in opened.unread if read else ():
        text = f"This file {each.cause}, and was not read. Does it list any cases?"
        ask(read[0], each.file, each.digest, text, "I have looked: it lists no others", holds=False)
    for file, letter in opened.letters.items() if read else ():
        if names := _other_cases_in(letter, listings):
            text = f"This e-mail's text names {', '.join(names[:5])}, which no listing in it has."
            digest = hashlib.sha256(letter.encode()).hexdigest()
            ask(read[0], file, digest, text, "I have read it: no case is left out", holds=False)
    return listings


def _other_cases_in(letter: str, listings: list[Listing]) -> list[str]:
    """Words that differ from a listed case number only in their digits."""
    named = dict.fromkeys(word for word in _CASE_NUMBER.findall(letter) if looks_like_id(word))
    rows = (entry.row for listing in listings if named for entry in listing.entries)
    cases = {squash(getattr(row, "case", "") or getattr(row, "reference", "")) for row in rows}
    shapes = {case.translate(_NO_DIGITS) for case in cases}
    return [
        name
        for name in named
        if squash(name) not in cases and squash(name).translate(_NO_DIGITS) in shapes
    ]


def _totals_in(table: Table) -> Iterator[tuple[int, int]]:
    """Each with the index of its line."""
    for index in table.body:
        if total := _TOTAL.search(" ".join(filled(table.sheet.rows[index]))[:200]):
            yield int(re.sub(r"\D", "", total[1] or total[2])), index


def _wrong_total(
    file: str, totals: list[tuple[Table, list[tuple[int, int]]]], listings: list[Listing]
) -> ListingProblem | None:
    """A total may be of a page, a group, a table or all, and count lines, reports or cases."""
    in_all = {sum(counts) for counts in zip(*map(_counts, listings), strict=True)} or {0}
    for table, found in totals:
        body = set(table.body)
        own = [each for each in listings if any(entry.line - 1 in body for entry in each.entries)]
        right = {count for each in own or listings for count in _counts(each)} | in_all
        if table.header and not own:
            right.add(0)
        if found and not right & {max(found)[0], sum(total for total, _ in found)}:
            total, index = max(found)
            read = sum(each.account.read for each in own or listings)
            cause = (
                f"the printed total is {total}, but {counted(read, 'row')} could be read: "
                "ask for the listing as a spreadsheet"
            )
            return ListingProblem(f"{file}, {table.sheet.place(index)}", cause)
    return None


def _counts(listing: Listing) -> tuple[int, int, int]:
    account = listing.account
    reports = account.read + account.set_aside
    cases = {getattr(entry.row, "case", entry.line) for entry in listing.entries}
    return reports, reports + account.joined, len(cases)
