"""Celery's two tasks. Neither holds any state: each is safe to lose, repeat or overlap."""

from celery import shared_task

from cxr_site.jobs import periodic, queue


# The names are those of the first release, which messages in a broker may still carry.
@shared_task(name="reconcile.tasks.work")  # type: ignore[untyped-decorator]
def work(job_id: int) -> None:
    queue.work(job_id)


@shared_task(name="reconcile.tasks.tick")  # type: ignore[untyped-decorator]
def tick() -> None:
    periodic.tick()
