"""Classifiers, ensembles, optimisers and feature selection."""

CASES = {}
