"""Background work. Apps register their kinds of job, and what is done on every tick."""
