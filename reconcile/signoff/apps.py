from django.apps import AppConfig


class SignoffConfig(AppConfig):
    name = "reconcile.signoff"
    verbose_name = "Sign-off"

    def ready(self) -> None:
        from cxr_site.desk.slots import add_link, add_part
        from reconcile.signoff import views
        from reconcile.views import slots

        views.pages.register()
        add_part(slots.Slot.CYCLE_PANELS, "signoff/panel.html", views.panel, order=10)
        add_part(slots.Slot.CYCLE_DOWNLOADS, "signoff/download.html", views.record_link)
        add_link("Sign-offs", "sign_offs", order=40)
