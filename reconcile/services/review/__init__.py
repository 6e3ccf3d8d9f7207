"""What people decide and add."""
