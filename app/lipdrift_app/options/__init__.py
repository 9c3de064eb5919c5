"""What the commands are given: shared options, the choice of bank, and data sets."""
