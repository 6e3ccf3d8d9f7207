"""The desk's pages for partners, products and calendars."""
