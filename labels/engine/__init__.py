"""Compares labels. Free of Django and of file formats."""
