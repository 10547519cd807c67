import pytest

from fuzzymammo import cli


def status_of(*arguments):
    """Run a command in this process, and return its exit status."""
    with pytest.raises(SystemExit) as stop:
        cli.main([str(argument) for argument in arguments])
    return stop.value.code
