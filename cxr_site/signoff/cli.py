"""Check a signed record: its digests, its signature, and its answer, which is derived again."""

import re
import sys
from argparse import ArgumentParser, ArgumentTypeError, Namespace
from collections.abc import Iterator
from pathlib import Path

from cxr_site.public_keys import fingerprint, from_pem
from cxr_site.sealed_zip import BrokenSealError, UnreadableError
from cxr_site.signoff.verification import Verified, verify

FAILED = 1
BAD_INPUT = 2
MAX_KEY_FILE_BYTES = 2**20
PROBLEMS_SHOWN = 50


def add_arguments(parser: ArgumentParser) -> None:
    parser.add_argument("records", nargs="+", type=Path, metavar="RECORD.zip")
    parser.add_argument(
        "--key",
        action="extend",
        type=_fingerprints,
        default=[],
        metavar="FILE_OR_FINGERPRINT",
        help="a key that you trust, from `cxr signing_key`; any other then fails (repeatable)",
    )


def run(options: Namespace) -> int:
    return max([_check(path, options.key) for path in options.records])


def _check(path: Path, trusted: list[str]) -> int:
    try:
        with path.open("rb") as file:
            record = verify(file)
        if trusted and record.key_fingerprint not in trusted:
            raise BrokenSealError(f"Its key is {record.key_fingerprint}, not one that --key names.")
    except (OSError, UnreadableError) as error:
        cause = error.strerror if isinstance(error, OSError) else error
        print(_printable(f"error: {path}: {cause}"), file=sys.stderr)
        return BAD_INPUT
    except BrokenSealError as error:
        _print(f"{path}: FAILED", *(f"  {each}" for each in error.problems[:PROBLEMS_SHOWN]))
        return FAILED
    facts = _facts(record, is_pinned=bool(trusted))
    _print(f"{path}: verified", *(f"  {label:<11}{text}" for label, text in facts))
    return 0


def _facts(record: Verified, *, is_pinned: bool) -> Iterator[tuple[str, str]]:
    manifest, signed = record.manifest, record.manifest["sign_off"]
    slug = manifest["tenant"]["slug"]
    yield "tenant", slug
    yield from record.facts
    for role in ("submitted", "signed"):
        yield role, "{name} <{email}> at {at}".format_map(signed[role])
        yield "", str(signed[role]["meaning"])
    yield "members", f"{len(manifest['members'])}, each as it was signed"
    yield "answer", "derived again from the run's input, with the same results"
    if record.reworded:
        yield (
            "",
            f"Not confirmed, as this release explains them otherwise: {', '.join(record.reworded)}",
        )
    yield "audit head", manifest["audit_heads"][slug]
    yield "key", record.key_fingerprint
    if is_pinned:
        yield "signer", "confirmed: this key is one that --key names"
    else:
        yield "signer", "unconfirmed: anyone can make a key. Pin the installation's with --key."


def _fingerprints(text: str) -> list[str]:
    if re.fullmatch(r"[0-9a-fA-F]{64}", text):
        return [text.lower()]
    try:
        with Path(text).open("rb") as file:
            data = file.read(MAX_KEY_FILE_BYTES)
        if data.startswith((b"\xff\xfe", b"\xfe\xff")):  # as PowerShell redirects it
            data = data.decode("utf-16").encode()
        return [fingerprint(key) for key in from_pem(data)]
    except OSError as error:
        cause = f"{error.strerror}, and it is not a fingerprint of 64 hexadecimal digits"
    except ValueError as error:
        cause = str(error)
    raise ArgumentTypeError(f"{text}: {cause}")


def _print(*lines: str) -> None:
    encoding = sys.stdout.encoding or "utf-8"
    for line in lines:
        print(_printable(line).encode(encoding, "backslashreplace").decode(encoding))


def _printable(text: str) -> str:
    """A record's own words must not be able to add a line, or move the cursor."""
    return "".join(each if each.isprintable() else ascii(each)[1:-1] for each in text)
