"""These tests need PyTorch and downloads, so only ci/deep.sh collects them."""

import os

import pytest

collect_ignore_glob = [] if os.environ.get("FUZZYMAMMO_TEST_DEEP") else ["test_*.py"]


@pytest.fixture(autouse=True)
def cache(tmp_path, monkeypatch):
    monkeypatch.setenv("FUZZYMAMMO_EMBEDDINGS", str(tmp_path / "embeddings"))
    return tmp_path / "embeddings"
