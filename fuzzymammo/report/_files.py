"""What every report does: fill a page, and put its files in place."""

import json
import uuid
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import jinja2

_TEMPLATES = jinja2.Environment(
    loader=jinja2.PackageLoader(__package__, "."), autoescape=True, undefined=jinja2.StrictUndefined
)


def render(template: str, **values: Any) -> str:
    return _TEMPLATES.get_template(template).render(values)


def as_json(value: object) -> str:
    return json.dumps(value, indent=2, default=float) + "\n"


def replace_all(folder: Path, contents: Mapping[str, str]) -> None:
    """Earlier files of these names are replaced only once all the new ones are on disk."""
    folder.mkdir(parents=True, exist_ok=True)
    drafts = {name: folder / f".{name}.{uuid.uuid4().hex}" for name in contents}
    try:
        for name, draft in drafts.items():
            draft.write_text(contents[name], "utf-8", "backslashreplace", newline="")
        for name, draft in drafts.items():
            draft.replace(folder / name)
    finally:
        for draft in drafts.values():
            draft.unlink(missing_ok=True)
