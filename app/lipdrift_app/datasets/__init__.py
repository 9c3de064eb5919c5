"""The work of `train` and `evaluate`. It imports the trainer, so commands import it late."""
