"""Readers, datasets and feature tables."""

CASES = {}
