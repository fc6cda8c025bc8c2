"""What Markdown, formulas and links become. No kernel runs here."""

import base64
import json

import pytest
import turbohtml

from schurly.site import delimiters, graph, ledger_pages, statements
from schurly.site.build import BuildFailed, build


@pytest.fixture
def render(folder, out, write):
    def rendered(*cells):
        write(folder / "a.ipynb", *cells)
        build(folder, out)
        return read(out / "a.html")

    return rendered


def read(path):
    return turbohtml.parse(path.read_text(encoding="utf-8"))


def texts(page, selector):
    return [element.text for element in page.select(selector)]


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("$a_1 * b_2 * c$ and $ x $", ["a_1 * b_2 * c", " x "]),
        ("from $5 to $10, or $x$", ["x"]),
        ("$HOME and $PATH", []),
        (r"\$1 and \$x\$", []),
        ("costs $10. `$x$`", []),
        ("```\n$x$\n```\n$y$", ["y"]),
        ("one $a\n\nb$ two", []),
        ("the $n$th, $2$ and $\\$$", ["n", "2", "\\$"]),
        (r"\(a\) \\(b\\) \[c = 1\] see \[1\]", ["a", "b", "c = 1"]),
        ("$$a \\\\[2pt] b$$", ["a \\\\[2pt] b"]),
        ("> $$\n> a\n> $$", ["\n a\n "]),
        ("$$\na\n> b\n$$", ["\na\n> b\n"]),
    ],
)
def test_formulas_are_told_from_text(text, expected):
    formulas = []
    delimiters.extract(text, formulas, markdown=True)
    assert [formula.latex for formula in formulas] == expected


def test_bars_in_a_formula_do_not_split_a_table(render):
    page = render("| a | b |\n|---|---|\n| $|x|$ | $a<b$ |")
    assert texts(page, "td annotation") == ["|x|", "a<b"]


def test_equations_are_numbered_and_cited_across_pages(folder, out, write):
    write(
        folder / "01-a.ipynb",
        r"See \eqref{late} and $\ref{two}$.",
        r"$$a \tag{1.1}$$ \begin{align} b &= 1 \label{one} \\ c &= 2 \label{two} \end{align}",
    )
    write(
        folder / "02-b.ipynb",
        r"\begin{equation} d \label{late} \end{equation} [x](01-a.ipynb#eq-1.1)",
    )
    build(folder, out)
    first, second = read(out / "01-a.html"), read(out / "02-b.html")
    cited = [(a.attr("href"), a.text) for a in first.select(".prose a:not(.number)")]
    assert cited == [("02-b.html#eq-2.1", "(2.1)"), ("01-a.html#eq-1.3", "1.3")]
    assert {e.attr("id") for e in first.select(".equation")} == {"eq-1.1", "eq-1.2", "eq-1.3"}
    assert texts(second, ".equation .number") == ["(2.1)"]
    assert second.select_one("a[href='01-a.html#eq-1.1']")


def test_macros_and_environments_that_jupyter_accepts(render):
    page = render(
        r"$\newcommand{\R}{\mathbb{Q}} \DeclareMathOperator{\tr}{trace}$" "\n\n## On $\\tr$",
        r"$\tr \R$ \begin{eqnarray} a &=& b \end{eqnarray} \begin{multline} a \\ b \end{multline}",
    )
    assert "traceQ" in texts(page, ".katex-html")
    assert len(page.select(".katex-display")) == 2


@pytest.mark.parametrize(
    ("cell", "cause"),
    [
        (r"$\nosuchmacro$", "Undefined control sequence"),
        (r"$\def\a{\a\a}\a$", "Too many expansions"),
        ("$" + "{" * 5000 + "}" * 5000 + "$", "cannot typeset"),
        (r"\eqref{nowhere}", "no equation has the label 'nowhere'"),
        (r"$$a \label{x}$$ $$b \label{x}$$", "used twice"),
        ("[x](#eq-9)", "no such section or equation"),
        ("[x](b.ipynb)", "b.ipynb, which does not exist"),
        ("![x](attachment:x.png)", "no attachment"),
    ],
    ids=range(8),
)
def test_a_bad_formula_or_reference_names_its_cell(render, cell, cause):
    with pytest.raises(BuildFailed, match=f"(?s)a.ipynb, cell 2.*{cause}"):
        render("# A", cell)


