"""PDF files, which hold letters at positions and nothing of paragraphs or tables."""
