"""What each column of a table holds, by its heading and, where that is not enough, its values."""

import re
from collections.abc import Callable
from itertools import islice, permutations

from reconcile.formats.listings import statuses
from reconcile.formats.listings.cells import bare_version, parse_any_version
from reconcile.formats.listings.cleaning import cleaned
from reconcile.formats.listings.headings import kind_of
from reconcile.formats.listings.layout import filled, is_date, is_label, parses
from reconcile.formats.listings.tables import Table
from reconcile.formats.vocabulary import has_sign, meanings

_VALUES_TRIED = 200
_LONGEST_HEADING = 200
_E2B_PREFIX = re.compile(r"[A-Z]{2}-.{1,60}-")
# These headings stand over dates in one export, and over Y and N in another.
_FLAG_OR_DATE = {"sent": "sent_flag", "other_sent": "sent_flag", "acknowledged": "ack_flag"}
_CHECKED = {*_FLAG_OR_DATE, "message_type", "kind", "direction", ""}


def column_kinds(table: Table) -> list[str]:
    """Empty for a column that is not known for certain. `questions` looks at those."""
    kinds = list(map(kind_of, table.header))
    for at, (kind, heading) in enumerate(zip(kinds, table.header, strict=True)):
        if kind in _CHECKED and 0 < len(heading) <= _LONGEST_HEADING:
            kinds[at] = _by_values(kind, heading, values_of(table, at))
    # "Follow-up" in one column, and its number in another.
    versions = {
        at: values_of(table, at) for at, kind in enumerate(kinds) if kind.endswith("version")
    }
    numbered = [at for at, texts in versions.items() if not any(map(_is_a_version_word, texts))]
    if len(versions) == 2 and len(numbered) == 1:
        kinds[sum(versions) - numbered[0]] = "version_words"
    # "Serious" over Yes and No, and "Seriousness" over the criteria.
    tiers = {
        at: values_of(table, at) for at, kind in enumerate(kinds) if kind.endswith("seriousness")
    }
    criteria = [at for at, texts in tiers.items() if all(map(_is_a_criterion, texts))]
    for at in criteria if len(criteria) < len(tiers) else ():
        kinds[at] = "criteria"
    # "Case" over 004101, and "UID" over NO-ACME-004101.
    numbers = [at for at, kind in enumerate(kinds) if kind in ("case", "other_case", "rarer_case")]
    for own, wrapped in permutations(numbers, 2) if len(numbers) == 2 else ():
        if _wraps(table.column(wrapped), table.column(own)):
            kinds[wrapped] = "" if "worldwide_id" in kinds else "worldwide_id"
    return kinds


def _wraps(longer: list[str], own: list[str]) -> bool:
    """As E2B does, which puts a country and a company before the company's own number."""
    pairs = [(one.strip(), other.strip()) for one, other in zip(longer, own, strict=True) if one]
    return bool(pairs) and all(
        _E2B_PREFIX.fullmatch(one.removesuffix(other)) for one, other in pairs
    )


def _is_a_criterion(text: str) -> bool:
    return has_sign("criterion", text) or statuses.says_fatal(text)


def _is_a_version_word(text: str) -> bool:
    return parses(parse_any_version, text)


def values_of(table: Table, position: int) -> list[str]:
    """The first of a column's different values."""
    lines = dict(zip(table.column(position), table.body, strict=True))
    texts = (
        cleaned(cell)
        for cell, index in islice(lines.items(), _VALUES_TRIED)
        if not _is_a_footer(table.sheet.rows[index])
    )
    return [text for text in texts if not statuses.says_nothing(text)]


def _is_a_footer(cells: list[str]) -> bool:
    return len(cells) - cells.count("") < 3 and any(map(is_label, filled(cells)[:1]))


def are_flags(values: list[str]) -> bool:
    return all(statuses.flag(text) is not None for text in values)


def are_dates(values: list[str]) -> bool:
    return sum(map(is_date, values)) * 2 > len(values)


