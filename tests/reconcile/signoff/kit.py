"""Short ways to a signed cycle, and to what its record holds."""

import json
from io import BytesIO
from zipfile import ZIP_DEFLATED, ZipFile

from cxr_site.accounts.models import User
from cxr_site.jobs import queue as jobs
from cxr_site.tenancy.actors import Actor
from cxr_site.tenancy.members import add_member
from cxr_site.tenancy.roles import Role
from reconcile.signoff import services
from tests.builders import ack, tx
from tests.conftest import PASSWORD
from tests.reconcile.services.kit import BY, reconcile

as_ = Actor.for_user


def clean_cycle(**changes):
    return reconcile(tx(), ack(), **changes)


def sign(submission, signer, **options):
    return services.sign(submission, by=as_(signer), **{"password": PASSWORD} | options)


def sign_off(cycle, submitter, signer):
    signature = sign(services.submit(cycle, by=as_(submitter)), signer)
    cycle.refresh_from_db()
    return signature


def every_step(by):
    """A cycle that was withdrawn, signed, reopened and signed again. `by` is an approver."""
    submitter = User.objects.create_user("submitter@example.com", PASSWORD)
    add_member(submitter, Role.ANALYST, by=BY)
    cycle = clean_cycle(partner="PTR-99")
    services.withdraw(services.submit(cycle, by=as_(submitter)), by=by, reason="Too early")
    services.reopen(sign_off(cycle, submitter, by.user), by=by, reason="A late report")
    jobs.work_pending()
    return sign_off(cycle, submitter, by.user)


def members_of(data):
    with ZipFile(BytesIO(data)) as archive:
        return {name: archive.read(name) for name in archive.namelist()}


def member(signature, name):
    return json.loads(members_of(signature.record.content.read())[name])


def zipped(members):
    file = BytesIO()
    with ZipFile(file, "w", ZIP_DEFLATED) as archive:
        for name, content in members.items() if isinstance(members, dict) else members:
            archive.writestr(name, content)
    return file.getvalue()
