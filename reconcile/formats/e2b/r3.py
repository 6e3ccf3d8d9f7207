"""E2B(R3): HL7 batches of reports, and of acknowledgements."""

from collections import defaultdict
from datetime import date
from xml.etree.ElementTree import Element

from cxr_site.files.problems import quoted
from reconcile.engine.records import AMENDMENT, NULLIFICATION, Seriousness
from reconcile.formats.e2b.elements import (
    SUSPECT_ROLES,
    attribute_at,
    check_stamp,
    country_of,
    day_of,
    identifier,
    line_of,
    products_named,
    required,
    text_at,
)
from reconcile.formats.e2b.message import Answer, ElementError, Message, Report
from reconcile.formats.listings.listing import Envelope

_ICH = "2.16.840.1.113883.3.989.2.1"
_REPORT = "PORR_IN049016UV"
_ANSWER = "MCCI_IN000002UV01"
_EVENT = "controlActProcess/subject/investigationEvent"
_ASSESSMENT = "component/adverseEventAssessment"
_CHARACTERISTIC = "subjectOf2/investigationCharacteristic"
_REACTION = f"{_ASSESSMENT}/subject1/primaryRole/subjectOf2/observation"
_CRITERION = f"{_REACTION}/outboundRelationship2/observation"
_COUNTRY = f"{_REACTION}/location/locatedEntity/locatedPlace/code"
_SOURCE = "outboundRelationship"
_SOURCE_COUNTRY = (
    "relatedInvestigation/subjectOf2/controlActEvent/author/assignedEntity/assignedPerson"
    "/asLocatedEntity/location/code"
)
_ROLE = f"{_ASSESSMENT}/component/causalityAssessment"
_ROLE_OF = "subject2/productUseReference/id"
_ORGANIZER = f"{_ASSESSMENT}/subject1/primaryRole/subjectOf2/organizer"
_DRUG = "component/substanceAdministration"
_PRODUCT = "consumable/instanceOfKind/kindOfProduct"
_SUBSTANCE = f"{_PRODUCT}/ingredient/ingredientSubstance/name"

ELEMENTS = frozenset(
    "/".join(
        (
            *(_REPORT, _ANSWER, _EVENT, _CHARACTERISTIC, _CRITERION, _COUNTRY, _ROLE, _ROLE_OF),
            *(_ORGANIZER, _DRUG, _SUBSTANCE, "creationTime/effectiveTime/availabilityTime/value"),
            *(_SOURCE, _SOURCE_COUNTRY, "priorityNumber"),
            "acknowledgement/targetBatch/targetMessage",
        )
    ).split("/")
)
_FATAL = frozenset({"34", "21"})
_CRITERIA = _FATAL | {"33", "35", "12", "26"}
_NOT_ADMINISTERED = ("4",)
_PAST_DRUGS = "2"
_OWN_VERSIONS = {"1": NULLIFICATION, "2": AMENDMENT}
_REPORT_CODES = {"CA": True, "CR": False}
_BATCH_CODES = {"AA": True, "AE": False, "AR": False}


def read_reports(root: Element, message: Message) -> None:
    message.stamp = attribute_at(root, "creationTime", "value")
    sent = day_of(message.stamp, "creationTime")
    batch = _extension(root, "id")
    for element in root.iterfind(_REPORT):
        try:
            message.items.append(_report(element, batch, message.stamp, sent))
        except ElementError as error:
            message.refuse(line_of(element), error)


def read_acknowledgements(root: Element, message: Message) -> None:
    written = attribute_at(root, "creationTime", "value")
    message.stamp = f"{_extension(root, 'id')} {written}"
    day = day_of(written, "creationTime")
    batch = _extension(root, "acknowledgement/targetBatch/id")
    reports = root.findall(_ANSWER)
    for element in reports or [root]:
        try:
            accepted = _is_accepted(element, _REPORT_CODES if reports else _BATCH_CODES)
            named = _extension(element, "acknowledgement/targetMessage/id")
            if accepted and reports:
                required(named, "targetMessage/id")
        except ElementError as error:
            message.refuse(line_of(element), error)
        else:
            whole_batch = not named and len(reports) < 2
            envelope = Envelope(batch=batch, message=named, whole_batch=whole_batch)
            answer = Answer(line=line_of(element), accepted=accepted, date=day, envelope=envelope)
            message.items.append(answer)


