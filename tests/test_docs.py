"""Each page's Python blocks run in order, and print what the text block after them shows."""

import re
from pathlib import Path

import matplotlib.pyplot as plt
import pytest

import pgmpy_local

ROOT = Path(__file__).parents[1]
EXAMPLE = re.compile(r"```python\n(.*?)```\n(?:\n```text\n(.*?)```)?", re.DOTALL)
PAGES = [
    page
    for page in [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md"))]
    if EXAMPLE.search(page.read_text(encoding="utf-8"))
]


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_examples(page, capsys):
    namespace = {"__name__": "__main__"}
    for code, output in EXAMPLE.findall(page.read_text(encoding="utf-8")):
        exec(code, namespace)
        assert capsys.readouterr().out == output
    plt.close("all")


@pytest.mark.parametrize(
    "page", [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md"))], ids=lambda page: page.name
)
def test_no_code_escapes_these_tests(page):
    fences = re.findall(r"^ *```(.*)", page.read_text(encoding="utf-8"), re.MULTILINE)
    assert set(fences[::2]) <= {"python", "text", "sh"}


def test_the_reference_has_every_public_name():
    listed = re.findall(r"::: pgmpy_local\.(\w+)\n", (ROOT / "docs/api.md").read_text("utf-8"))
    assert sorted(listed) == sorted(pgmpy_local.__all__)
