"""The limits on streams, CPU and memory."""
