from django.apps import AppConfig


class LabelsConfig(AppConfig):
    name = "labels"

    def ready(self) -> None:
        from labels import webhook_events

        webhook_events.register()
        _register_work()
        _register_pages()


def _register_work() -> None:
    from cxr_site import demo
    from cxr_site.jobs import digest, periodic, queue
    from labels.services import attention, checks, medicines

    queue.register(medicines.JOB_KIND, checks.execute, on_failure=checks.record_failure)
    periodic.register(medicines.check_out_of_date)
    digest.add_section(attention.digest_section)
    demo.add_part("labels.demo.story.play")


def _register_pages() -> None:
    from cxr_site.audit.views import add_scope
    from cxr_site.desk import slots
    from cxr_site.desk.pages import name_downloads_after
    from labels.models import Medicine
    from labels.views import changes, signoff

    slots.add_link("Labels", "medicines", order=35)
    slots.add_part("home", "labels/parts/home.html", changes.on_the_home_page)
    slots.add_part("partner", "labels/parts/partner.html", changes.on_a_partner_page)
    name_downloads_after("medicine")
    signoff.pages.register()
    add_scope("medicine", Medicine, lambda each: (f"{each}, labels", each.get_absolute_url()))
