"""Cells that say what became of a report, or how grave it is. `kind` is that of their column.

Each parser raises ValueError with the cause.
"""

import re
from functools import lru_cache
from typing import Literal

from agreements.contract.terms import ReportKind
from cxr_site.files.problems import quoted
from reconcile.engine.records import OTHER_KIND, Seriousness, Unsent
from reconcile.formats.listings.mapping import SKIP
from reconcile.formats.values import meant, parse_seriousness, parse_status
from reconcile.formats.vocabulary import has_sign, meanings, sign, words

SendStatus = Unsent | Literal["sent", "rejected"]
# "unsaid" is a blank cell, and "none" says that no acknowledgement has come.
AckStatus = Literal["rejected", "none", "unsaid", "accepted"]
MessageType = Literal["receipt", "skipped", "report", "ack"]

_SEND_STATUSES: dict[str, SendStatus] = {
    "failed": Unsent.FAILED,
    "cancelled": Unsent.CANCELLED,
    "scheduled": Unsent.SCHEDULED,
    "pending": Unsent.PENDING,
    "rejected": "rejected",
    "sent": "sent",
    "accepted": "sent",
    "acknowledged": "sent",
}
_ACK_STATUSES: dict[str, AckStatus] = {
    "accepted": "accepted",
    "rejected": "rejected",
    "acknowledged": "accepted",
    "unanswered": "none",
    "blank": "none",
}
_FLAGS = {"yes": True, "tick": True, "no": False}
_CODE_AND_WORDS = re.compile(r"(\w\w) ?[-:(=] ?([^()]+)\)?|([^()]+)\((\w\w)\)")
_CLAUSES = re.compile(r"\s-\s|[,;:/()\n|]")
# A spreadsheet strips the zero from 01 and 02.
_STRIPPED_STATUSES = {"1": True, "2": False}
_REJECTION = re.compile(
    r"(?:(?:report|message|import|load|validation|parsing) )?"
    r"(?:reject(?:ed)?\b|refused\b|fail(?:ed)?\b|(?:failure|error)\W?$|nack\b"
    r"|not (?:accepted|loaded|imported|logged)\b)",
    re.I,
)
_FATAL_CODES = {"outcome": {"5"}, "criteria": {"d", "de", "f", "l"}}
_OTHER_CODES = {
    "outcome": re.compile(r"[0-46](?:[ ,;/]+[0-46])*"),
    "criteria": re.compile(r"(?:(?:h|ho|ds|ca|ms|o|ot|ri|ime)\b[ ,;/]*)+", re.I),
}
_PARTICLE = re.compile(r"\b(?:[dl]['\u2019]|de )(?=[^\W\d])")  # no code in "d'hospitalisation"
_UNREAD = re.compile(r"[^\W\d]")
_DAGGER = re.compile("[†✝✞✟☠]")


def flag(text: str) -> bool | None:
    return meant(text, _FLAGS)


def says_nothing(text: str) -> bool:
    return not text or bool(meanings(text) & {"blank", "unknown"})


def says_fatal(text: str) -> bool:
    return bool(sign("fatal").search(sign("not_fatal").sub("", words(text))))


def rules_out_death(text: str) -> bool:
    """Whether every word is one of an outcome or criterion other than death.

    No list of words for death is complete, so it is the other words that must be known.
    """
    rest = words(text)
    for name in ("not_fatal", "not_serious", "criterion", "recovery"):
        rest = sign(name).sub(" ", rest)
    rest = sign("beside_outcome").sub(" ", rest)
    return not (_UNREAD.search(rest) or _DAGGER.search(text)) and bool(_UNREAD.search(text))


def is_a_fatal_mark(text: str) -> bool:
    """As under "F/LT", where F does not stand for "false"."""
    return text.upper() in ("F", "F/LT") or "fatal" in meanings(text)


def acceptance(text: str) -> bool:
    """As `parse_status`, and also "CA - Report loaded"."""
    if text in _STRIPPED_STATUSES:
        return _STRIPPED_STATUSES[text]
    if both := _CODE_AND_WORDS.fullmatch(text):
        readings = {meant(part, {"accepted": True, "rejected": False}) for part in both.groups("")}
        if len(readings - {None}) == 1 and sum(map(bool, map(meanings, both.groups("")))) == 2:
            return True in readings
    return parse_status(text)


