from django.apps import AppConfig


class WebhooksConfig(AppConfig):
    name = "cxr_site.webhooks"

    def ready(self) -> None:
        from cxr_site.desk.tenant_settings.tabs import add_tab
        from cxr_site.jobs import digest, periodic, queue
        from cxr_site.webhooks import deliveries

        queue.register(deliveries.JOB_KIND, deliveries.attempt, on_failure=deliveries.give_up)
        periodic.register(deliveries.forget_old)
        digest.add_section(deliveries.section)
        add_tab("Webhooks", "settings_webhooks", order=46)
