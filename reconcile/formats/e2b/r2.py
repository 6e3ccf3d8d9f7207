"""E2B(R2): `ichicsr` reports and `ichicsrack` acknowledgements."""

import re
from collections.abc import Iterator
from xml.etree.ElementTree import Element

from cxr_site.files.problems import quoted
from reconcile.engine.records import NULLIFICATION, Seriousness
from reconcile.formats.e2b.elements import (
    SUSPECT_ROLES,
    country_of,
    day_of,
    identifier,
    line_of,
    products_named,
    required,
    text_at,
)
from reconcile.formats.e2b.message import Answer, ElementError, Message, Report
from reconcile.formats.listings.cells import bare_version
from reconcile.formats.listings.listing import Envelope

_FATAL = ("seriousnessdeath", "seriousnesslifethreatening")
_OTHER_CRITERIA = (
    *("seriousnesshospitalization", "seriousnessdisabling"),
    *("seriousnesscongenitalanomali", "seriousnessother"),
)
# No other element is kept in memory, and so nothing about a patient or a reporter.
ELEMENTS = frozenset(
    (
        *("ichicsrmessageheader", "messagenumb", "messagedate", "safetyreport", "safetyreportid"),
        *("safetyreportversion", "authoritynumb", "companynumb", "transmissiondate"),
        *("receivedate", "receiptdate", "serious", *_FATAL, *_OTHER_CRITERIA, "occurcountry"),
        *("casenullification", "patient", "drug", "drugcharacterization", "medicinalproduct"),
        *("activesubstance", "activesubstancename", "acknowledgment", "messageacknowledgment"),
        *("icsrmessagenumb", "transmissionacknowledgmentcode", "reportacknowledgment"),
        *("reportacknowledgmentcode", "primarysourcecountry"),
    )
)
_COUNTRIES = ("occurcountry", "primarysourcecountry")  # the first is optional
_NUMBER = "ichicsrmessageheader/messagenumb"
_DATE = "ichicsrmessageheader/messagedate"
_SGML_DOCTYPE = re.compile(r"<!DOCTYPE[^>\[]{0,500}>", re.I)
_SGML_TAG = re.compile(r"<(/?[A-Za-z]+)(\s[^<>]*?)?(/?)>")
_BARE_AMPERSAND = re.compile(r"&(?!#?\w{1,10};)")


def sgml_as_xml(text: str) -> str:
    """SGML has tags in any case, attributes without quotes and bare ampersands."""

    def line_ends(part: str) -> str:
        return "\n" * part.count("\n")

    text = _SGML_DOCTYPE.sub(lambda m: f'<!DOCTYPE ichicsr SYSTEM "">{line_ends(m[0])}', text, 1)
    text = _SGML_TAG.sub(lambda m: f"<{m[1].lower()}{line_ends(m[2] or '')}{m[3]}>", text)
    return _BARE_AMPERSAND.sub("&amp;", text)


def read_reports(root: Element, message: Message) -> None:
    message.stamp = text_at(root, _DATE)
    batch = identifier(text_at(root, _NUMBER), "messagenumb")
    for element in root.iterfind("safetyreport"):
        try:
            message.items.append(_report(element, batch, message.stamp))
        except ElementError as error:
            message.refuse(line_of(element), error)


def read_acknowledgements(root: Element, message: Message) -> None:
    written = text_at(root, _DATE)
    message.stamp = f"{text_at(root, _NUMBER)} {written}"
    day = day_of(written, "messagedate")
    for element in root.iterfind("acknowledgment"):
        answered = text_at(element, "messageacknowledgment/icsrmessagenumb")
        batch = identifier(answered, "icsrmessagenumb")
        reports = element.findall("reportacknowledgment")
        for report in reports:
            try:
                accepted = _is_accepted(report, "reportacknowledgmentcode", ("02",))
                case = identifier(text_at(report, "safetyreportid"), "safetyreportid")
                envelope = Envelope(
                    batch=batch,
                    message=required(case, "safetyreportid") if accepted else case,
                    number=_version_number(report),
                    whole_batch=not case and len(reports) == 1,
                )
            except ElementError as error:
                message.refuse(line_of(report), error)
            else:
                answer = Answer(
                    line=line_of(report), accepted=accepted, date=day, envelope=envelope
                )
                message.items.append(answer)
        if not reports:
            code = "messageacknowledgment/transmissionacknowledgmentcode"
            accepted = _is_accepted(element, code, ("02", "03"))
            envelope = Envelope(batch=batch, whole_batch=True)
            answer = Answer(line=line_of(element), accepted=accepted, date=day, envelope=envelope)
            message.items.append(answer)


def _report(element: Element, batch: str, batch_date: str) -> Report:
    case = identifier(text_at(element, "safetyreportid"), "safetyreportid")
    worldwide_id = text_at(element, "authoritynumb") or text_at(element, "companynumb")
    day0 = day_of(text_at(element, "receiptdate"), "receiptdate")
    own_version = NULLIFICATION if text_at(element, "casenullification") == "1" else ""
    countries = (country_of(text_at(element, path)) for path in _COUNTRIES)
    return Report(
        line=line_of(element),
        case=required(case, "safetyreportid"),
        worldwide_id=identifier(worldwide_id, "companynumb"),
        own_version=own_version,
        products=products_named(_suspect_drugs(element), "medicinalproduct", own_version),
        seriousness=_seriousness(element, own_version),
        day0=day0,
        sent=day_of(batch_date or text_at(element, "transmissiondate"), "messagedate"),
        country=next(filter(None, countries), ""),
        # R2 has no date of creation. Reports with the same latest information are one version.
        envelope=Envelope(
            batch=batch, message=case, created=f"{day0:%Y%m%d}", number=_version_number(element)
        ),
    )


def _version_number(element: Element) -> int | None:
    return bare_version(text_at(element, "safetyreportversion"))


def _suspect_drugs(report: Element) -> Iterator[str]:
    for drug in report.iterfind("patient/drug"):
        if text_at(drug, "drugcharacterization") in SUSPECT_ROLES:
            substance = text_at(drug, "activesubstance/activesubstancename")
            yield text_at(drug, "medicinalproduct") or substance


def _seriousness(report: Element, own_version: str) -> Seriousness:
    if any(text_at(report, criterion) == "1" for criterion in _FATAL):
        return Seriousness.FATAL
    if any(text_at(report, criterion) == "1" for criterion in ("serious", *_OTHER_CRITERIA)):
        return Seriousness.SERIOUS
    if own_version == NULLIFICATION and not text_at(report, "serious"):
        return Seriousness.SERIOUS  # so that no scope leaves it out
    if (code := required(text_at(report, "serious"), "serious")) != "2":
        raise ElementError("serious", f"{quoted(code)} is neither 1 (yes) nor 2 (no)")
    return Seriousness.NON_SERIOUS


def _is_accepted(parent: Element, path: str, rejections: tuple[str, ...]) -> bool:
    element = path.rpartition("/")[2]
    code = required(text_at(parent, path), element).zfill(2)
    if code != "01" and code not in rejections:
        raise ElementError(element, f"{quoted(code)} is not one of 01, {', '.join(rejections)}")
    return code == "01"
