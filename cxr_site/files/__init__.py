"""Bytes to text, sheets and XML, within limits. No Django."""
