"""Exports that state their days, and a real SFTP server on loopback."""

import asyncio
import threading
from contextlib import contextmanager
from functools import partial
from types import SimpleNamespace

import asyncssh

from agreements.contract.procedures import Block
from tests.builders import ack, lg, rx, tx
from tests.reconcile.services.kit import listing

PASSWORD = "a feed's password"
TITLE = b"Period: 2026-06-01 to 2026-06-30\r\n"
SENT = TITLE + listing(Block.OUTBOUND, [tx(), tx(2, "MAH-26-2", on=20)])
JUNE_FILES = {
    "sent.csv": SENT,
    "acks.csv": TITLE + listing(Block.ACKS, [ack(), ack(2, "MAH-26-2", on=21)]),
    "received.csv": TITLE + listing(Block.INBOUND, [rx()]),
    "log.csv": TITLE + listing(Block.LOG, [lg()]),
}


@contextmanager
def sftp_server(root):
    host_key, user_key = (asyncssh.generate_private_key("ssh-ed25519") for _ in range(2))
    passwords = []

    class Server(asyncssh.SSHServer):
        def password_auth_supported(self):
            return True

        def validate_password(self, username, password):
            passwords.append(password)
            return password == PASSWORD

    async def listen():
        return await asyncssh.listen(
            "127.0.0.1",
            0,
            server_factory=Server,
            server_host_keys=[host_key],
            authorized_client_keys=asyncssh.import_authorized_keys(
                user_key.export_public_key().decode()
            ),
            sftp_factory=partial(asyncssh.SFTPServer, chroot=bytes(root)),
            gss_host=None,
        )

    loop = asyncio.new_event_loop()
    server = loop.run_until_complete(listen())
    thread = threading.Thread(target=loop.run_forever, daemon=True)
    thread.start()
    fields = {"kind": "sftp", "host": "127.0.0.1", "port": server.get_port(), "username": "cxr"}
    try:
        yield SimpleNamespace(
            fields=fields | {"host_key": host_key.get_fingerprint(), "secret": PASSWORD},
            private_key=user_key.export_private_key().decode(),
            passwords=passwords,
        )
    finally:
        loop.call_soon_threadsafe(server.close)
        loop.call_soon_threadsafe(loop.stop)
        thread.join()
        loop.close()
