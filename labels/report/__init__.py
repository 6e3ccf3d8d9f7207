"""A result in words, and as one HTML page that needs no server."""
