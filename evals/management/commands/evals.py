"""`cxr evals`: hands each subcommand to its module in `evals.commands`."""

from argparse import Namespace
from importlib import import_module
from pkgutil import iter_modules
from types import ModuleType
from typing import Any

from django.core.management.base import BaseCommand, CommandError, CommandParser

from cxr_site.errors import ReaderError
from cxr_site.files.problems import BadInputError
from cxr_site.management.base import BAD_INPUT
from evals import commands
from evals.answer_keys.check import UncheckableError
from evals.reports.comparison import NotComparableError

_EARLIER_NAMES = {"check-keys": ["check-labels"]}


def _subcommands() -> dict[str, ModuleType]:
    return {
        found.name.replace("_", "-"): import_module(f"{commands.__name__}.{found.name}")
        for found in iter_modules(commands.__path__)
    }


class Command(BaseCommand):
    help = "Measures the product and its note readers against packs whose answers are known."
    # Most subcommands work on files alone, where there may be no database.
    requires_system_checks = []

    def add_arguments(self, parser: CommandParser) -> None:
        subparsers = parser.add_subparsers(dest="subcommand", required=True, metavar="SUBCOMMAND")
        for name, module in _subcommands().items():
            description = module.__doc__ or ""
            summary = description.partition("\n")[0]
            subparser = subparsers.add_parser(
                name, aliases=_EARLIER_NAMES.get(name, ()), help=summary, description=description
            )
            subparser.set_defaults(subcommand=name)
            module.add_arguments(subparser)

    def handle(self, *args: str, **options: Any) -> None:
        try:
            status = _subcommands()[options["subcommand"]].run(Namespace(**options))
        except (BadInputError, NotComparableError, ReaderError, UncheckableError) as error:
            raise CommandError(error, returncode=BAD_INPUT) from error
        except OSError as error:
            if not error.filename:
                raise
            message = f"{error.filename}: {error.strerror}"
            raise CommandError(message, returncode=BAD_INPUT) from error
        if status:
            raise SystemExit(status)
