import pytest

from tests.commands import status_of


@pytest.fixture
def run(capsys):
    return lambda *arguments: (status_of(*arguments), *capsys.readouterr())
