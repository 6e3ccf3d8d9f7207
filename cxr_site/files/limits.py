"""Limits on input, well above real use."""

MAX_FILE_BYTES = 100 * 1024 * 1024
MAX_ROWS = 1_000_000
# Rows times columns in one sheet, or tags in one XML or HTML file.
MAX_CELLS = 10_000_000
MAX_COLUMNS = 16_384  # as in a spreadsheet
MAX_TABLES = 1_000  # in one sheet
MAX_UNPACKED_BYTES = 400 * 1024 * 1024
# Listings and E2B messages shrink to a fiftieth at best. Small files are exempt.
MAX_COMPRESSION_RATIO = 200
MAX_ARCHIVE_FILES = 20_000
MAX_ARCHIVE_DEPTH = 3
MAX_XML_DEPTH = 100
MAX_NOTE_CHARACTERS = 10_000
MAX_ID_CHARACTERS = 200
# A file with more errors than this is the wrong kind of file, and the rest would say nothing new.
MAX_PROBLEMS = 1_000
