"""Shows a command that runs without Django in `cxr help`, and lets `call_command` run it."""

from argparse import ArgumentParser, Namespace
from importlib import import_module
from typing import Any

from django.core.management.base import BaseCommand, CommandError


class StandaloneCommand(BaseCommand):
    requires_system_checks = ()
    module = ""  # by default, the command's namesake in its app's `cli`

    def __init__(self, *args: Any, **kwargs: Any) -> None:
        super().__init__(*args, **kwargs)
        namesake = self.__module__.replace(".management.commands.", ".cli.")
        self._command = import_module(self.module or namesake)
        self.help = self._command.__doc__ or ""

    def add_arguments(self, parser: ArgumentParser) -> None:
        self._command.add_arguments(parser)

    def handle(self, *args: Any, **options: Any) -> None:
        if status := self._command.run(Namespace(**options)):
            raise CommandError(f"exit status {status}", returncode=status)
