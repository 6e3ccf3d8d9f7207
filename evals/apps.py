from django.apps import AppConfig


class EvalsConfig(AppConfig):
    name = "evals"

    def ready(self) -> None:
        from cxr_site.desk.slots import add_link, add_part
        from cxr_site.desk.tenant_settings import tabs
        from cxr_site.jobs import queue
        from evals.services import grading, hosted
        from evals.views import grades
        from labels.services import checks
        from reconcile.services.runs import note_readers
        from reconcile.signals import run_finished
        from reconcile.signoff import records
        from reconcile.views import slots

        note_readers.register(hosted.BindingReader.name, hosted.BindingReader)
        records.add_receipts(hosted.receipts)
        checks.add_judge(hosted.judge_labels)
        queue.register(grading.JOB_KIND, grading.execute, on_failure=grading.record_failure)
        run_finished.connect(grading.grade_next)
        add_link("Evals", "evals", order=60)
        add_part(slots.Slot.CYCLE_TABS, "evals/cycle_tab.html")
        add_part(slots.Slot.CYCLE_PANELS, "evals/shadow_panel.html", grades.shadow_panel)
        tabs.add_tab("Hosted model", "settings_hosted")