def send_status(text: str, kind: str = "") -> SendStatus:
    if kind in ("sent_flag", "failed_flag") and (not text or flag(text) is not None):
        if kind == "sent_flag":
            return "sent" if flag(text) else Unsent.NO_DATE
        return Unsent.FAILED if flag(text) else "sent"
    # "Sent - failed" is as bad as its worse half.
    found = [meant(part, _SEND_STATUSES) for part in [text, *_CLAUSES.split(text)] if part.strip()]
    if found and found[0]:
        return found[0]
    if found[1:] and None not in found[1:]:
        return next(status for status in _SEND_STATUSES.values() if status in found)
    if "rejected" not in found and not has_sign("ack", text):
        for name in ("cancelled", "failed"):
            if has_sign(name, text) and (has_sign("unsent", text) or any(found[1:2])):
                return _SEND_STATUSES[name]
    if not text:
        raise ValueError("is blank: map a blank to SENT or NOT SENT")
    raise ValueError(f"{quoted(text)} is not a known status: map it to SENT or NOT SENT")


def ack_status(text: str, kind: str = "") -> AckStatus:
    if not text:
        return "unsaid"
    if kind == "ack_flag" and flag(text) is not None:
        return "accepted" if flag(text) else "none"
    if found := meant(text, _ACK_STATUSES):
        return found
    if has_sign("receipt", text):
        return "none"
    return "accepted" if acceptance(text) else "rejected"


def message_type(text: str) -> MessageType:
    if text.upper() == SKIP:
        return "skipped"
    if has_sign("receipt", text):
        return "receipt"
    if has_sign("ack", text):
        return "ack"
    if "report" in meanings(text):
        return "report"
    raise ValueError(f"{quoted(text)} is not a known type of message: map it to ACK or {SKIP}")


def seriousness(text: str) -> Seriousness:
    """As `parse_seriousness`, and also a criterion, such as "Serious (hospitalisation)"."""
    is_denied = has_sign("negation", text) or any("no" in meanings(w) for w in words(text).split())
    if not (is_denied or meanings(text) or "?" in text or has_sign("not_serious", text)):
        if says_fatal(text):
            return Seriousness.FATAL
        if has_sign("criterion", text) and rules_out_death(text):
            return Seriousness.SERIOUS
    return parse_seriousness(text)


def least_seriousness(text: str, kind: str, yes: Seriousness) -> Seriousness | None:
    """How serious a criterion's cell makes its row, at the least. None if it says nothing."""
    if says_nothing(text):
        return None
    is_marked = yes is Seriousness.FATAL and kind != "outcome" and is_a_fatal_mark(text)
    codes = words(_PARTICLE.sub("", text)).split()
    if is_marked or says_fatal(text) or _FATAL_CODES.get(kind, set()).intersection(codes):
        return Seriousness.FATAL
    is_a_code = kind in _OTHER_CODES and _OTHER_CODES[kind].fullmatch(text)
    if kind == "prose" or (kind == "outcome" and is_a_code):
        return None
    said = flag(text)
    if said is False or "non_serious" in meanings(text):
        return Seriousness.NON_SERIOUS
    if "serious" in meanings(text) - {"yes"}:
        return Seriousness.SERIOUS
    if said and kind != "outcome":
        return Seriousness.SERIOUS if kind == "criteria" else yes
    is_known = is_a_code or rules_out_death(text)
    if has_sign("criterion", text) and (is_known or yes is not Seriousness.FATAL):
        return None if kind == "outcome" else Seriousness.SERIOUS
    if is_known and (kind in _OTHER_CODES or has_sign("not_fatal", text)):
        return None
    if kind in _OTHER_CODES:
        raise ValueError(
            f"{quoted(text)} is not known, and may mean fatal or life-threatening: "
            "map it to YES if so, or else to SERIOUS or NO"
        )
    raise ValueError(f"{quoted(text)} is neither yes nor no")


def report_kind(text: str) -> str:
    """Empty if the cell names no kind or several, so that the shortest window applies."""
    found = [kind.value for kind in ReportKind if has_sign(kind, text)]
    if len(found) == 1 and not words(text).startswith(("non ", "not ")):
        return found[0]
    return OTHER_KIND if "other_kind" in meanings(text) else ""


def tells_of_rejection(text: str) -> bool:
    """Words such as "Import failed" and "Rejected - duplicate", which are no standard status."""
    return bool(_REJECTION.match(text))


@lru_cache(maxsize=256)
def may_be_unlogged(text: str) -> bool:
    """Workflow states are endless, so only one that hints at trouble is asked about."""
    if meanings(text) & {"accepted"}:
        return False
    is_denied = has_sign("negation", text) and has_sign("logged", text)
    troubles = ("failed", "rejected", "cancelled", "untaken")
    return is_denied or any(has_sign(name, text) for name in troubles)


@lru_cache(maxsize=256)
def tells_of_acceptance(text: str) -> bool:
    """A send status such as "ACK accepted". A bare "Accepted" may be the gateway's own word."""
    return "accepted" in meanings(text) and has_sign("ack", text)


def is_delivery_receipt(text: str) -> bool:
    return has_sign("receipt", text)


def known_status(text: str) -> bool | None:
    try:
        return parse_status(text)
    except ValueError:
        return None
