"""Stores what this release writes, for test_releases.py to open in every later one.

Run it once for each release, when its migrations are final:

    .venv/bin/python -m tests.releases.store
"""

import gzip
import json
import os
import shutil
import sys
import tempfile
from argparse import ArgumentParser
from pathlib import Path

import django
from django.core.management import call_command
from django.db import connection

from reconcile import __version__

RELEASES = Path(__file__).parents[1] / "data/releases"
# Not a secret: it guards invented data, and lets the tests read the stored original files.
KEY = "01" * 32


def main():
    parser = ArgumentParser(description=__doc__)
    parser.add_argument("--replace", action="store_true", help="only before it has been released")
    folder = RELEASES / __version__
    if not parser.parse_args().replace and folder.exists():
        sys.exit(f"{folder} exists. What a release has written stays as it is.")
    with tempfile.TemporaryDirectory() as data:
        for name in [name for name in os.environ if name.startswith("CXR_")]:
            del os.environ[name]
        os.environ.update(CXR_DATA_DIR=data, CXR_ENCRYPTION_KEYS=KEY, CXR_SIGNING_KEYS=KEY)
        os.environ.update(DJANGO_SETTINGS_MODULE="cxr_site.settings", DATABASE_URL="", REDIS_URL="")
        django.setup()
        call_command("migrate", verbosity=0)
        (made := Path(data) / "made").mkdir()
        write(made)
        shutil.rmtree(folder, ignore_errors=True)
        shutil.copytree(made, folder, copy_function=shutil.copyfile)
    print(f"Stored in {folder}")


def write(folder):
    from cxr_site.accounts.models import User
    from cxr_site.tenancy.actors import COMMAND_LINE, Actor
    from cxr_site.tenancy.scope import tenant_scope
    from cxr_site.tenancy.tenants import create_tenant
    from tests.conftest import PASSWORD
    from tests.cxr_site.samples import populate
    from tests.releases import surface

    owner = User.objects.create_user("owner@example.com", PASSWORD)
    tenant = create_tenant("acme", owner=owner, by=COMMAND_LINE, reader="vocabulary")
    with tenant_scope(tenant):
        populate(Actor.for_user(owner))
        record = sign_a_second_month(owner).record
    (folder / "record.zip").write_bytes(record.content.read())
    call_command("signing_key", stdout=(keys := (folder / "public-key.pem").open("w")))
    keys.close()
    write_pack(folder)
    call_command("backup", str(folder / "backup.zip"), verbosity=0)
    with connection.cursor() as cursor:
        cursor.execute("VACUUM INTO %s", [str(copy := folder.parent / "copy.sqlite3")])
    (folder / "database.sqlite3.gz").write_bytes(gzip.compress(copy.read_bytes(), mtime=0))
    described = json.dumps(surface.describe(), indent=0).encode()
    (folder / "surface.json.gz").write_bytes(gzip.compress(described, mtime=0))


def sign_a_second_month(signer):
    """From files, with a carried row, a note that a person decided, and an open finding."""
    from agreements.contract.procedures import Block
    from cxr_site.accounts.models import User
    from reconcile.models import Finding
    from reconcile.services.findings.changes import change_findings
    from reconcile.services.runs.queueing import request_run
    from tests.builders import ack, lg, note, rx, tx
    from tests.reconcile.services import kit
    from tests.reconcile.signoff.kit import sign_off

    partner, by = kit.partner_on_file(), kit.BY
    for month, listings in (
        (kit.JUNE, {Block.OUTBOUND: [tx()]}),
        (
            kit.JULY,
            {
                Block.OUTBOUND: [tx(2, "MAH-26-20000", on=40), tx(3, "MAH-26-30000", on=41)],
                Block.ACKS: [ack(on=42)],
                Block.INBOUND: [rx(on=43)],
                Block.LOG: [lg(on=44)],
                Block.NOTES: [note("TX-2 was sent in error and is withdrawn.", on=45)],
            },
        ),
    ):
        cycle = kit.cycle_of(partner, month)
        for block, rows in listings.items():
            kit.add(cycle, block, *rows)
        kit.declare_the_rest_empty(cycle)
        kit.worked(request_run(cycle, by=by))
    kit.settle(cycle)
    kit.worked(cycle)
    change_findings(Finding.objects.filter(partner=partner), by=by, owner=signer)
    return sign_off(cycle, User.objects.get(email="submitter@example.com"), signer)


def write_pack(folder):
    from reconcile.engine.serialisation import to_json
    from reconcile.formats.pack_reader import read_pack
    from tests.reconcile.signoff.kit import members_of

    text = members_of((folder / "record.zip").read_bytes())["pack.txt"]
    (folder / "pack.txt").write_bytes(text)
    read_as = to_json(read_pack(text, "pack.txt"))
    (folder / "pack.json").write_text(json.dumps(read_as, indent=1) + "\n")


if __name__ == "__main__":
    main()
