"""Statistics of an image's grey-level histogram."""
