from django.apps import AppConfig


class AgreementsConfig(AppConfig):
    name = "agreements"

    def ready(self) -> None:
        from cxr_site.desk.tenant_settings.tabs import add_tab
        from cxr_site.tenancy.roles import Role

        add_tab("Products", "settings_products", order=30, role=Role.VIEWER)
        add_tab("Calendars", "settings_calendars", order=40, role=Role.VIEWER)
