"""Tells other systems of events, by the Standard Webhooks convention. Apps register events."""
