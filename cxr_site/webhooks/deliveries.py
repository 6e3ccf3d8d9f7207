"""Each attempt is a job. A message may arrive twice, but always under the same id."""

from datetime import timedelta
from http import HTTPStatus

from django.utils import timezone

from cxr_site.audit import trail
from cxr_site.desk.wording import count
from cxr_site.encryption import decrypt
from cxr_site.jobs import queue
from cxr_site.jobs.digest import Section
from cxr_site.jobs.models import Job
from cxr_site.outbound import UnreachableError
from cxr_site.tenancy.actors import Actor
from cxr_site.webhooks import sending
from cxr_site.webhooks.models import Delivery, Webhook

JOB_KIND = "webhooks.deliver"
BACKOFF = tuple(timedelta(minutes=each) for each in (1, 5, 30, 120, 300, 600, 840, 1200, 1440))
OLD_SECRET_SIGNS = timedelta(days=1)
LOG_KEPT = timedelta(days=90)

Status = Delivery.Status


def schedule(delivery: Delivery, delay: timedelta = timedelta(0)) -> None:
    delivery.status, delivery.next_attempt_at = Status.PENDING, timezone.now() + delay
    delivery.finished_at = None
    delivery.save()
    queue.enqueue(JOB_KIND, {"delivery": delivery.pk}, lane="webhooks", delay=delay)


def attempt(job: Job) -> None:
    if (delivery := _pending(job)) is None:
        return
    webhook, status = delivery.webhook, 0
    outcome = "Not sent: the webhook is switched off."
    if webhook.active:
        try:
            status = sending.post(webhook.url, str(delivery), delivery.body, _secrets(webhook))
            redirected = " A redirect is not followed." if status // 100 == 3 else ""
            outcome = f"It answered {status}.{redirected}"
        except UnreachableError as error:
            outcome = str(error)
    with queue.finishing(job):
        if _pending(job) is None:
            return  # its webhook was removed meanwhile
        tried = len(delivery.attempts)
        _log(delivery, outcome)
        if status // 100 == 2:
            _finish(delivery, Status.DELIVERED)
        elif status == HTTPStatus.GONE:
            _finish(delivery, Status.FAILED)
            _switch_off(webhook)
        elif webhook.active and tried < len(BACKOFF):
            schedule(delivery, BACKOFF[tried])
        else:
            _finish(delivery, Status.FAILED)


def give_up(job: Job) -> None:
    if delivery := _pending(job):
        _log(delivery, job.error)
        _finish(delivery, Status.FAILED)


def forget_old() -> None:
    old = Delivery.objects.filter(created_at__lt=timezone.now() - LOG_KEPT)
    if (finished := old.exclude(status=Status.PENDING)).exists():
        finished.delete()


def section() -> Section | None:
    since = timezone.now() - timedelta(days=1)
    failed = Delivery.objects.filter(status=Status.FAILED, finished_at__gte=since)
    if not (webhooks := Webhook.objects.filter(pk__in=failed.values("webhook"))):
        return None
    lines = [f"The webhook {each} has messages that were given up." for each in webhooks]
    return Section(f"{count(len(lines), 'webhook')} failed", lines)


def _pending(job: Job) -> Delivery | None:
    rows = Delivery.objects.filter(pk=job.payload["delivery"], status=Status.PENDING)
    return rows.select_related("webhook").first()


def _secrets(webhook: Webhook) -> list[str]:
    stored = [webhook.secret]
    if webhook.previous_secret and timezone.now() < webhook.secret_made_at + OLD_SECRET_SIGNS:
        stored.append(webhook.previous_secret)
    return [decrypt(each).decode() for each in stored]


def _log(delivery: Delivery, outcome: str) -> None:
    delivery.attempts.append({"at": timezone.now().isoformat(), "outcome": outcome})


def _finish(delivery: Delivery, status: Status) -> None:
    delivery.status, delivery.next_attempt_at, delivery.finished_at = status, None, timezone.now()
    delivery.save()


def _switch_off(webhook: Webhook) -> None:
    Webhook.objects.filter(pk=webhook.pk).update(active=False)
    by, reason = Actor.system("worker"), "Its address answered 410 Gone"
    trail.record("webhook.changed", webhook, by=by, after={"active": False}, reason=reason)
