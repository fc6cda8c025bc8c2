"""`schurly notes` on a user's own folder: running, caching and writing."""

import json
import sys

import pytest

from schurly.cli import main
from schurly.site import fingerprints, sources
from schurly.site.build import BuildFailed, build


def snapshot(site):
    return {path: path.read_bytes() for path in site.rglob("*") if path.is_file()}


def notes(*arguments):
    return main(["notes", *map(str, arguments)])


def test_a_cache_is_not_an_input_wherever_it_is_kept(folder, out, write, monkeypatch):
    cache = folder.parent / "kernels"
    cache.mkdir()
    (cache / "one").write_text("old")
    monkeypatch.setenv("SCHURLY_CACHE", str(cache))
    write(folder / "a.ipynb", "# A", ">>> import os; os.listdir(os.environ['SCHURLY_CACHE'])")
    assert build(folder, out).ran == ["a.ipynb"]
    (cache / "two").write_text("new")
    assert build(folder, out).ran == []


def test_only_what_changed_is_run_again(folder, out, write, monkeypatch):
    (folder / "helper.py").write_text("WORD = 'first'")
    (folder.parent / "data.txt").write_text("11")
    write(folder / "a.ipynb", "# A", ">>> from helper import WORD; print(WORD * 2)")
    reads = ">>> print(int(open('../da' + 'ta.txt').read()) ** 2)"
    write(folder / "b.ipynb", "# B", reads)
    assert build(folder, out).ran == ["a.ipynb", "b.ipynb"]
    assert build(folder, out).ran == []

    write(folder / "b.ipynb", "# B", "Some new prose.", reads)
    assert build(folder, out).ran == []
    assert "Some new prose." in (out / "b.html").read_text()

    (folder / "helper.py").write_text("WORD = 'second'")
    assert build(folder, out).ran == ["a.ipynb"]
    assert "secondsecond" in (out / "a.html").read_text()

    (folder.parent / "data.txt").write_text("111")
    assert build(folder, out).ran == ["b.ipynb"]
    assert "12321" in (out / "b.html").read_text()

    (out / "a.html").unlink()
    assert build(folder, out).ran == []
    assert (out / "a.html").exists()

    monkeypatch.setattr(fingerprints, "library", lambda: "upgraded")
    assert build(folder, out).ran == ["a.ipynb", "b.ipynb"]


def test_a_new_file_in_a_listed_folder_counts_as_a_change(folder, out, write):
    (folder / "plants").mkdir()
    write(folder / "a.ipynb", ">>> import glob; print('found', len(glob.glob('plants/*')))")
    build(folder, out)
    (folder / "plants" / "new.json").write_text("{}")
    build(folder, out)
    assert "found 1" in (out / "a.html").read_text()


def test_a_file_edited_during_a_run_is_not_taken_as_seen(folder, out, write):
    (folder / "data.txt").write_text("before")
    edit = "import os; os.system('echo after > data.txt')"
    write(folder / "a.ipynb", f">>> print(open('data.txt').read().upper()); {edit}")
    write(folder / "b.ipynb", ">>> %%writefile own.py\nx = 1", ">>> import own")
    build(folder, out)
    assert build(folder, out).ran == ["a.ipynb"]
    assert "AFTER" in (out / "a.html").read_text()


def test_the_library_fingerprint_follows_contents_and_installed_versions(tmp_path, monkeypatch):
    monkeypatch.setattr(fingerprints, "library_folders", lambda: [tmp_path])
    monkeypatch.syspath_prepend(tmp_path)
    (tmp_path / "rules.py").write_text("x = 1")
    first = fingerprints.library()
    (tmp_path / "rules.py").touch()
    assert fingerprints.library() == first
    (tmp_path / "rules.py").write_text("x = 2")
    second = fingerprints.library()
    (tmp_path / "numpy-9.0.dist-info").mkdir()
    assert len({first, second, fingerprints.library()}) == 3


