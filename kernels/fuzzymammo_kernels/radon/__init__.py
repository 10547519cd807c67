"""Parallel projections of an image, and the sums that describe their ridgelets."""
