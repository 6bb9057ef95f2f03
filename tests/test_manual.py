"""The API reference leaves nothing out."""

import re
from importlib import import_module
from pathlib import Path

API = Path(__file__).parents[1] / "docs" / "api.rst"


def test_each_module_lists_its_public_objects():
    _, *parts = re.split(r"\.\. module:: (\S+)", API.read_text(encoding="utf-8"))
    sections = dict(zip(parts[::2], parts[1::2], strict=True))
    public = ["graph", "metrics", "plot", "datasets", "exceptions"]
    assert list(sections) == ["skmb", *(f"skmb.{name}" for name in public)]
    for module, text in sections.items():
        listed = re.findall(r"^   (\w+)$", text, re.MULTILINE)
        assert sorted(listed) == sorted(import_module(module).__all__)
