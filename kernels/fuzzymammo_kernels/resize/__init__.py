"""Bilinear resampling of 8-bit films."""