def _by_values(kind: str, heading: str, values: list[str]) -> str:
    def says(name: str) -> bool:
        return has_sign(name, heading)

    def some(parse: Callable[[str], object]) -> bool:
        return any(parses(parse, text) for text in values)

    if kind in _FLAG_OR_DATE:
        if values and are_flags(values):
            return _FLAG_OR_DATE[kind]
        is_status = not any(map(is_date, values)) and some(statuses.ack_status)
        return "other_ack_status" if kind == "acknowledged" and is_status else kind
    if kind == "direction":
        return kind if any(meanings(text) & {"inbound", "outbound"} for text in values) else ""
    if not kind and _are_message_types(values):
        return "message_type"
    if kind or says("type"):
        if found := _kind_of_type(kind, values):
            return found
        if kind:
            return ""
    if says("fatal") or says("criterion"):
        others = [text for text in values if not statuses.is_a_fatal_mark(text)]
        if says("not_fatal") or says("date") or not are_flags(others if says("fatal") else values):
            return ""
        return "fatal_flag" if says("fatal") else "criterion_flag"
    if says("serious") and any(has_sign("criterion", t) or statuses.says_fatal(t) for t in values):
        return "criteria"
    if says("clerical") or (says("receipt") and not says("status")):
        return ""
    if says("ack"):
        return "" if says("receipt") else _kind_of_acknowledgement(heading, values)
    if says("sent") and says("status") and not says("date"):
        return "send_status"
    if says("failed") and values and are_flags(values):
        return "failed_flag" if says("sent") or "failed" in meanings(heading) else ""
    if says("outcome") and not (says("logged") or some(statuses.send_status)):
        return "" if are_dates(values) or says("challenge") or says("clerical") else "outcome"
    if _are_outcomes(values) and not (says("challenge") or says("sent")):
        return "outcome"
    return "" if says("clinical") or not values else _loose_kind(heading, values)


def _loose_kind(heading: str, values: list[str]) -> str:
    """Columns of these kinds are read only where a listing has no better column."""
    if are_dates(values):
        if has_sign("first_receipt", heading):
            return "first_receipt"
        if has_sign("aware", heading):
            return "some_day0"
        if has_sign("sent", heading):
            return "some_sent"
        is_received = has_sign("received", heading) and has_sign("gateway", heading)
        return "some_received" if is_received else ""
    if has_sign("product", heading) and not are_flags(values):
        return "some_product"
    if has_sign("routing", heading):
        return "sender" if has_sign("origin", heading) else "recipient"
    if has_sign("version", heading) and all(
        bare_version(text) is not None or _is_a_version_word(text) for text in values
    ):
        return "some_version"
    known = sum(parses(statuses.send_status, text) for text in values)
    return "some_status" if has_sign("status", heading) and known * 2 > len(values) else ""


def _are_outcomes(values: list[str]) -> bool:
    """Where some patients recovered, the other values tell what became of the rest."""
    return sum(
        has_sign("recovery", text) and statuses.rules_out_death(text) for text in values
    ) * 3 >= max(len(values), 1)


def _are_message_types(values: list[str]) -> bool:
    """Reports beside their acknowledgements, whatever the heading."""
    if not all(parses(statuses.message_type, text) for text in values):
        return False
    return {"report", "ack"} <= set(map(statuses.message_type, values))


def _kind_of_type(kind: str, values: list[str]) -> str:
    """A column headed "Report Type" may hold Initial, Spontaneous or MDN."""
    if any(has_sign("receipt", text) or has_sign("ack", text) for text in values):
        is_a_type = kind == "message_type" or all(parses(statuses.message_type, t) for t in values)
        return "message_type" if is_a_type else ""
    named = [text for text in values if not text.isdigit()]
    if sum(parses(parse_any_version, text) for text in named) * 2 > len(values):
        return "rarer_version"
    return "kind" if sum(map(bool, map(statuses.report_kind, values))) * 2 > len(values) else ""


def _kind_of_acknowledgement(heading: str, values: list[str]) -> str:
    if are_dates(values) or (not values and has_sign("date", heading)):
        return "other_acknowledged"
    is_a_status = has_sign("status", heading) or (
        values and all(parses(statuses.ack_status, text) for text in values)
    )
    return "other_ack_status" if is_a_status and not has_sign("failed", heading) else ""
