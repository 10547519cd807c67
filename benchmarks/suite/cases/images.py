"""Preprocessing and segmentation."""

CASES = {}
