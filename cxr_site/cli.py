"""The `cxr` command: Django's management commands, with a short cut for those that need none."""

import argparse
import os
import sys
from importlib import import_module

from cxr_site import full_disk

# These need no database or settings, and start several times faster without Django.
STANDALONE_COMMANDS = ("reconcile", "preview", "verify")
_LABEL_COMMANDS = ("check", "preview")

_HELP = """\
usage: cxr COMMAND [ARGUMENT...]

Check files, with no database
  reconcile        reconcile a pack, or a partner's listings
  preview          show how a listing is read
  labels           check a medicine's labels against each other
  verify           verify a signed record

Run the desk
  demo             load a demo company
  create_tenant    make a company's desk, and its first owner
  serve            serve the desk and the API
  create_api_key   make a key for a program
  reset_sign_in    print a link for choosing a new password

Look after it
  doctor           check the installation, and say what to mend
  backup, restore  write everything to one file, or read it back
  migrate          bring the database up to date
  audit            verify or export an audit trail
  signing_key, rotate_encryption_key

Measure it
  evals            score the note reader and the label check

Example: cxr reconcile samples/june.txt

`cxr COMMAND --help` explains one. `cxr help --all` lists Django's commands too.
"""


def main() -> None:
    name = sys.argv[1] if len(sys.argv) > 1 else ""
    if sys.argv[1:] in ([], ["help"], ["--help"], ["-h"]):
        print(_HELP, end="")
        return
    if sys.argv[1:] == ["help", "--all"]:
        sys.argv.pop()
    if name in STANDALONE_COMMANDS:
        module = "cxr_site.signoff.cli" if name == "verify" else ""
        sys.exit(_run_standalone(name, sys.argv[2:], module))
    if name == "--version":
        from cxr_site import __version__

        print(__version__)
        return
    if name == "labels":
        sys.exit(run_labels(sys.argv[2:]))

    from django.core.exceptions import ImproperlyConfigured
    from django.core.management import execute_from_command_line

    os.environ.setdefault("DJANGO_SETTINGS_MODULE", "cxr_site.settings")
    try:
        execute_from_command_line(sys.argv)
    except ImproperlyConfigured as error:
        sys.exit(f"error: {error}")
    except Exception as error:
        if not full_disk.caused(error):
            raise
        sys.exit(f"error: {full_disk.MESSAGE}")


def run_labels(arguments: list[str]) -> int:
    parser = argparse.ArgumentParser("cxr labels", description=import_module("labels").__doc__)
    parser.add_argument("action", choices=_LABEL_COMMANDS, help="each has its own --help")
    action = parser.parse_args(arguments[:1]).action
    return _run_standalone(f"labels {action}", arguments[1:], f"labels.cli.{action}")


def _run_standalone(name: str, arguments: list[str], module: str = "") -> int:
    command = import_module(module or f"reconcile.cli.{name}")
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
