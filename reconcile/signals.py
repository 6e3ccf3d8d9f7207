"""What apps that are built on the service can listen for."""

from django.dispatch import Signal

# Sent with `run` inside the transaction that stores it: a job queued by a receiver is never lost.
run_finished = Signal()

# Sent with `cycle`: a new one that takes files, and one that takes other rows than it did.
cycle_opened = Signal()
cycle_reshaped = Signal()
