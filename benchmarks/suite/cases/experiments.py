"""Evaluation, models, reports and the commands."""

CASES = {}
