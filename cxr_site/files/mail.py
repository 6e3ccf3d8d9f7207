"""The text and attachments of an e-mail, saved as .eml or by Outlook as .msg."""

import email
import email.errors
import email.policy
import io
import mimetypes
import re
from collections.abc import Iterator
from email.message import Message
from typing import Any

import olefile

from cxr_site.files.limits import MAX_ARCHIVE_DEPTH, MAX_MAIL_BYTES, MAX_MAIL_LINES, MAX_MAIL_PARTS
from cxr_site.files.problems import BadInputError, Problem

COMPOUND_FILE = b"\xd0\xcf\x11\xe0\xa1\xb1\x1a\xe1"
# The name under which an e-mail's own text stands among its attachments.
TEXT = "(message)"

_HEADER = re.compile(rb"(?:\xef\xbb\xbf)?((?:From .*\n)?(?:[!-9;-~]{1,80}:.*\n(?:[ \t].*\n)*+)++)")
_SENDER = re.compile(rb"^From:", re.I | re.M)
_ADDRESSED = re.compile(rb"^(?:To|Cc|Received|Message-ID):.*(?:\n[ \t].*)*@", re.I | re.M)
_MIXED = re.compile(rb"^Content-Type:\s*multipart/(?:mixed|signed|alternative)", re.I | re.M)
_OUTLOOK_STREAM = "__substg1.0_".encode("utf-16-le")
_SECTOR_BYTES = 512
_CUT_OFF = (email.errors.CloseBoundaryNotFoundDefect, email.errors.StartBoundaryNotFoundDefect)
_DAMAGED = "is a damaged or incomplete e-mail: save it again, or give its attachments"
_NO_LISTING = re.compile(r"\.(?:p7s|asc|vcf|ics)$", re.I)
_LOGO = re.compile(r"(?:image\d{3}|Outlook-[\w -]+)\.(?:png|jpe?g|gif)", re.I)
_LOGO_BYTES = 60_000  # a larger picture may show a listing


def is_mail(data: bytes) -> bool:
    if data.startswith(COMPOUND_FILE):
        return _OUTLOOK_STREAM in data and not _is_a_workbook(data)
    header = match[1] if (match := _HEADER.match(data[:100_000])) else b""
    # A web page saved as one file has a sender too, but is addressed to nobody.
    return bool(_MIXED.search(header) or (_SENDER.search(header) and _ADDRESSED.search(header)))


def mail_contents(data: bytes, name: str) -> list[tuple[str, bytes]]:
    """Each attachment by a name of its own. Signatures and logos are left out."""
    if len(data) > MAX_MAIL_BYTES:
        raise _too_large(name, f"{MAX_MAIL_BYTES // 2**20} MB")
    try:
        found = list(_outlook(data, name) if data.startswith(COMPOUND_FILE) else _mime(data, name))
    except BadInputError:
        raise
    except Exception as error:  # both parsers meet damage with whatever exception comes first
        raise BadInputError([Problem(name, _DAMAGED)]) from error
    contents: dict[str, bytes] = {}
    for number, (written, content) in enumerate(found, 1):
        file = "".join(filter(str.isprintable, re.split(r"[/\\]", written)[-1]))[-200:]
        is_a_logo = _LOGO.fullmatch(file) and len(content) < _LOGO_BYTES
        if not (is_a_logo or _NO_LISTING.search(file)):
            contents[f"{number}/{file}" if file in contents else file] = content
    return list(contents.items())


def _is_a_workbook(data: bytes) -> bool:
    """One may have a message embedded in it, just as a message may have one attached."""
    if len(data) > MAX_MAIL_BYTES or "Workbook".encode("utf-16-le") not in data:
        return False
    try:
        return bool(olefile.OleFileIO(io.BytesIO(data)).exists("Workbook"))
    except Exception:
        return False


def _too_large(name: str, limit: str) -> BadInputError:
    cause = f"has more than the limit of {limit} for an e-mail: give its attachments"
    return BadInputError([Problem(name, cause)])


def _mime(data: bytes, name: str) -> Iterator[tuple[str, bytes]]:
    if data.count(b"\n") > MAX_MAIL_LINES:
        raise _too_large(name, f"{MAX_MAIL_LINES:,} lines")
    if data.count(b"\n--") > MAX_MAIL_PARTS:
        raise _too_large(name, f"{MAX_MAIL_PARTS:,} parts")
    message = email.message_from_bytes(
        data.removeprefix(b"\xef\xbb\xbf"), policy=email.policy.default
    )
    return _parts(message, name)


