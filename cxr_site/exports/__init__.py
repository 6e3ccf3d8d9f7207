"""Writers of PDF, XLSX and CSV."""
