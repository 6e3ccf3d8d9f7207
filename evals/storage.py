"""JSON files, compressed when their name ends in .gz. The same data gives the same bytes."""

import gzip
import json
import zlib
from pathlib import Path
from typing import Any

from cxr_site.files.problems import BadInputError, Problem


def write_json(path: Path, data: Any) -> None:
    content = json.dumps(data, separators=(",", ":")).encode() + b"\n"
    path.parent.mkdir(parents=True, exist_ok=True)
    # Through a second file, so that an interruption cannot spoil what is already there.
    unfinished = path.with_name(f"{path.name}.part")
    unfinished.write_bytes(gzip.compress(content, mtime=0) if path.suffix == ".gz" else content)
    unfinished.replace(path)


def read_json(path: Path) -> Any:
    content = path.read_bytes()
    try:
        return json.loads(gzip.decompress(content) if path.suffix == ".gz" else content)
    except (ValueError, EOFError, RecursionError, gzip.BadGzipFile, zlib.error) as error:
        raise BadInputError([Problem(str(path), "this is not a whole JSON file")]) from error
