"""Turns CSV, workbook and HTML files into grids of text. Knows nothing of what they mean."""
