"""Each page's Python blocks run in order, and print what the text block after them shows."""

import re
import tomllib

import pytest

import pgmpy_local
from tests.refresh import EXAMPLE, PAGES, ROOT, refresh, with_fresh_outputs


def read(path):
    return path.read_text(encoding="utf-8")


def each(pages):
    return pytest.mark.parametrize("page", pages, ids=lambda page: page.name)


@each([page for page in PAGES if EXAMPLE.search(read(page))])
def test_examples(page):
    text = read(page)
    assert with_fresh_outputs(text) == text, "If the new output is right: python -m tests.refresh"


@each(PAGES)
def test_no_code_escapes_these_tests(page):
    fences = re.findall(r"^ *```(.*)", read(page), re.MULTILINE)
    assert set(fences[::2]) <= {"python", "text", "sh"}


def anchors(page):
    """Return the anchors that a page's headings get, on GitHub and in the built site."""
    headings = re.findall(r"^#+ (.*)", read(page), re.MULTILINE)
    return {re.sub(r"[^\w -]", "", heading).lower().replace(" ", "-") for heading in headings}


# The site's build checks the links within docs/.
@each([ROOT / "README.md", ROOT / "CHANGELOG.md", *sorted(ROOT.glob("tutorials/*.ipynb"))])
def test_links_lead_somewhere(page):
    for file, anchor in re.findall(r"\]\((?!https?:)([^)#]*)#?([^)]*)\)", read(page)):
        target = page.parent / file if file else page
        assert target.exists()
        assert not anchor or anchor in anchors(target)


def test_refresh_replaces_adds_and_removes_outputs_and_keeps_the_rest(tmp_path):
    stale = "```python\nx = 2\nprint(x)\n```\n"
    unprinted = "\nProse.\n\n```python\nprint('\\\\1', x + 1)\n```\n"
    silent = "\n```python\ndel x\n```\n"
    diagram = "\nNo output:\n\n```text\nA -> B\n```\n"
    page = tmp_path / "page.md"
    page.write_text(f"{stale}\n```text\n1\n```\n{unprinted}{silent}\n```text\n4\n```\n{diagram}")

    assert refresh(page)
    expected = f"{stale}\n```text\n2\n```\n{unprinted}\n```text\n\\1 3\n```\n{silent}{diagram}"
    assert read(page) == expected
    assert not refresh(page)


def test_the_reference_has_every_public_name():
    listed = re.findall(r"::: pgmpy_local\.(\w+)\n", read(ROOT / "docs/api.md"))
    assert sorted(listed) == sorted(pgmpy_local.__all__)


def test_the_version_is_the_newest_in_the_changelog_and_the_one_that_is_built():
    versions = re.findall(r"^## (\d\S*)", read(ROOT / "CHANGELOG.md"), re.MULTILINE)
    assert pgmpy_local.__version__ == versions[0]
    settings = tomllib.loads(read(ROOT / "pyproject.toml"))
    assert "version" in settings["project"]["dynamic"]
    assert settings["tool"]["hatch"]["version"]["path"] == "pgmpy_local/__init__.py"
