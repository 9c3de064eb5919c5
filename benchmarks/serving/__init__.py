"""What the benchmarks of the server share: its peer, and the load."""
