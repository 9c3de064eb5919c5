"""Training the lip model: `python -m lipdrift_training.lip_model MANIFEST`."""
