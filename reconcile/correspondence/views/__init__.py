"""The desk's pages, and the one page that a partner sees."""
