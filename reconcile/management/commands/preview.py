from cxr_site.management.standalone import StandaloneCommand


class Command(StandaloneCommand):
    """See reconcile.cli.preview."""
