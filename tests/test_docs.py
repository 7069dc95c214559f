"""The manual is true: its examples run, its links lead somewhere, and its reference is current."""

import re
import runpy
import shlex
import shutil
from pathlib import Path

import pytest

import glimpsekit as gk

ROOT = Path(__file__).parents[1]
PAGES = {page.name: page for page in [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md"))]}
EXAMPLE = re.compile(r"^```(python|console)\n(.*?)^```", re.MULTILINE | re.DOTALL)


def text(page):
    return page.read_text(encoding="utf-8")


@pytest.mark.parametrize("name", [n for n, page in PAGES.items() if EXAMPLE.search(text(page))])
def test_the_examples_run(name, run, speech, noise, tmp_path, monkeypatch):
    """Blocks marked `python` or `console` run in order; `py` and `sh` need what a test lacks."""
    monkeypatch.chdir(tmp_path)
    noisy = gk.mix(speech, noise, snr_db=0).mixture
    gk.save_all({"speech.wav": speech, "noise.wav": noise, "noisy.wav": noisy})
    shutil.copytree(gk.corpus.shipped("sentences"), "speech")
    shutil.copytree(gk.corpus.shipped("digits"), "digits")
    namespace = {}
    for language, code in EXAMPLE.findall(text(PAGES[name])):
        if language == "python":
            exec(compile(code, name, "exec"), namespace)
            continue
        for line in code.splitlines():
            program, *arguments = shlex.split(line, comments=True)
            result = run(*arguments)
            assert (program, result.code) == ("glimpsekit", 0), f"{line}\n{result.err}"


@pytest.mark.parametrize("name", PAGES)
def test_links_lead_to_a_file_and_a_heading(name):
    for path, anchor in re.findall(r"\]\((?!http)([^)#\s]*)#?([^)\s]*)\)", text(PAGES[name])):
        target = PAGES[name].parent / (path or name)
        assert target.exists(), path
        if anchor:
            headings = re.findall(r"^#+ (.*)", text(target).lower(), re.MULTILINE)
            assert anchor in [re.sub(r"[^\w -]", "", h).replace(" ", "-") for h in headings]


def test_the_reference_is_that_of_the_code():
    for name, content in runpy.run_path(ROOT / "scripts" / "make_reference.py")["pages"]().items():
        assert text(PAGES[name]) == content + "\n", "run python scripts/make_reference.py"
