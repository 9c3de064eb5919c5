"""The wire messages, generated from proto/ by `python proto/generate.py`."""
