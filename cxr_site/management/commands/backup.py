import signal
import sys
from pathlib import Path
from typing import Any

from django.conf import settings
from django.core.exceptions import ImproperlyConfigured
from django.core.management import BaseCommand, CommandError, CommandParser
from django.db import DatabaseError, connection

from cxr_site.backup import BackupError
from cxr_site.backup.taking import last_backup_mark, take_backup
from cxr_site.keys import keys_dir, make_data_dir
from cxr_site.management.base import BAD_INPUT


class Command(BaseCommand):
    help = "Write every tenant's data and files to one signed ZIP. It holds no key."
    requires_system_checks = []

    def add_arguments(self, parser: CommandParser) -> None:
        parser.add_argument("path", type=Path, metavar="BACKUP.zip", help="a new file")

    def handle(self, *, path: Path, **options: Any) -> None:
        if connection.vendor == "sqlite" and not Path(connection.settings_dict["NAME"]).exists():
            cause = f"There is no database in {settings.CXR_DATA_DIR}. Is CXR_DATA_DIR right?"
            raise CommandError(cause, returncode=BAD_INPUT)
        # As an exception, the signal lets the unfinished file be removed.
        usual = signal.signal(signal.SIGTERM, lambda number, _: sys.exit(128 + number))
        try:
            manifest = take_backup(path)
        except (BackupError, DatabaseError, ImproperlyConfigured, OSError) as error:
            cause = f"{path}: {error.strerror}." if isinstance(error, OSError) else str(error)
            raise CommandError(f"{cause} No backup was written.", returncode=BAD_INPUT) from error
        finally:
            signal.signal(signal.SIGTERM, usual)
        make_data_dir()
        last_backup_mark().touch()
        for slug, head in manifest["audit_heads"].items():
            self.stdout.write(f"{slug}: audit head {head}")
        rows = sum(table["rows"] for table in manifest["tables"].values())
        self.stdout.write(f"Wrote {rows:,} rows to {path}.")
        self.stdout.write(f"It holds no key: keep a copy of {keys_dir()} somewhere else.")
