"""Times the desk's label pages on a real medicine.

Run with `python benchmarks/label_desk.py FOLDER`, where FOLDER is a set as `cxr labels check` takes
it. It uses a temporary SQLite database, and the model. Pages go through the whole middleware stack
in this process. The baseline is the list of medicines, which holds no label's text. The exit status
is 1 if the median of any page misses the target.
"""

import argparse
import os
import statistics
import sys
import tempfile
import time
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Any

import django

TARGET_MILLISECONDS = 300
REPEATS = 7


def load(folder: Path) -> tuple[Any, Any]:
    from agreements.models import Product
    from cxr_site.accounts.models import User
    from cxr_site.database import prepare_database
    from cxr_site.jobs import queue
    from cxr_site.tenancy.actors import COMMAND_LINE
    from cxr_site.tenancy.scope import narrow_to
    from cxr_site.tenancy.tenants import create_tenant
    from labels.formats.files import role_of
    from labels.models import Medicine
    from labels.services import intake

    prepare_database()
    user = User.objects.create_user("owner@example.com", "benchmark password")
    narrow_to(create_tenant("bench", name="Benchmark", owner=user, by=COMMAND_LINE))
    uploads = [
        intake.Upload(path.read_bytes(), path.name, named[0], named[1] or "en", path.stem[6:])
        for path in sorted(folder.iterdir())
        if (named := role_of(path.stem))
    ]
    product = Product.objects.create(code=folder.name)
    added = timed(partial(intake.add_files, product, uploads, by=COMMAND_LINE))
    checked = timed(queue.work_pending)
    print(f"{len(uploads)} files added in {added:.1f} s, and checked in {checked:.1f} s")
    return user, Medicine.objects.get()


def timed(work: Callable[[], object]) -> float:
    start = time.perf_counter()
    work()
    return time.perf_counter() - start


def pages(medicine: Any) -> dict[str, str]:
    from cxr_site.desk.pages import to

    longest = medicine.pairs.order_by("words").last()
    flags = medicine.flags.filter(target__name=longest.target).exclude(type="not_compared")
    words = sum(pair.words for pair in medicine.pairs.all())
    print(f"{medicine.pairs.count()} pairs, {words:,} words, {longest.words:,} in the longest")
    print(f"{medicine.flags.count():,} flags, {medicine.to_review:,} to review")
    return {
        "medicines (baseline)": to("medicines"),
        "home": to("home"),
        "summary": to("medicine", medicine.pk),
        "flags": to("label_flags", medicine.pk),
        "flags, filtered": to("label_flags", medicine.pk, show="review", type="number"),
        "review, in the longest pair": to("label_flag", flags.last().pk, show="review"),
        "the longest pair, whole": to("label_pair", longest.pk),
        "the same, adding a flag": to("label_pair", longest.pk, add=1),
        "core changes": to("label_changes", medicine.pk),
        "a document": medicine.documents.first().get_absolute_url(),
    }


def measure(folder: Path) -> bool:
    from django.test import Client

    from cxr_site.desk.pages import to

    user, medicine = load(folder)
    client = Client()
    client.force_login(user)

    def get(url: str) -> None:
        assert client.get(url).status_code == 200, url

    waiting = iter(medicine.flags.all()[:REPEATS])

    def decide() -> None:
        answer = {"ruling": "deliberate", "reason": "Agreed"}
        assert client.post(to("label_flag", next(waiting).pk), answer).status_code == 302

    steps = {name: partial(get, url) for name, url in pages(medicine).items()}
    medians = {
        name: 1000 * statistics.median(timed(step) for _ in range(REPEATS))
        for name, step in (steps | {"a decision": decide}).items()
    }
    baseline = next(iter(medians.values()))
    for name, median in medians.items():
        print(f"{name:<30}{median:6.0f} ms {median / baseline:5.1f} x baseline")
    return max(medians.values()) <= TARGET_MILLISECONDS


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    folder = parser.parse_args().folder
    with tempfile.TemporaryDirectory() as data:
        for name in "DATABASE_URL", "REDIS_URL":
            os.environ.pop(name, None)
        os.environ.update(
            DJANGO_SETTINGS_MODULE="cxr_site.settings",
            CXR_DATA_DIR=data,
            CXR_URL="http://testserver",
            CXR_LOG_LEVEL="WARNING",
        )
        django.setup()
        sys.exit(0 if measure(folder) else 1)


if __name__ == "__main__":
    main()
