"""The fastest alternatives, written in good faith. None of them imports fuzzymammo."""
