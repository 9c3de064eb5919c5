"""Turning the frames of one stream into events: for one word, hands-free, or between pauses."""
