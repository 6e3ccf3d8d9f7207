"""The `cxr` command: Django's management commands, with a short cut for those that need none."""

import argparse
import os
import sys
from importlib import import_module

from cxr_site import full_disk

# These need no database or settings, and start several times faster without Django.
STANDALONE_COMMANDS = ("reconcile", "preview", "verify")


def main() -> None:
    name = sys.argv[1] if len(sys.argv) > 1 else ""
    if name in STANDALONE_COMMANDS:
        sys.exit(_run_standalone(name, sys.argv[2:]))
    if name == "--version":
        from cxr_site import __version__

        print(__version__)
        return

    from django.core.management import execute_from_command_line

    os.environ.setdefault("DJANGO_SETTINGS_MODULE", "cxr_site.settings")
    try:
        execute_from_command_line(sys.argv)
    except Exception as error:
        if not full_disk.caused(error):
            raise
        sys.exit(f"error: {full_disk.MESSAGE}")


def _run_standalone(name: str, arguments: list[str]) -> int:
    command = import_module(f"reconcile.cli.{name}")
    parser = argparse.ArgumentParser(prog=f"cxr {name}", description=command.__doc__)
    command.add_arguments(parser)
    try:
        status: int = command.run(parser.parse_intermixed_args(arguments))
        sys.stdout.flush()
    except BrokenPipeError:
        # Whoever was reading has stopped, as `head` does. Keep the exit flush quiet too.
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        return 141
    except KeyboardInterrupt:
        return 130
    return status
