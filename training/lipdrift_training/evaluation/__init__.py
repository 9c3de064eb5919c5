"""Measuring a bank on labelled takes, through the recogniser that streams use."""
