"""Two-person sign-off, of any kind of record."""
