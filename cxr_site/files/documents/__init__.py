"""Word and PDF files, as far as labels and listings read them alike."""
