"""Run the examples of the manual or the tutorials, and store what they print.

    python -m tests.refresh                     # the README and every page of docs/
    python -m tests.refresh docs/learning.md    # one page
    python -m tests.refresh tutorials/*.ipynb   # the notebooks

test_docs.py and test_tutorials.py run the examples through the same functions.
"""

import argparse
import io
import os
import re
import tempfile
from contextlib import redirect_stdout
from pathlib import Path
from unittest import mock

import matplotlib.pyplot as plt
import nbformat
from nbclient import NotebookClient

ROOT = Path(__file__).parents[1]
PAGES = [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md"))]
# A Python block, and the text block with its output if one comes right after it.
EXAMPLE = re.compile(r"(?P<block>```python\n(?P<code>.*?)```\n)(?:\n```text\n.*?```\n)?", re.DOTALL)


def with_fresh_outputs(text):
    """Run a page's Python blocks in order, and return the page with what each one printed."""
    namespace = {"__name__": "__main__"}

    def run(example):
        with redirect_stdout(io.StringIO()) as printed:
            exec(example["code"], namespace)
        if not printed.getvalue():
            return example["block"]
        return f"{example['block']}\n```text\n{printed.getvalue()}```\n"

    try:
        with mock.patch("pgmpy.config.SHOW_PROGRESS", False):
            return EXAMPLE.sub(run, text)
    finally:
        plt.close("all")


def executed(path):
    """Return a notebook with the outputs of a new run, and nothing that tells of this machine."""
    notebook = nbformat.read(path, as_version=4)
    # Without a backend of the caller's choice, the kernel draws its pictures inline.
    environment = {name: value for name, value in os.environ.items() if name != "MPLBACKEND"}
    with tempfile.TemporaryDirectory() as folder:
        client = NotebookClient(
            notebook,
            timeout=300,
            resources={"metadata": {"path": folder}},
            coalesce_streams=True,
            store_widget_state=False,
        )
        client.execute(env=environment)
    for cell in notebook.cells:
        cell.metadata = {}  # Timings, and whatever an editor has left.
    return notebook


def refresh(path):
    """Rewrite the outputs in a page or a notebook, and return whether they changed."""
    old = path.read_text(encoding="utf-8")
    if path.suffix == ".ipynb":
        new = nbformat.writes(executed(path)) + "\n"
    else:
        new = with_fresh_outputs(old)
    if new != old:
        path.write_text(new, encoding="utf-8", newline="\n")
    return new != old


def main():
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("paths", nargs="*", type=Path, default=PAGES, help="pages or notebooks")
    paths = parser.parse_args().paths
    for path in paths:
        if path.suffix not in (".md", ".ipynb") or not path.is_file():
            parser.error(f"{path} is neither a page (.md) nor a notebook (.ipynb).")
    for path in paths:
        print(os.path.relpath(path), end=": ", flush=True)
        print("refreshed" if refresh(path) else "unchanged")


if __name__ == "__main__":
    main()
