from django.apps import AppConfig
from django.db.models.signals import post_save


class FeedsConfig(AppConfig):
    name = "reconcile.feeds"

    def ready(self) -> None:
        from cxr_site import demo
        from cxr_site.desk.slots import add_part
        from cxr_site.desk.tenant_settings.tabs import add_tab
        from cxr_site.jobs import digest, periodic, queue
        from cxr_site.tenancy.roles import Role
        from reconcile.feeds import alarms, arrivals, polling, unread, views
        from reconcile.services.runs import gate
        from reconcile.signoff import readiness
        from reconcile.views.slots import Slot

        queue.register(polling.JOB_KIND, polling.poll, on_failure=polling.record_failure)
        queue.register(arrivals.JOB_KIND, arrivals.add, on_failure=arrivals.record_failure)
        periodic.register(polling.queue_due)
        periodic.register(arrivals.forget_left_out)
        post_save.connect(arrivals.file_saved, sender="reconcile.SourceFile")
        digest.add_section(alarms.section)
        gate.add_holds(unread.holds)
        readiness.add_obstacles(unread.obstacles)
        add_part("home", "feeds/alarms.html", views.on_the_home_page, order=0)
        add_part(Slot.CYCLE_PANELS, "feeds/alarms.html", views.beside_a_cycle, order=0)
        add_tab("Feeds", "settings_feeds", order=45, role=Role.ANALYST)
        demo.add_part("reconcile.demo.connections.play")