def test_titles_and_file_names_stay_text(folder, out, write):
    title = "<script>go()</script> <b>R&D</b> {{ 1 + 1 }}"
    write(folder / "a.ipynb", f"# {title}", "## <img src=x onerror=go()>", "[x](javascript:go())")
    write(folder / '"><img onerror=go()> #1?.ipynb', "No title.")
    build(folder, out)
    assert read(out / "a.html").select_one("h1").text == title
    for path in out.glob("*.html"):
        page = read(path)
        assert not page.select("body script, [onerror], nav b, [href^=javascript]")
        assert title in page.select_one("nav").text


def test_tags_pair_a_derivation_with_its_check_and_fold_a_solution(render):
    page = render(
        ("one", "derivation"),
        ("two", "derivation"),
        ("three", "check"),
        ("Do it.", "exercise"),
        ("**Solution.** Done.", "solution"),
    )
    assert texts(page, ".pair > .derivation p") == ["one", "two"]
    assert texts(page, ".pair > .check p") == ["three"]
    assert texts(page, ".exercise + details.solution:not([open]) p") == ["Done."]


def test_files_are_published_only_from_inside_the_folder(folder, out, write):
    (folder / "my plot.svg").write_text("<svg/>")
    (folder.parent / "private.txt").write_text("private")
    path = write(
        folder / "a.ipynb", "![p](my%20plot.svg) [q](../private.txt) ![r](attachment:r.png)"
    )
    notebook = json.loads(path.read_text())
    notebook["cells"][0]["attachments"] = {"r.png": {"image/png": base64.b64encode(b"r").decode()}}
    path.write_text(json.dumps(notebook))
    assert "outside the notebooks' folder" in build(folder, out).warnings[0]
    assert [p.read_bytes() for p in out.glob("figures/*.png")] == [b"r"]
    assert not list(out.rglob("private.txt"))
    (folder / "my plot.svg").write_text("<svg id='new'/>")
    build(folder, out)
    assert (out / "files/my plot.svg").read_text() == "<svg id='new'/>"


def test_the_ledger_comes_with_a_notebook_that_links_to_it(render, out, small_ledger, monkeypatch):
    monkeypatch.setattr(statements, "load_ledger", lambda: small_ledger)
    render("Nothing of the paper.")
    assert not (out / "ledger.html").exists()
    page = render("[The ledger](ledger.html) has `lqr.top` but not `np.eye`.")
    assert texts(page, "a[href='proofs/lqr.top.html']") == ["lqr.top"]
    ledger = read(out / "ledger.html")
    for row in small_ledger.values():
        assert texts(ledger, f"tr[id='{row.id}'] .sy-badge") == [row.status]
    [erratum] = ledger.select(".erratum")
    assert "It costs $5 or $x$." in erratum.text
    assert r"-\tfrac{1}{100}" in erratum.text
    assert erratum.select_one("a[href='proofs/lqr.top.html']")
    proof = read(out / "proofs/lqr.top.html")
    assert texts(proof, ".sy-reason") == ["by lemma.base, as <b> is"]
    assert proof.select_one("li > a[href='../proofs/axiom.invertible.html']")


def test_a_long_proof_continues_on_further_pages(small_ledger, monkeypatch):
    monkeypatch.setattr(ledger_pages, "PROOF_BYTES", 1)
    row = small_ledger["lqr.top"]
    monkeypatch.setattr(row, "proof", row.proof * 3)
    pages = [p for p in ledger_pages.pages(small_ledger) if p.path.startswith("proofs/lqr.top")]
    starts = [turbohtml.parse(page.body).select_one(".sy-steps").attr("start") for page in pages]
    assert starts == ["1", "2", "3"]


def test_the_graph_drops_only_implied_edges():
    uses = {"a": [], "b": ["a"], "c": ["a", "b"], "d": ["a", "c", "e"], "e": []}
    expected = {"a": [], "b": ["a"], "c": ["b"], "d": ["c", "e"], "e": []}
    assert graph.without_shortcuts(uses) == expected


def test_punctuation_stays_on_the_line_of_its_formula(render):
    page = render("# T\n\nTake $x$, then $y + z$ and ($w$).\n\n$$a$$.")
    assert texts(page, ".katex-base:last-child > .sy-stop") == [",", ")."]
