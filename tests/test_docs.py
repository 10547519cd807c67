"""Every example in the docstrings and the manual runs."""

import doctest
import importlib.util
import pkgutil
import re
from pathlib import Path

import pytest

import fuzzymammo

ROOT = Path(__file__).parent.parent
MODULES = [
    module.name
    for module in pkgutil.walk_packages(fuzzymammo.__path__, "fuzzymammo.")
    if not module.ispkg
    and ">>>" in Path(importlib.util.find_spec(module.name).origin).read_text("utf-8")
]
PAGES = [
    page
    for page in [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md"))]
    if "```python\n" in page.read_text("utf-8")
]


@pytest.mark.parametrize("name", MODULES)
def test_docstrings(name):
    failed, attempted = doctest.testmod(importlib.import_module(name))
    assert attempted
    assert not failed


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_manual(page, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    examples = re.findall(r"(?s)```python\n(.*?)```", page.read_text("utf-8"))
    assert examples
    exec("\n".join(examples), {"__name__": "example"})
