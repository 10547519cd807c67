"""The adaptive median filter."""
