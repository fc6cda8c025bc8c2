"""`schurly notes` on a user's own folder: running, caching and writing."""

import gzip
import json
import sys
from concurrent.futures import ThreadPoolExecutor

import pytest

from schurly.cli import main
from schurly.site import fingerprints, sources
from schurly.site.build import build
from schurly.site.publishing import SiteFolder
from schurly.site.sources import NotebookError


def snapshot(site):
    return {path: path.read_bytes() for path in site.rglob("*") if path.is_file()}


def notes(*arguments):
    return main(["notes", *map(str, arguments)])


def test_outputs_are_reused_only_on_request(folder, out, write, monkeypatch):
    def ran(**options):
        return build(folder, out, **options).ran

    reads = ">>> import os; print('gain', os.popen('cat ../da' + 'ta.txt').read())"
    write(folder / "a.ipynb", "# A", reads)
    write(folder / "b.ipynb", "# B", ">>> ")
    for value in ("111", "222"):
        (folder.parent / "data.txt").write_text(value)
        assert ran() == ["a.ipynb", "b.ipynb"]
        assert f"gain {value}" in (out / "a.html").read_text()

    write(folder / "a.ipynb", "# A", "Some new prose.", reads)
    write(folder / "b.ipynb", "# B", ">>>  ")
    (out / "a.html").unlink()
    assert ran(reuse=True) == ["b.ipynb"]
    assert all(text in (out / "a.html").read_text() for text in ("Some new prose.", "gain 222"))

    (folder / "a.ipynb").unlink()
    monkeypatch.setattr(fingerprints, "library", lambda: "upgraded")
    assert ran(reuse=True) == ["b.ipynb"]


def test_nothing_that_a_tag_removes_is_in_the_site(folder, out, write):
    write(folder / "a.ipynb", "# A")
    build(folder, out)
    (out / ".schurly/0a.json.gz").write_bytes(gzip.compress(b"SECRET kept by Schurly 0.1"))
    write(
        folder / "a.ipynb",
        (">>> word = 'SECRET'; print(word)", "remove-cell"),
        (">>> display({'image/svg+xml': word}, raw=True); print(word)", "remove-output"),
        (">>> print('shown', len('SECRET'))", "remove-input"),
        ("SECRET", "remove-input"),
        (">>> 'downloaded'.upper()", "remove-input", "keep-in-download"),
    )
    build(folder, out)
    for path, data in snapshot(out).items():
        assert b"SECRET" not in (gzip.decompress(data) if path.suffix == ".gz" else data), path
    page = (out / "a.html").read_text()
    assert "shown 6" in page and "DOWNLOADED" in page and "upper" not in page
    assert "upper" in (out / "downloads/a.ipynb").read_text()


def test_builds_at_once_leave_one_whole_site(out):
    sites = [{f"{k}.html": b"own"} | {f"all/{i}": b"%d" % k for i in range(40)} for k in range(6)]
    folders = [SiteFolder(out) for _ in sites]
    with ThreadPoolExecutor(len(sites)) as pool:
        assert not any(pool.map(SiteFolder.publish, folders, sites))
    left = {path.relative_to(out).as_posix(): data for path, data in snapshot(out).items()}
    assert {name: data for name, data in left.items() if not name.startswith(".")} in sites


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
    with pytest.raises(NotebookError, match="cell 1 was still running after 1 s"):
        build(folder, out, timeout=1)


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
    for path in folder.parent.glob("cache/notes/*.gz"):
        path.write_bytes(path.read_bytes()[:12])
    assert build(folder, out, reuse=True).ran == ["a.ipynb"]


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
