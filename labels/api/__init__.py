"""Labels in the REST API."""
