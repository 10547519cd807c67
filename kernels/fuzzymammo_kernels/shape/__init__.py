"""The shape of a region."""
