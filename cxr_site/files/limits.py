"""Limits on input, well above real use."""

import os

try:
    MAX_UPLOAD_BYTES = int(os.environ.get("CXR_MAX_UPLOAD_MB") or 100) * 1024 * 1024
except ValueError:
    raise SystemExit("error: CXR_MAX_UPLOAD_MB must be a whole number") from None
MAX_FILE_BYTES = max(MAX_UPLOAD_BYTES, 100 * 1024 * 1024)
MAX_ROWS = 1_000_000
# Rows times columns in one sheet, or tags in one XML or HTML file.
MAX_CELLS = 10_000_000
MAX_COLUMNS = 16_384  # as in a spreadsheet
MAX_TABLES = 1_000  # in one sheet
MAX_UNPACKED_BYTES = 4 * MAX_FILE_BYTES
# Listings and E2B messages shrink to a fiftieth at best. Small files are exempt.
MAX_COMPRESSION_RATIO = 200
MAX_ARCHIVE_FILES = 20_000
MAX_ARCHIVE_DEPTH = 3
MAX_DOCUMENT_TAGS = 1_000_000  # in one part of a Word file
MAX_LISTING_PAGES = 200  # of a PDF, which a person has to check
MAX_LISTING_CHARACTERS = 500_000  # likewise
MAX_XLSB_BYTES = 25 * 1024 * 1024  # unpacked
MAX_MAIL_BYTES = 35 * 1024 * 1024
MAX_MAIL_LINES = 600_000
MAX_MAIL_PARTS = 2_000
MAX_XML_DEPTH = 100
MAX_NOTE_CHARACTERS = 10_000
MAX_ID_CHARACTERS = 200
# A file with more errors than this is the wrong kind of file, and the rest would say nothing new.
MAX_PROBLEMS = 1_000
