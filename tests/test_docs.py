"""Each page's Python blocks run in order, and print what the text block after them shows."""

import re
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[1]
EXAMPLE = re.compile(r"```python\n(.*?)```\n(?:\n```text\n(.*?)```)?", re.DOTALL)
PAGES = [
    page
    for page in [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md"))]
    if EXAMPLE.search(page.read_text(encoding="utf-8"))
]


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_examples(page, capsys):
    namespace = {}
    for code, output in EXAMPLE.findall(page.read_text(encoding="utf-8")):
        exec(code, namespace)
        assert capsys.readouterr().out == output
