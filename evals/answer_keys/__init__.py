"""Derives a key a second time, sharing no code with the product or the generator."""
