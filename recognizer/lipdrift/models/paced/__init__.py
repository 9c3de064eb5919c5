"""The paced diffusion network: its parameters, its likelihood and the search over its graphs."""
