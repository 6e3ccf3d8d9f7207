from cxr_site.management.standalone import StandaloneCommand


class Command(StandaloneCommand):
    module = "cxr_site.signoff.cli"
