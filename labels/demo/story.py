"""A core change of 100 days ago: the US has followed it, Canada in part, and Japan is overdue.

The US label has also drifted in a dose.
"""

from collections.abc import Mapping
from datetime import date, timedelta
from importlib.resources import files
from typing import Any

from agreements.models import Partner, Product
from cxr_site import demo
from cxr_site.tenancy.actors import Actor
from cxr_site.tenancy.scope import tenant_transaction
from labels.demo import spelling
from labels.models import DEVIATION_LOG, Medicine, Ruling
from labels.services import checks, intake, medicines, review

PRODUCT = "Velorimab"
_ANAPHYLAXIS = "Anaphylaxis has occurred"
NEW_WARNING = {
    _ANAPHYLAXIS: f"Hepatitis B reactivation has occurred in chronic carriers.\n{_ANAPHYLAXIS}"
}
NEW_INTERVAL = {"every 12 weeks": "every 8 weeks"}
NEW_CONTRACEPTION = {"3 months": "5 months"}
CORE_CHANGE = NEW_WARNING | NEW_INTERVAL | NEW_CONTRACEPTION
DRIFT = {"dose to 100 mg": "dose to 120 mg"}
_LOG = (
    b"id,document,section,description,approved\n"
    b"DEV-7,local-canada,Pregnancy and Lactation,"
    b"Contraception stays at 3 months (core: 5 months) at the regulator's request.,%b\n"
)


def text(name: str, edits: Mapping[str, str] = {}) -> bytes:
    words = files(__package__).joinpath(f"{name}.txt").read_text("utf-8")
    for old, new in edits.items():
        words = words.replace(old, new)
    return words.encode()


def local_label(edits: Mapping[str, str] = {}) -> bytes:
    return text("ccds", {"Company Core Data Sheet": "Product information", **edits})


def play(analyst: Actor, today: date) -> None:
    product = Product.objects.get(name=PRODUCT)

    def add(days_ago: int, *uploads: tuple[bytes, str, dict[str, Any]]) -> Medicine:
        dated = today - timedelta(days_ago)
        given = [intake.Upload(data, name, dated=dated, **facts) for data, name, facts in uploads]
        intake.add_files(product, given, by=analyst)
        outcome = checks.work_out(Medicine.objects.get(product=product), spelling.encode)
        with tenant_transaction():
            checks.store(outcome)
        demo.work(medicines.JOB_KIND)  # its job finds nothing left to do
        return medicines.fresh(outcome.medicine.pk)

    core, us = {"role": "ccds"}, {"role": "us-pi", "country": "United States"}
    canada, japan = (
        {"role": "local", "country": country, "partner": Partner.objects.filter(code=code).first()}
        for country, code in (("Canada", "PTR-27"), ("Japan", "PTR-14"))
    )
    add(
        400,
        (text("ccds"), "CCDS edition 4.txt", core),
        (text("us-pi"), "USPI.txt", us),
        (local_label(), "Canada.txt", canada),
        (local_label(), "Japan, in English.txt", japan),
    )
    add(100, (text("ccds", CORE_CHANGE), "CCDS edition 5.txt", core))
    add(66, (text("us-pi", CORE_CHANGE | DRIFT), "USPI, revised.txt", us))
    medicine = add(
        21,
        (local_label(NEW_WARNING | NEW_INTERVAL), "Canada, revised.txt", canada),
        (_LOG % str(today - timedelta(45)).encode(), "deviations.csv", {"role": DEVIATION_LOG}),
    )
    if flag := medicine.flags.to_review().filter(document="local-japan").first():
        reason = "The partner has filed the variation, and awaits approval."
        review.decide({flag.pk: None}, Ruling.ERROR, by=analyst, reason=reason)
        review.follow_up(flag, by=analyst, owner=analyst.user, status="in_progress")