def _parts(part: Message, name: str) -> Iterator[tuple[str, bytes]]:
    kind, file = part.get_content_type(), part.get_filename()
    if any(isinstance(defect, _CUT_OFF) for defect in part.defects):
        raise BadInputError([Problem(name, _DAMAGED)])
    if kind.endswith(("pkcs7-mime", "/encrypted", "ms-tnef")):
        cause = "is encrypted, or packed as winmail.dat: open it, and give its attachments"
        raise BadInputError([Problem(name, cause)])
    if part.is_multipart():
        within = [each for each in part.get_payload() if isinstance(each, Message)]
        if kind == "multipart/alternative":
            # The last is the richest, and the others say the same.
            within = [each for each in within if each.get_content_type() != "text/calendar"][-1:]
        for each in within:
            yield from _parts(each, name)
        return
    content = part.get_payload(decode=True)
    is_shown = part.get_content_disposition() != "attachment"
    if not isinstance(content, bytes) or kind == "application/applefile":
        return
    if kind in ("text/plain", "text/html") and is_shown and not file:
        yield TEXT, _in_utf_8(content, part.get_content_charset(), is_html=kind == "text/html")
    elif not (kind.startswith("image/") and is_shown and len(content) < _LOGO_BYTES):
        yield file or f"attachment{mimetypes.guess_extension(kind) or ''}", content


def _in_utf_8(text: bytes, charset: str | None, *, is_html: bool) -> bytes:
    """With a byte order mark, which outranks what a page says of itself."""
    try:
        text = text.decode(charset or "utf-8").encode("utf-8-sig")
    except (LookupError, ValueError):
        return text
    return text[:3] + b"<html>" * is_html + text[3:]


def _outlook(data: bytes, name: str) -> Iterator[tuple[str, bytes]]:
    if len(data) % _SECTOR_BYTES:
        raise BadInputError([Problem(name, _DAMAGED)])
    if data.count("__attach_version".encode("utf-16-le")) > MAX_MAIL_PARTS:
        raise _too_large(name, f"{MAX_MAIL_PARTS:,} parts")
    if data.count(_OUTLOOK_STREAM) > 10 * MAX_MAIL_PARTS:
        raise _too_large(name, f"{10 * MAX_MAIL_PARTS:,} properties")
    with olefile.OleFileIO(io.BytesIO(data), raise_defects=olefile.DEFECT_INCORRECT) as file:
        streams = file.listdir()
        if sum(map(file.get_size, streams)) > len(data):
            raise BadInputError([Problem(name, _DAMAGED)])
        yield from _outlook_message(file, streams, [], name)


def _outlook_message(
    file: Any, streams: list[list[str]], at: list[str], mail: str
) -> Iterator[tuple[str, bytes]]:
    """The properties of [MS-OXMSG], each a stream named by its number and type."""

    def read(tag: str, *within: str) -> bytes:
        path = [*at, *within, f"__substg1.0_{tag}"]
        return bytes(file.openstream(path).read()) if file.exists(path) else b""

    def text(number: str, *within: str) -> str:
        wide, narrow = read(f"{number}001F", *within), read(f"{number}001E", *within)
        return (wide.decode("utf-16-le", "replace") or narrow.decode("cp1252", "replace")).strip(
            "\0"
        )

    if len(at) > 2 * MAX_ARCHIVE_DEPTH:
        raise _too_large(mail, f"{MAX_ARCHIVE_DEPTH} messages within each other")
    page = read("10130102")
    yield TEXT, b"<html>" + page if page else text("1000").encode("utf-8-sig")
    for each in sorted({path[len(at)] for path in streams if path[: len(at)] == at}):
        if not each.startswith("__attach_version"):
            continue
        name = text("3707", each) or text("3704", each) or text("3001", each) or "attachment"
        if file.exists(forwarded := [*at, each, "__substg1.0_3701000D"]):
            yield from _outlook_message(file, streams, forwarded, mail)
            continue
        content = read("37010102", each)
        is_shown = text("3712", each) and text("370E", each).startswith("image/")
        if not (is_shown and len(content) < _LOGO_BYTES):
            yield name, content
