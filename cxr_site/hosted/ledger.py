"""Where calls are written down. It is also the memory of what has been bought."""

import json
import os
import threading
from collections.abc import Iterator
from contextlib import AbstractContextManager, contextmanager
from decimal import Decimal
from pathlib import Path
from typing import Protocol

from filelock import FileLock

from cxr_site.hosted.calls import Call, HostedError


class Ledger(Protocol):
    def turn(self) -> AbstractContextManager[object]:
        """Held from look-up to record, so two callers cannot buy one answer or one last cent."""

    def bought(self, question: str) -> Call | None:
        """The call with this digest whose outcome is final."""

    def spent(self) -> Decimal:
        """The sum of `Call.charged` over the calls that the cap covers."""

    def record(self, call: Call) -> None: ...


class MemoryLedger:
    """Lasts as long as the command."""

    def __init__(self) -> None:
        self.calls: list[Call] = []
        self._bought: dict[str, Call] = {}
        self._spent = Decimal(0)
        self._lock = threading.Lock()

    def turn(self) -> AbstractContextManager[object]:
        return self._lock

    def bought(self, question: str) -> Call | None:
        return self._bought.get(question)

    def spent(self) -> Decimal:
        return self._spent

    def record(self, call: Call) -> None:
        self.calls.append(call)
        self._spent += call.charged
        if call.outcome.is_final:
            self._bought.setdefault(call.question, call)


class FileLedger(MemoryLedger):
    """One JSON line per call. Several commands may share the file."""

    def __init__(self, path: Path) -> None:
        super().__init__()
        self.path = path
        self._bytes_read = 0
        # A ledger that cannot be read or written must show itself before anything is bought.
        with self.turn():
            pass

    @contextmanager
    def turn(self) -> Iterator[None]:
        try:
            self.path.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
            with self._lock, FileLock(f"{self.path}.lock"):
                self._catch_up()
                yield
        except OSError as error:
            raise HostedError(f"{self.path}: {error.strerror}") from error

    def record(self, call: Call) -> None:
        with self.path.open("ab") as file:
            file.write(f"{json.dumps(call.as_json())}\n".encode())
            file.flush()
            os.fsync(file.fileno())
            self._bytes_read = file.tell()
        super().record(call)

    def _catch_up(self) -> None:
        if not self.path.exists():
            self.path.touch(mode=0o600)
        with self.path.open("r+b") as file:
            file.seek(self._bytes_read)
            line = b"\n"
            for line in file:
                if line.strip():
                    super().record(self._call_on(line))
                self._bytes_read += len(line)
            if not line.endswith(b"\n"):
                file.write(b"\n")

    def _call_on(self, line: bytes) -> Call:
        try:
            return Call.from_json(json.loads(line))
        except ValueError as error:
            # Skipping the line would forget money that was spent.
            number = self.path.read_bytes().count(b"\n", 0, self._bytes_read) + 1
            raise HostedError(
                f"{self.path}, line {number}: not a ledger line ({error}): mend or remove it"
            ) from error
