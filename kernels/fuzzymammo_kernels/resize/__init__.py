"""Resampling of films: bilinear, and by area."""
