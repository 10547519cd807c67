import pytest

from tests.models import stand_ins


@pytest.fixture(autouse=True)
def _no_pytorch(monkeypatch, tmp_path_factory):
    stand_ins.install(monkeypatch, tmp_path_factory.getbasetemp() / "embeddings")
