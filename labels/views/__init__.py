"""The desk's pages for labels."""
