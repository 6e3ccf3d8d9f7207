"""Correspondence in the REST API."""
