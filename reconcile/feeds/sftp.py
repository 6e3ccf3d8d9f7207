"""An SFTP server as a source. It uses no key, agent or SSH setting of the operator's."""

import asyncio
import posixpath
import socket
from collections.abc import Awaitable, Iterator
from contextlib import contextmanager
from typing import Any, TypeVar

import asyncssh

from cxr_site import outbound
from cxr_site.encryption import decrypt
from reconcile.feeds.models import Feed
from reconcile.feeds.sources import MOST_ENTRIES, TOO_MANY, Entry, SourceError

STEP_SECONDS = 30
DOWNLOAD_SECONDS = 600

T = TypeVar("T")


def credentials(secret: str) -> dict[str, Any]:
    """A secret is a private key if it looks like one, and otherwise a password."""
    if "PRIVATE KEY-----" not in secret and not secret.startswith("PuTTY-User-Key-File"):
        return {"password": secret, "client_keys": None}
    try:
        return {"client_keys": [asyncssh.import_private_key(secret)]}
    except ValueError:
        raise SourceError("Give the key in OpenSSH or PEM form, with no passphrase.") from None


@contextmanager
def connected(feed: Feed) -> Iterator["_Server"]:
    try:
        checked = outbound.connect(feed.host, feed.port)
    except outbound.UnreachableError as error:
        raise SourceError(str(error)) from None
    with checked, asyncio.Runner() as runner:
        server = _Server(feed, runner)
        try:
            server.sign_in(checked)
            yield server
        finally:
            server.close()


class _Pinned(asyncssh.SSHClient):
    def __init__(self, fingerprints: str) -> None:
        self._pinned = {each.rstrip("=") for each in fingerprints.split()}
        self.shown = ""

    def validate_host_public_key(
        self, host: str, addr: str, port: int, key: asyncssh.SSHKey
    ) -> bool:
        self.shown = key.get_fingerprint()
        return self.shown in self._pinned


class _Server:
    """The event loop runs only within each call, because Django makes no query under one."""

    def __init__(self, feed: Feed, runner: asyncio.Runner) -> None:
        self._feed, self._runner, self._client = feed, runner, _Pinned(feed.host_key)
        self._connection: asyncssh.SSHClientConnection | None = None

    def sign_in(self, checked: socket.socket) -> None:
        self._sftp = self._run(self._sign_in(checked), "Signing in")

    def entries(self) -> list[Entry]:
        return self._run(self._entries(), "Listing the folder")

    def read(self, entry: Entry) -> bytes | None:
        return self._run(self._read(entry), f"Reading {entry.name}", DOWNLOAD_SECONDS)

    def close(self) -> None:
        if self._connection:
            self._connection.abort()
            self._run(self._connection.wait_closed(), "Signing out")

    async def _sign_in(self, checked: socket.socket) -> asyncssh.SFTPClient:
        self._connection = await asyncssh.connect(
            sock=checked,
            client_factory=lambda: self._client,
            known_hosts=([], [], []),  # so that every key is put to `_Pinned`
            username=self._feed.username,
            config=None,
            agent_path=None,
            gss_host=None,
            x509_trusted_certs=None,
            **credentials(decrypt(self._feed.encrypted_secret).decode()),
        )
        return await self._connection.start_sftp_client(path_errors="surrogateescape")

    async def _entries(self) -> list[Entry]:
        names = []
        async for name in self._sftp.scandir(self._feed.folder or "."):
            names.append(name)
            if len(names) > MOST_ENTRIES:
                raise SourceError(TOO_MANY)
        files = (each for each in names if each.attrs.type == asyncssh.FILEXFER_TYPE_REGULAR)
        return [_entry(str(each.filename), each.attrs) for each in files]

    async def _read(self, entry: Entry) -> bytes | None:
        path = posixpath.join(self._feed.folder, entry.name)
        try:
            async with self._sftp.open(path, "rb") as file:
                data: bytes = await file.read(entry.size) if entry.size else b""
            now = _entry(entry.name, await self._sftp.stat(path))
        except asyncssh.SFTPNoSuchFile:
            return None
        return data if len(data) == entry.size and now == entry else None

    def _run(self, step: Awaitable[T], doing: str, seconds: float = STEP_SECONDS) -> T:
        try:
            return self._runner.run(asyncio.wait_for(step, seconds))
        except asyncssh.HostKeyNotVerifiable:
            cause = (
                f"the server showed the host key {self._client.shown}, which is not the pinned "
                "one. Ask whoever runs the server before you change it"
            )
        except asyncssh.PermissionDenied:
            cause = "the server refused the user with that password or key"
        except asyncssh.Error as error:
            cause = error.reason[:200].rstrip(".")
        except OSError as error:
            cause = error.strerror or "the server did not answer in time"
        raise SourceError(f"{doing} failed: {cause}.")


def _entry(name: str, attributes: asyncssh.SFTPAttrs) -> Entry:
    if attributes.size is None:
        raise SourceError(f"The server does not give the size of {name}.")
    return Entry(name, attributes.size, attributes.mtime or 0)
