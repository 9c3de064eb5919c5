"""Cross-validation, and the confidences that are fitted to what it held out."""
