"""A tenant's settings pages."""
