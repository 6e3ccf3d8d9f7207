"""Files come in, and their rows are placed in cycles."""
