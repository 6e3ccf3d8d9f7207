"""The shell of the web desk: pages, tables, navigation and refusals."""
