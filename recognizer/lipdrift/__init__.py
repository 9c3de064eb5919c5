"""Lipreading with diffusion networks."""
