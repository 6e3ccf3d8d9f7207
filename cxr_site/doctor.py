"""What `cxr doctor` examines. Each check says what it found, or raises with what to do."""

import os
import shutil
from collections.abc import Callable
from datetime import UTC, datetime, timedelta
from pathlib import Path

import requests
from django.conf import settings
from django.core.mail import get_connection
from django.db import connection
from django.utils import timezone
from django.utils.timesince import timesince
from redis import Redis

from cxr_site import encryption, signing
from cxr_site.backup.taking import last_backup_mark
from cxr_site.database import is_migrated
from cxr_site.jobs import periodic, queue
from cxr_site.keys import keys_dir
from cxr_site.storage.models import Original
from cxr_site.tenancy.checks import check_database_role
from cxr_site.tenancy.guards import unguarded_tables
from cxr_site.tenancy.scope import all_tenants

PATIENCE = timedelta(minutes=10)
BACKUP_AGE = timedelta(days=7)
LEAST_FREE_BYTES = 2**30

Check = Callable[[], str]
checks: dict[str, tuple[Check, str]] = {}
NEED_THE_DATABASE = ("Workers", "Schedule", "Keys")


class AdviceError(Exception):
    """Something to see to, which does not stop cxr from working."""


class FaultError(Exception):
    """A fault whose message has its own remedy."""


def check(name: str, remedy: str = "") -> Callable[[Check], Check]:
    """`remedy` is for any error that the check does not explain. Apps add theirs in `doctor.py`."""

    def register(examine: Check) -> Check:
        checks[name] = (examine, remedy)
        return examine

    return register


@check("Database", "See that it is running, and that DATABASE_URL or CXR_DATA_DIR is right.")
def _database() -> str:
    if connection.vendor == "sqlite" and not Path(connection.settings_dict["NAME"]).exists():
        raise FaultError(
            f"There is none in {settings.CXR_DATA_DIR}. Correct CXR_DATA_DIR, or begin with "
            "`cxr create_tenant`."
        )
    if not is_migrated() or unguarded_tables(connection):
        raise FaultError("It is not up to date. Take a backup, then run `cxr migrate`.")
    for problem in check_database_role(["default"]):
        raise FaultError(f"{problem.msg} {problem.hint}")
    return f"{connection.display_name}, up to date"


@check("Broker", "Start Redis, or correct REDIS_URL. Jobs wait until then.")
def _broker() -> str:
    if not settings.REDIS_URL:
        return "not used: `cxr serve` runs the jobs"
    with Redis.from_url(settings.REDIS_URL, socket_timeout=2, socket_connect_timeout=2) as redis:
        redis.ping()
    return "Redis answers"


@check("Workers", "Mend the broker first.")
def _workers() -> str:
    from cxr_site.celery import app

    start = "`celery -A cxr_site worker`" if settings.REDIS_URL else "`cxr serve`"
    if settings.REDIS_URL and _broker() and not app.control.ping(timeout=2, limit=1):
        raise FaultError(f"None answers. Start {start}.")
    if (wait := queue.longest_wait()) > PATIENCE:
        raise FaultError(f"A job has waited {_span(wait)}. Start {start}, or give it more room.")
    return "no job is kept waiting"


@check("Schedule")
def _schedule() -> str:
    last = periodic.last_tick()
    usual = timedelta(seconds=settings.CELERY_BEAT_SCHEDULE["tick"]["schedule"])
    if last and timezone.now() - last < usual + PATIENCE:
        return f"ran {timesince(last)} ago"
    found = f"It last ran {timesince(last)} ago." if last else "It has never run."
    if settings.REDIS_URL:
        raise FaultError(f"{found} Start `celery -A cxr_site beat`, and a worker.")
    raise AdviceError(f"{found} It runs while `cxr serve` does.")


@check("Mail", "Correct EMAIL_URL: smtp+tls:// is for port 587, and smtp+ssl:// for port 465.")
def _mail() -> str:
    if not settings.CXR_HAS_MAIL_SERVER:
        raise AdviceError("None is sent. Set EMAIL_URL for digests, invitations and resets.")
    with get_connection():
        return "the server takes our connection"


@check("Single sign-on", "CXR_OIDC_URL must be the provider's issuer, and be within reach.")
def _provider() -> str:
    if not settings.CXR_OIDC_URL:
        return "not used"
    issuer = settings.CXR_OIDC_URL.partition("/.well-known/")[0].rstrip("/")
    reply = requests.get(f"{issuer}/.well-known/openid-configuration", timeout=10)
    reply.raise_for_status()
    return f"{reply.json()['issuer']} answers"


@check("Keys", "Correct the variable, or put back the keys folder for cxr's account to read.")
def _keys() -> str:
    signing.public_keys()
    encryption.fingerprints()
    with all_tenants("trying the keys"):
        for original in filter(None, (Original.objects.first(), Original.objects.last())):
            encryption.decrypt(original.encrypted)
    return f"in {keys_dir()} or the environment; no stored file that was tried lacks its key"


@check("Disk", "Make CXR_DATA_DIR a folder that cxr's account can write to.")
def _disk() -> str:
    if not os.access(settings.CXR_DATA_DIR, os.W_OK):
        raise OSError(f"{settings.CXR_DATA_DIR} is missing, or read-only")
    free = shutil.disk_usage(settings.CXR_DATA_DIR).free
    found = f"{free / 2**30:.1f} GB free in {settings.CXR_DATA_DIR}"
    if free < LEAST_FREE_BYTES:
        raise FaultError(f"Only {found}. Free some space.")
    return found


@check("Backup")
def _backup() -> str:
    if not (mark := last_backup_mark()).exists():
        raise AdviceError("None has been taken from here. Run `cxr backup FILE`, every day.")
    taken = datetime.fromtimestamp(mark.stat().st_mtime, UTC)
    if timezone.now() - taken > BACKUP_AGE:
        raise AdviceError(f"The last is {timesince(taken)} old. Run `cxr backup FILE`.")
    return f"taken {timesince(taken)} ago"


def _span(length: timedelta) -> str:
    return timesince(timezone.now() - length)
