"""Rough sets: cuts, the worth of an attribute, rules and their votes. CPU only."""
