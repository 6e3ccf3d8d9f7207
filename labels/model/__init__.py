"""The small multilingual model that aligns passages. Free of Django."""
