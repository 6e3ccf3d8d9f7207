import sys
from argparse import REMAINDER, ArgumentParser
from typing import Any

from django.core.management.base import BaseCommand

import labels
from cxr_site.cli import run_labels


class Command(BaseCommand):
    """Lists the command in `cxr help --all`. `cxr labels` itself starts without Django."""

    help = labels.__doc__ or ""
    requires_system_checks = ()

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("arguments", nargs=REMAINDER, help="check or preview, and its own")

    def handle(self, *args: Any, **options: Any) -> None:
        if status := run_labels(options["arguments"]):
            sys.exit(status)
