"""Every example in the README and the manual runs, and every local link leads somewhere.

A page's `python` and `sh` blocks run in order, in one empty folder and one Python namespace.
"""

import os
import re
import subprocess
import sys
import sysconfig
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[1]
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").rglob("*.md"))]


def examples(page):
    return re.findall(r"^```(python|sh)\n(.*?)^```", page.read_text("utf-8"), re.M | re.S)


def name_of(page):
    return page.relative_to(ROOT).as_posix()


def prose(page):
    return re.sub(r"^```.*?^```", "", page.read_text("utf-8"), flags=re.M | re.S)


def links(page):
    """Each local link's file and anchor."""
    for link in re.findall(r"\]\((?!https?:)([^)]+)\)", prose(page)):
        name, _, anchor = link.partition("#")
        yield (page.parent / name if name else page), anchor


def anchors(page):
    headings = re.findall(r"^#+ (.*)", prose(page), re.M)
    return {re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings}


@pytest.mark.skipif(sys.platform == "win32", reason="the examples use a POSIX shell")
@pytest.mark.parametrize("page", [p for p in PAGES if examples(p)], ids=name_of)
def test_examples_run(page, tmp_path):
    if "import skl2onnx" in page.read_text("utf-8"):
        pytest.importorskip("skl2onnx", exc_type=ImportError)
    program = "import subprocess\n" + "".join(
        code if language == "python" else f"subprocess.run(['bash', '-ec', {code!r}], check=True)\n"
        for language, code in examples(page)
    )
    path = sysconfig.get_path("scripts") + os.pathsep + os.environ["PATH"]
    run = subprocess.run(
        [sys.executable, "-c", program],
        cwd=tmp_path,
        env=os.environ | {"PATH": path},
        capture_output=True,
        text=True,
    )
    assert run.returncode == 0, run.stderr


@pytest.mark.parametrize("page", PAGES, ids=name_of)
def test_links(page):
    for target, anchor in links(page):
        assert target.exists(), target
        assert not anchor or anchor in anchors(target), f"{target}#{anchor}"


def test_the_readme_leads_to_every_page():
    unreached, queue = {page.resolve() for page in PAGES}, [ROOT / "README.md"]
    while queue:
        if (page := queue.pop().resolve()) in unreached:
            unreached.remove(page)
            queue += [target for target, _ in links(page)]
    assert not unreached
