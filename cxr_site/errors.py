"""Refusals that come from the state of things, not from what was asked."""


class ConflictError(Exception):
    """Somebody else got there first. The message says who, and what to do now."""


class FrozenError(ConflictError):
    """The record is signed, and takes no change until it is reopened."""


class ReaderError(Exception):
    """A model cannot work at all. The message names the way out."""
