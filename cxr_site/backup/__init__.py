"""Backups that either database can restore. docs/operating/backup.md describes the format."""

KIND = "cxr backup"
FORMAT = 1


class BackupError(Exception):
    """The message is for the operator."""
