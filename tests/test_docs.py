"""The manual's examples run, its links lead somewhere, and its references are complete."""

import re
import shlex
from pathlib import Path

import pytest
import tifffile

import napari_moldrestore as mr
from napari_moldrestore.cli import COMMANDS
from napari_moldrestore.evaluation.detection import imitate_marks

ROOT = Path(__file__).parents[1]
PAGES = {page.relative_to(ROOT).as_posix(): page.read_text("utf-8") for page in sorted(ROOT.glob("docs/*.md"))}
PAGES["README.md"] = (ROOT / "README.md").read_text("utf-8")


def examples(page, language):
    return "\n".join(re.findall(rf"^```{language}\n(.*?)^```", PAGES[page], re.MULTILINE | re.DOTALL))


@pytest.fixture
def folder(tmp_path, monkeypatch):
    """The working folder, with the files that the examples take for granted."""
    monkeypatch.chdir(tmp_path)
    sample = mr.make_sample(size=80, bands=30)
    tifffile.imwrite("photo.tif", mr.render(sample.moldy))
    tifffile.imwrite("infrared.tif", mr.render(sample.moldy, view="infrared")[..., 0])
    mr.write_envi("scan.hdr", sample.moldy)
    mr.write_mask("mask.png", sample.mask)
    mr.write_scribbles("marks.png", imitate_marks(sample))
    work = mr.Work(sample.moldy)
    work.marking.load_mask(sample.mask)
    mr.save_work(work, "plum.moldwork")
    return tmp_path


@pytest.mark.parametrize("page", [page for page in PAGES if examples(page, "python")])
def test_the_python_examples_run(page, folder):
    exec(compile(examples(page, "python"), page, "exec"), {})


def test_every_command_has_an_example_that_runs(installed_moldrestore, moldrestore, folder):
    lines = [shlex.split(line, comments=True) for line in examples("docs/commands.md", "sh").splitlines() if line]
    assert {words[1] for words in lines} == COMMANDS.keys() - {"open", "launcher"}
    fresh = {"info", "detect", "restore", "replay", "export", "batch"}  # A process of its own takes seconds to start.
    for _, *arguments in lines:
        (installed_moldrestore if arguments[0] in fresh else moldrestore)(*arguments)
        fresh.discard(arguments[0])
        assert "-o" not in arguments or (folder / arguments[arguments.index("-o") + 1]).exists()
    assert (folder / "again.img").read_bytes() == (folder / "out.img").read_bytes()


def test_every_public_name_is_listed():
    listed = re.findall(r"`(\w+)`", PAGES["docs/python.md"].partition("## All public names")[2])
    assert sorted(listed) == sorted(mr.__all__)
    assert all(callable(getattr(mr, name)) for name in listed)


def test_links_lead_to_a_file_and_a_heading():
    broken = []
    for page, text in PAGES.items():
        for path, heading in re.findall(r"\]\((?!https?:)([^)#]*)#?([^)]*)\)", text):
            target = (ROOT / page).parent / path if path else ROOT / page
            if not target.exists() or (heading and heading not in anchors(target)):
                broken.append((page, path, heading))
    assert not broken


def anchors(page):
    headings = re.findall(r"^#+ (.*)", page.read_text("utf-8"), re.MULTILINE)
    return {re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings}
