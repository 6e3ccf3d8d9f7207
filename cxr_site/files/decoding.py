"""Turns a file's bytes into text, and text into the form in which it is compared."""

import codecs
import re
from itertools import islice
from pathlib import Path

from cxr_site.files.limits import MAX_FILE_BYTES
from cxr_site.files.problems import BadInputError, Problem, quoted
from cxr_site.text import DASHES

# UTF-32 first: its little-endian mark begins with UTF-16's.
_MARKS = (
    (codecs.BOM_UTF32_LE, "utf-32"),
    (codecs.BOM_UTF32_BE, "utf-32"),
    (codecs.BOM_UTF16_LE, "utf-16"),
    (codecs.BOM_UTF16_BE, "utf-16"),
)
_SPACES = re.compile("[\u00a0\u1680\u2000-\u200a\u202f\u205f\u3000]")
_INVISIBLE = re.compile("[\u00ad\u200b-\u200f\u202a-\u202e\u2060\ufeff]")
_DASHES = re.compile(f"[{DASHES[1:]}]")
_UNDECODED = re.compile("[\udc80-\udcff]")
_NUL_PADDING = re.compile(rb'(?<!\0)\0{1,255}(?=[,;|"\t\r\n])')
_HIGH_WORD = re.compile(rb"(?<![A-Za-z])[A-Za-z]{0,40}[\x80-\xff][\x40-\xff]{0,200}")
_WORDS_TRIED = 2000
_WESTERN = "cp1252"
# In a word or two, the French è and the Czech č are equally likely, and the library alone
# reads "Ibuprofène" as Czech. The commoner encoding wins.
_WESTERN_ODDS = 2
_LEGACY_ENCODINGS = [
    *(f"cp{page}" for page in (*range(1250, 1258), 932, 949)),
    "gb18030",
    "big5hkscs",
]


def read_file(path: Path) -> bytes:
    try:
        # A pipe has no size, so the read is bounded as well.
        check_size(path.stat().st_size, str(path))
        with path.open("rb") as file:
            data = file.read(MAX_FILE_BYTES + 1)
    except OSError as error:
        raise BadInputError([Problem(str(path), f"cannot be read: {error.strerror}")]) from None
    check_size(len(data), str(path))
    return data


def check_size(size: int, name: str) -> None:
    if size > MAX_FILE_BYTES:
        limit = f"{MAX_FILE_BYTES // 2**20} MB"
        raise BadInputError([Problem(name, f"is larger than the limit of {limit}")])


def decode(data: bytes, name: str) -> str:
    """UTF-8, UTF-16, UTF-32 or Windows-1252 text, less its byte order marks."""
    check_size(len(data), name)
    if encoding := _wide_encoding(data):
        try:
            text = data.decode(encoding)
        except UnicodeDecodeError as error:
            cause = f"is damaged or cut off: not valid {encoding.upper()} at byte {error.start}"
            raise BadInputError([Problem(name, cause)]) from None
    else:
        text = _narrow_text(data)
    # Old tools end a file with Ctrl-Z or pad it with NULs.
    text = text.lstrip("\ufeff").rstrip("\x1a\0")
    if "\0" in text:
        line = text.count("\n", 0, text.index("\0")) + 1
        raise BadInputError([Problem(f"{name}, line {line}", "is binary data, not text")])
    return text


def decode_as(data: bytes, name: str, encoding: str) -> str:
    """Text in the encoding that a file or a person declares. A byte order mark outranks that."""
    if not (_wide_encoding(data) or data.startswith(codecs.BOM_UTF8)):
        try:
            # A narrow file that still says UTF-16 was saved again by an editor.
            if not codecs.lookup(encoding).name.startswith(("utf", "ascii")):
                data = data.decode(encoding).encode()
        except (LookupError, ValueError):
            cause = f"cannot be read as {quoted(encoding)} text: save it as UTF-8"
            raise BadInputError([Problem(name, cause)]) from None
    return decode(data, name)


def without_nul_padding(data: bytes) -> bytes:
    """Fixed-width exports leave NULs after a value. A long run of them is damage, and stays."""
    return data if b"\0" not in data or _wide_encoding(data) else _NUL_PADDING.sub(b"", data)


def assumed_encoding(data: bytes) -> str | None:
    """The likeliest encoding of text that is not Unicode. None for text that is."""
    if _is_utf_8(data) or data.startswith(codecs.BOM_UTF8) or _wide_encoding(data):
        return None
    import chardet  # slow to import, and seldom needed

    # Dates and case numbers would drown the few words that tell.
    words = dict.fromkeys(word[0] for word in islice(_HIGH_WORD.finditer(data), _WORDS_TRIED))
    guesses = chardet.detect_all(
        b" ".join(word for word in words if not _is_utf_8(word)),
        ignore_threshold=True,
        include_encodings=_LEGACY_ENCODINGS,
        compat_names=False,
    )
    odds = {guess["encoding"] or _WESTERN: guess["confidence"] for guess in guesses}
    odds[_WESTERN] = odds.get(_WESTERN, 0) * _WESTERN_ODDS
    return max(odds, key=odds.__getitem__)


def decode_assuming(data: bytes, name: str, chosen: str | None = None) -> tuple[str, str]:
    """Text in any encoding, and the one that was assumed if it is not Unicode or `chosen`."""
    if chosen:
        # Next month's file may be UTF-8, whatever was chosen for this month's.
        return decode(data, name) if _is_utf_8(data) else decode_as(data, name, chosen), ""
    encoding = assumed_encoding(data) or ""
    is_plain = encoding in ("", _WESTERN)
    return decode(data, name) if is_plain else decode_as(data, name, encoding), encoding


def non_western_encoding(data: bytes) -> str | None:
    encoding = assumed_encoding(data)
    return None if encoding == _WESTERN else encoding


def plain(text: str) -> str:
    """Ordinary spaces and hyphens in place of typographic ones, and nothing invisible."""
    if text.isascii():
        return text
    return _DASHES.sub("-", _SPACES.sub(" ", _INVISIBLE.sub("", text)))


def _wide_encoding(data: bytes) -> str | None:
    for mark, encoding in _MARKS:
        if data.startswith(mark):
            return encoding
    start = data[:200]
    if len(start) > 3 and start.count(0) * 3 > len(start):
        even, odd = start[0::2].count(0), start[1::2].count(0)
        if min(even, odd) * 4 < max(even, odd):
            return "utf-16-le" if odd > even else "utf-16-be"
    return None


def _is_utf_8(data: bytes) -> bool:
    try:
        data.decode()
    except UnicodeDecodeError:
        return False
    return True


def _narrow_text(data: bytes) -> str:
    try:
        return data.decode()
    except UnicodeDecodeError:
        text = data.decode(errors="surrogateescape")
    # Windows-1252 is valid UTF-8 only by chance, as "é", a no-break space and a dash are.
    undecoded = len(data) - len(data.decode(errors="ignore").encode())
    if undecoded > len(data) - len(text):
        return data.decode("cp1252", errors="replace")
    # Byte by byte, since a line pasted from Windows may sit in a file that is UTF-8.
    return _UNDECODED.sub(_as_windows_1252, text)


def _as_windows_1252(match: re.Match[str]) -> str:
    return bytes([ord(match[0]) - 0xDC00]).decode("cp1252", errors="replace")