def test_failures_name_their_cells_and_leave_the_site_whole(folder, out, write, capsys):
    write(folder / "a.ipynb", "# Good")
    assert notes(folder, "--out", out) == 0
    good = snapshot(out)
    write(folder / "a.ipynb", "# Changed", ">>> x = 0", (">>> 1 / x", "solution"))
    write(
        folder / "b.ipynb", ">>> from schurly.lecture import check; check('Two is odd', 2 % 2 > 0)"
    )
    write(folder / "c.ipynb", "# C", ">>> import os; os._exit(1)")
    assert notes(folder, "--out", out) == 1
    said = capsys.readouterr().err
    assert "a.ipynb, cell 3 failed" in said and "ZeroDivisionError" in said
    assert "b.ipynb, cell 1 failed:\nCheckFailed: Two is odd" in said
    assert "c.ipynb, cell 2: the kernel died" in said
    assert "\x1b" not in said
    assert snapshot(out) == good


def test_a_cell_that_hangs_is_stopped(folder, out, write):
    write(folder / "a.ipynb", ">>> import time; time.sleep(600)")
    with pytest.raises(BuildFailed, match="cell 1 was still running after 3 s"):
        build(folder, out, timeout=3)


def test_the_kernel_is_this_environments_whatever_is_registered(folder, out, write, monkeypatch):
    spec = folder.parent / "jupyter/kernels/python3/kernel.json"
    spec.parent.mkdir(parents=True)
    spec.write_text(json.dumps({"argv": ["false"], "display_name": "Other", "language": "python"}))
    monkeypatch.setenv("JUPYTER_PATH", str(folder.parent / "jupyter"))
    monkeypatch.setenv("MPLBACKEND", "Agg")
    (folder / "random.py").write_text("raise SystemExit")
    write(
        folder / "a.ipynb",
        f">>> import sys; assert sys.executable == {sys.executable!r}",
        ">>> import matplotlib.pyplot as plt; plt.plot([1, 2]);",
        (">>> raise KeyError('on purpose')", "raises-exception"),
        kernelspec={"name": "python3", "display_name": "Other", "language": "python"},
    )
    built = build(folder, out)
    assert len(list(out.glob("figures/*.png"))) == 1
    assert ["a.ipynb, cell 2: an image has no alt text" in w for w in built.warnings] == [True]


def test_only_its_own_unedited_files_are_removed_or_replaced(folder, out, write):
    for name in "abc":
        write(folder / f"{name}.ipynb", f"# {name}")
    build(folder, out)
    for name in ("thesis.html", "assets/mine.css", "b.html", "downloads/c.ipynb"):
        (out / name).write_text("mine")
    (folder / "a.ipynb").unlink()
    (folder / "b.ipynb").unlink()
    built = build(folder, out)
    assert not (out / "a.html").exists()
    for name in ("thesis.html", "assets/mine.css", "b.html", "downloads/c.edited-1.ipynb"):
        assert (out / name).read_text() == "mine"
    assert json.loads((out / "downloads/c.ipynb").read_text())["cells"][0]["source"] == ["# c"]
    assert "c.edited-1.ipynb" in built.warnings[0]


@pytest.mark.parametrize("name", ["index.html", "assets", "assets/site.css"])
def test_a_file_in_the_way_is_refused(folder, out, write, capsys, name):
    write(folder / "a.ipynb", "# A")
    (out / name).parent.mkdir(parents=True)
    (out / name).write_text("mine")
    assert notes(folder, "--out", out) == 2
    assert f"{name} is in the way" in capsys.readouterr().err
    assert (out / name).read_text() == "mine"


def test_a_manifest_cannot_reach_outside_the_site(folder, out, write):
    source = write(folder / "a.ipynb", "# A")
    (out / ".schurly").mkdir(parents=True)
    files = {"../mine/a.ipynb": [fingerprints.of_path(source)]}
    (out / ".schurly/manifest.json").write_text(json.dumps({"version": 1, "files": files}))
    build(folder, out)
    assert source.exists()


def test_a_damaged_cache_is_ignored(folder, out, write):
    write(folder / "a.ipynb", "# A")
    build(folder, out)
    for path in out.glob(".schurly/*.gz"):
        path.write_bytes(path.read_bytes()[:12])
    (out / "a.html").unlink()
    assert build(folder, out).ran == ["a.ipynb"]


