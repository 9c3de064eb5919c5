"""Array types, checks on numbers, and what compiled kernels share."""
