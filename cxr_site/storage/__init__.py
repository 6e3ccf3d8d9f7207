"""Bytes in the database, and many rows at once."""
