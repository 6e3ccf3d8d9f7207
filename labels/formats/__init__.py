"""Reads label files into sections and passages. Free of Django."""
