"""`cxr labels`, which needs no database and starts without Django."""
