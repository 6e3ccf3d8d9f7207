"""Measures the label check on drift that was planted, and on approved translations."""
