"""Fitting paced networks: EM, the background, and discriminative tuning."""
