from django.apps import AppConfig


class SignoffConfig(AppConfig):
    name = "reconcile.signoff"
    verbose_name = "Sign-off"

    def ready(self) -> None:
        from cxr_site.audit import signed_heads
        from cxr_site.desk.slots import add_link, add_part
        from reconcile.signoff import records, views
        from reconcile.views import slots

        signed_heads.add_source(records.signed_heads)
        add_part(slots.Slot.CYCLE_PANELS, "signoff/panel.html", views.panel, order=10)
        add_part(slots.Slot.CYCLE_DOWNLOADS, "signoff/download.html", views.record_link)
        add_link("Sign-offs", "sign_offs", order=40)