def _report(element: Element, batch: str, batch_time: str, sent: date) -> Report:
    events = element.findall(_EVENT)
    if len(events) != 1:
        raise ElementError("investigationEvent", f"occurs {len(events)} times, not once")
    (event,) = events
    if not (case := _extension(event, f"id[@root='{_ICH}.3.1']")):
        cause = f"the report has no id with the root {_ICH}.3.1 (early drafts of R3 cannot be read)"
        raise ElementError("investigationEvent/id", cause)
    created = attribute_at(element, "controlActProcess/effectiveTime", "value")
    created = created or attribute_at(element, "creationTime", "value") or batch_time
    check_stamp(created, "controlActProcess/effectiveTime")
    # The country of occurrence is optional. The primary source has priority 1.
    sources = [
        each
        for each in event.iterfind(_SOURCE)
        if attribute_at(each, "priorityNumber", "value") == "1"
    ]
    codes = [*event.iterfind(_COUNTRY), *(c for s in sources for c in s.iterfind(_SOURCE_COUNTRY))]
    countries = (country_of(code.get("code", "")) for code in codes)
    return Report(
        line=line_of(element),
        case=case,
        worldwide_id=_extension(event, f"id[@root='{_ICH}.3.2']"),
        own_version=_own_version(event),
        products=products_named(_suspect_drugs(event), "kindOfProduct/name", _own_version(event)),
        seriousness=_seriousness(event),
        day0=day_of(attribute_at(event, "availabilityTime", "value"), "availabilityTime"),
        sent=sent,
        country=next(filter(None, countries), ""),
        envelope=Envelope(batch=batch, message=_extension(element, "id") or case, created=created),
    )


def _extension(parent: Element, path: str) -> str:
    return identifier(attribute_at(parent, path, "extension"), path.partition("[")[0])


def _code(element: Element, system: str) -> str:
    """An element's code, unless it belongs to another code system."""
    is_ours = attribute_at(element, "code", "codeSystem") in (f"{_ICH}.1.{system}", "")
    return attribute_at(element, "code", "code") if is_ours else ""


def _own_version(event: Element) -> str:
    for characteristic in event.iterfind(_CHARACTERISTIC):
        if _code(characteristic, "23") == "3":
            code = attribute_at(characteristic, "value", "code")
            if code and code not in _OWN_VERSIONS:
                cause = f"{quoted(code)} is neither 1 (nullification) nor 2 (amendment)"
                raise ElementError("investigationCharacteristic", cause)
            return _OWN_VERSIONS.get(code, "")
    return ""


def _seriousness(event: Element) -> Seriousness:
    answers = [
        (code, attribute_at(criterion, "value", "value").lower(), criterion)
        for criterion in event.iterfind(_CRITERION)
        if (code := _code(criterion, "19")) in _CRITERIA
    ]
    if met := {code for code, value, _ in answers if value in ("true", "1")}:
        return Seriousness.FATAL if met & _FATAL else Seriousness.SERIOUS
    if answers and all(
        value in ("false", "0") or attribute_at(criterion, "value", "nullFlavor") == "NI"
        for _, value, criterion in answers
    ):
        return Seriousness.NON_SERIOUS
    if _own_version(event) == NULLIFICATION:
        return Seriousness.SERIOUS  # so that no scope leaves it out
    cause = "the seriousness criteria are absent or unknown, which does not mean non-serious"
    raise ElementError("observation", cause)


def _suspect_drugs(event: Element) -> list[str]:
    roles: dict[tuple[str, str], set[str]] = defaultdict(set)
    for role in event.iterfind(_ROLE):
        if _code(role, "19") == "20":
            for reference in role.iterfind(_ROLE_OF):
                roles[_drug_id(reference)].add(attribute_at(role, "value", "code"))

    def named(wanted: tuple[str, ...]) -> list[str]:
        # Two drugs that share an id both take its role.
        return [
            text_at(drug, f"{_PRODUCT}/name") or text_at(drug, _SUBSTANCE)
            for organizer in event.iterfind(_ORGANIZER)
            if _code(organizer, "20") != _PAST_DRUGS
            for drug in organizer.iterfind(_DRUG)
            for key in map(_drug_id, drug.iterfind("id"))
            if any(key) and roles[key].intersection(wanted)
        ]

    return named(SUSPECT_ROLES) or named(_NOT_ADMINISTERED)


def _drug_id(element: Element) -> tuple[str, str]:
    return element.get("root", "").strip().lower(), element.get("extension", "").strip()


def _is_accepted(element: Element, codes: dict[str, bool]) -> bool:
    name = "acknowledgement/@typeCode"
    code = required(attribute_at(element, "acknowledgement", "typeCode"), name)
    if code.upper() not in codes:
        raise ElementError(name, f"{quoted(code)} is not one of {', '.join(codes)}")
    return codes[code.upper()]
