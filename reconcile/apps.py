from django.apps import AppConfig
from django.db.models.signals import post_delete, post_save, pre_save


class ReconcileConfig(AppConfig):
    name = "reconcile"
    verbose_name = "Reconciliation"

    def ready(self) -> None:
        from reconcile import webhook_events

        webhook_events.register()
        _register_statuses()
        _register_work()
        _register_intake()
        _register_pages()


def _register_statuses() -> None:
    from cxr_site.desk.badges import add_tone, add_words

    add_tone("good", "reconciled pass paired arrived resent")
    add_tone("bad", "missing late mismatch block vanished")
    add_tone("warn", "out-of-scope duplicate unscoped unpaired awaiting_input")
    add_words("out-of-scope", "Out of scope")
    add_words("unscoped", "No agreement")
    add_words("after_as_at", "After AS AT")
    add_words("carried", "Carried over")
    add_words("next_cycle", "Left to the next cycle")
    add_words("no_pair", "Needs no pair")


def _register_work() -> None:
    from cxr_site.jobs import digest, periodic, queue
    from reconcile.services.cycles import schedule
    from reconcile.services.cycles.digest import section
    from reconcile.services.cycles.lifecycle import follow_as_at_offset
    from reconcile.services.findings.changes import release_findings
    from reconcile.services.runs import execution, new_terms, queueing

    queue.register(queueing.JOB_KIND, execution.execute, on_failure=execution.record_failure)
    queue.register(digest.JOB_KIND, digest.send)
    digest.add_section(section)
    queue.register(new_terms.JOB_KIND, new_terms.run_again, on_failure=new_terms.run_all_again)
    periodic.register(schedule.tick_tenant)
    for signal in post_save, post_delete:
        signal.connect(new_terms.agreement_changed, sender="agreements.AgreementVersion")
        signal.connect(release_findings, sender="tenancy.Membership")
    for signal in pre_save, post_save, post_delete:
        for sender in "agreements.Product", "agreements.ClosedDay":
            signal.connect(new_terms.product_or_closed_day_changed, sender=sender)
    post_delete.connect(new_terms.cycle_removed, sender="reconcile.Cycle")
    post_save.connect(new_terms.partner_changed, sender="agreements.Partner")
    pre_save.connect(follow_as_at_offset, sender="agreements.Partner")
    post_save.connect(new_terms.settings_changed, sender="tenancy.Tenant")


def _register_intake() -> None:
    from cxr_site.desk import slots
    from cxr_site.jobs import queue
    from reconcile import signals
    from reconcile.services.cycles import nil_months, status
    from reconcile.services.intake import large_uploads, unplaced
    from reconcile.views import checking, files

    queue.register(large_uploads.JOB_KIND, large_uploads.add)
    queue.register(large_uploads.READING_KIND, checking.read)
    queue.register(
        large_uploads.UPLOAD_KIND, large_uploads.add_upload, on_failure=large_uploads.drop_upload
    )
    post_save.connect(unplaced.partner_saved, sender="agreements.Partner")
    for sender in "agreements.Partner", "agreements.AgreementVersion":
        post_save.connect(status.refresh_waiting, sender=sender)
    signals.cycle_opened.connect(unplaced.cycle_opened)
    signals.cycle_reshaped.connect(unplaced.cycle_reshaped)
    signals.run_finished.connect(nil_months.run_finished)
    slots.add_part("home", "reconcile/parts/unplaced_notice.html", files.on_the_home_page)


def _register_pages() -> None:
    from agreements.views.partners import landing, next_steps
    from cxr_site.audit.views import add_scope
    from cxr_site.desk import pages, slots
    from cxr_site.tenancy.roles import Role
    from reconcile.models import Cycle
    from reconcile.views import links
    from reconcile.views.partners import first_upload, printed_terms

    slots.add_link("Home", "home", order=0)
    slots.add_link("Partners", "partners", order=10)
    slots.add_link("Month end", "month_due", order=15)
    slots.add_link("Findings", "findings", order=20)
    slots.add_link("Upload", "upload", order=30, role=Role.ANALYST)
    slots.add_part("header", "reconcile/parts/case_search.html")
    slots.add_part("agreement", "reconcile/parts/printed_terms.html", printed_terms)
    slots.add_part("partner_crumbs", "reconcile/parts/partner_crumbs.html")
    slots.add_part("partner_first_tab", "reconcile/parts/overview_tab.html")
    slots.add_part("partner_tabs", "reconcile/parts/numbers_tab.html", order=10)
    landing.partners, landing.partner = "partners", "partner"
    next_steps.add(first_upload)
    pages.name_downloads_after("cycle", "partner")
    add_scope("cycle", Cycle, links.named_cycle)
