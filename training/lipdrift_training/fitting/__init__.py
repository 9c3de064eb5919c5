"""One fit: from takes to a bank that is not yet calibrated."""
