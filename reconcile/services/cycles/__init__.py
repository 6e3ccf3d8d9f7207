"""A partner's period: when it opens, what it waits for, and how it stands."""
