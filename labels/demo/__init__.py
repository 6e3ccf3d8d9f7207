"""The demo's medicine, which is invented."""
