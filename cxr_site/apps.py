from importlib import import_module

from django.apps import AppConfig


class SiteConfig(AppConfig):
    name = "cxr_site"

    def ready(self) -> None:
        from cxr_site.desk.slots import add_link

        add_link("Audit", "audit", order=50)
        add_link("Settings", "settings", order=90)
        # Not in the package's __init__, which `cxr reconcile` imports and must find light.
        import_module("cxr_site.celery")
