from django.apps import AppConfig
from django.db.models.signals import post_save


class CorrespondenceConfig(AppConfig):
    name = "reconcile.correspondence"

    def ready(self) -> None:
        from cxr_site.desk.slots import add_link, add_part
        from cxr_site.desk.tenant_settings.tabs import add_tab
        from reconcile.correspondence import progress, records
        from reconcile.correspondence.views import parts
        from reconcile.services.runs import gate
        from reconcile.signals import run_finished
        from reconcile.signoff import readiness
        from reconcile.signoff.records import add_papers
        from reconcile.views.slots import Slot

        post_save.connect(progress.cycle_saved, sender="reconcile.Cycle")
        post_save.connect(progress.reply_saved, sender="correspondence.PartnerReply")
        run_finished.connect(progress.cycle_ran)
        readiness.add_obstacles(progress.unread_replies)
        gate.add_holds(progress.unread_listings)
        add_papers(records.members_of)
        add_link("Requests", "letters", order=25)
        add_tab("Messages", "letter_templates", order=30)
        add_part("home", "correspondence/parts/home.html", parts.home, order=20)
        add_part("agreement", "correspondence/parts/agreement.html", parts.agreement, order=20)
        add_part("partner_tabs", "correspondence/parts/partner_tab.html")
        add_part("finding", "correspondence/parts/finding.html", parts.finding)
        add_part(Slot.CYCLE_TABS, "correspondence/parts/cycle_tab.html", parts.tab, order=20)
        add_part(Slot.CYCLE_PANELS, "correspondence/parts/panel.html", parts.panel, order=20)