@pytest.mark.parametrize("inside", [".", "build/notes"])
def test_a_site_inside_the_folder_is_not_taken_for_notebooks(folder, write, inside):
    write(folder / "a.ipynb", "# A")
    write(folder / ".ipynb_checkpoints/a-checkpoint.ipynb", "# Old")
    build(folder, folder / inside)
    assert build(folder, folder / inside).notebooks == 1


def test_pages_have_distinct_names_in_natural_order(folder, write):
    for name in ("week 10", "week 2", "week-2", "ledger", "part/one", "index"):
        write(folder / f"{name}.ipynb", "text")
    assert [(s.number, s.page) for s in sources.discover(folder)] == [
        (None, "index.html"),
        (1, "ledger-1.html"),
        (2, "part-one.html"),
        (3, "week-2.html"),
        (4, "week-10.html"),
        (5, "week-2-5.html"),
    ]


def test_a_byte_order_mark_and_saved_outputs_make_no_difference(folder, out, write):
    path = write(folder / "a.ipynb", "# Énergie", ">>> ", ("A secret", "remove-cell"))
    notebook = json.loads(path.read_text(encoding="utf-8"))
    notebook["cells"][1]["outputs"] = [{"output_type": "stream", "name": "stdout", "text": "stale"}]
    path.write_text(json.dumps(notebook, indent=1), encoding="utf-8-sig", newline="\r\n")
    build(folder, out)
    assert "<h1>Énergie</h1>" in (out / "a.html").read_text(encoding="utf-8")
    for name in ("a.html", "downloads/a.ipynb", "assets/search-index.js"):
        assert not any(word in (out / name).read_bytes() for word in (b"stale", b"secret"))


@pytest.mark.parametrize(
    "content",
    ["", "{", "[]", '{"nbformat": 4}', '{"nbformat": 99}', '{"nbformat": 4, "cells": [3]}'],
)
def test_a_file_that_is_no_notebook_is_bad_input(folder, out, capsys, content):
    (folder / "a.ipynb").write_text(content)
    assert notes(folder, "--out", out) == 2
    assert "a.ipynb is not a valid notebook" in capsys.readouterr().err


def test_other_bad_input_names_its_cause(folder, out, write, capsys):
    assert notes(folder / "absent", "--out", out) == notes(folder, "--out", out) == 2
    julia = {"name": "julia", "display_name": "Julia", "language": "julia"}
    path = write(folder / "a.ipynb", ">>> 1", kernelspec=julia)
    assert notes(folder, "--out", out) == notes(folder, "--out", path) == 2
    said = capsys.readouterr().err
    for cause in ("does not exist", "found no notebook", "written in julia", "is a file"):
        assert cause in said
    assert not out.exists()


def test_copying_keeps_the_users_edits(folder, out, write, monkeypatch, capsys):
    monkeypatch.setattr(sources, "course_folder", lambda: folder)
    write(folder / "a.ipynb", "# A")
    second = write(folder / "b.ipynb", "# B")
    out.mkdir()
    (out / "a.ipynb").write_text("mine")
    assert notes("--copy", out) == 0
    assert (out / "a.ipynb").read_text() == "mine"
    assert (out / "b.ipynb").read_bytes() == second.read_bytes()
    assert "Kept your own" in capsys.readouterr().out


def test_bytecode_kept_elsewhere_is_not_an_input(folder, out, write, monkeypatch):
    monkeypatch.setenv("PYTHONPYCACHEPREFIX", str(folder.parent / "bytecode"))
    monkeypatch.delenv("PYTHONDONTWRITEBYTECODE", raising=False)
    (folder / "helper.py").write_text("WORD = 'first'")
    write(folder / "a.ipynb", ">>> import helper")
    assert build(folder, out).ran == ["a.ipynb"]
    (compiled,) = (folder.parent / "bytecode").rglob("helper.*.pyc")
    compiled.unlink()
    assert build(folder, out).ran == []
