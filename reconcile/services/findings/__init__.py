"""A finding, followed from run to run until it is closed."""
