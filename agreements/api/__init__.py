"""Partners, products and agreements in the REST API."""
