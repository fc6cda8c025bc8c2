"""What Markdown, formulas and links become. No kernel runs here."""

import base64
import json

import pytest
import turbohtml

from schurly.html import formulas, statements
from schurly.site import graph, ledger_pages, markdown
from schurly.site.build import build
from schurly.site.sources import NotebookError
from theory.explanation.document import ProofStep


@pytest.fixture
def render(folder, out, write):
    def rendered(*cells):
        write(folder / "a.ipynb", *cells)
        build(folder, out)
        return read(out / "a.html")

    return rendered


def read(path):
    return turbohtml.parse(path.read_text(encoding="utf-8"))


def tex(page, within):
    return [element.attr("data-tex") for element in page.select(f"{within} [data-tex]")]


def texts(page, selector):
    return [element.text for element in page.select(selector)]


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("$a_1 * b_2 * c$ and $ x $", ["a_1 * b_2 * c", " x "]),
        ("the $ j $th of 3$\\times$3, $x$2", [" j ", r"\times", "x"]),
        (r"$u \text{ if $t<0$}$ & ${a$ b", [r"u \text{ if $t<0$}"]),
        ("from $5 to $10, or", ["5 to "]),
        ("$HOME alone", []),
        (r"\$1 and \$x\$", []),
        (r"\\$1 and \\$2", []),
        ("costs $10. `$x$`", []),
        ("    $x$\n\n@@0@@ $y$", ["y"]),
        ("```\n$x$\n```\n$y$", ["y"]),
        ("one $a\n\nb$ two", []),
        ("the $n$th, $2$ and $\\$$", ["n", "2", "\\$"]),
        (r"\(a\) \\(b\\) \[c = 1\] see \[1\] \\[d_1 * e_1\\]", ["b", "d_1 * e_1"]),
        (r"<div>\(a\)</div>", ["a"]),
        ("$$a \\\\[2pt] b$$", ["a \\\\[2pt] b"]),
        ("> $$\n> a\n> $$", ["\n a\n "]),
        ("$$\na\n> b\n$$", ["\na\n> b\n"]),
    ],
)
def test_formulas_are_told_from_text(text, expected):
    nodes = markdown.prose_nodes(markdown.parse(text))
    pieces = [piece for node in nodes for piece in formulas.split(node.text)]
    assert [piece.latex for piece in pieces if not isinstance(piece, str)] == expected


def test_what_jupyter_shows_against_the_authors_intent_gets_a_warning(folder, out, write):
    write(folder / "a.ipynb", "$5 or $6", r"\(\alpha\)", "$$a\n\n", r"$2$ and $3 $, \$4 \[1\]")
    places = [warning.split(":")[0] for warning in build(folder, out).warnings]
    assert places == [f"a.ipynb, cell {i}" for i in (1, 2, 3)]


def test_code_keeps_its_dollars_and_environments(render):
    code = "x = '$a < b$ \\begin{c}\\end{c} \\$'"
    page = render(f"```python\n{code}\n```", f"    {code}", f"`{code}`")
    assert texts(page, "main code") == [code] * 3


def test_a_short_row_is_still_a_row(render):
    assert texts(render("| a | b |\n|---|---|\n| 1 | 2 |\n| 3 |"), "td") == ["1", "2", "3", ""]


def test_a_link_reaches_a_heading_with_a_formula(render):
    page = render("# T", r"## The $\mathcal{H}_2$ *norm*", r"[up](#The-$\mathcal{H}_2$-norm)")
    assert page.select_one("main h2").attr("id") == r"The-$\mathcal{H}_2$-norm"
    assert page.select_one(".prose a").attr("href") == r"a.html#The-$\mathcal{H}_2$-norm"


def test_a_label_takes_one_free_number_and_an_equation_may_be_restated(render):
    matrix = r"\begin{bmatrix} 1 \\ 2 \end{bmatrix}"
    page = render(
        rf"\begin{{align}} \label{{a}} {matrix} \tag{{1.1}} \\ b"
        r"\label{b} \label{c} \end{align}",
        r"$$x \tag{9}$$ $$ x. \tag{9}$$ $$y \tag{*}$$ $$z \tag{*}$$ \ref{a} \ref{b} \ref{c}",
    )
    assert texts(page, ".prose a:not(.number)") == ["1.1", "1.2", "1.2"]


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        (r"$\nabla J = 2 E P^\top$ at $K_0$", "∇J = 2EPᵀ at K₀"),
        (r"$\frac{a+b}{2} \le \lambda_\min(Q^{-1})$", "(a + b)/2 ≤ λ_min(Q⁻¹)"),
        (r"$3 \times 10^{-9}$, $\nosuch$", r"3 × 10⁻⁹, $\nosuch$"),
    ],
)
def test_formulas_as_plain_characters(text, expected):
    assert formulas.plain(text) == expected


def test_bars_in_a_formula_do_not_split_a_table(render):
    page = render("| a | b |\n|---|---|\n| $|x|$ | $a<b$ |")
    assert tex(page, "td") == ["|x|", "a<b"]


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
    assert "traceQ" in [text.replace("\u2061", "") for text in texts(page, "math")]
    assert len(page.select(".sy-display")) == 2
    awkward = [r"\lambda_\max", r"\pmatrix{1&2}", r"\require{physics}\dv{x}{t}", r"\eqalign{a&=b}"]
    awkward += [r"\toggle{a}{b}\endtoggle", r"\cases{a & b \cr c & d}"]
    assert tex(render(" ".join(f"${latex}$" for latex in awkward)), "main") == awkward
    with pytest.raises(NotebookError, match="Undefined"):
        render(r"$\tr$")


@pytest.mark.parametrize(
    ("cell", "cause"),
    [
        (r"$\nosuchmacro$", "Undefined control sequence"),
        (r"$\def\a{\a\a}\a$", "recursive macro"),
        ("$" + "{" * 5000 + "}" * 5000 + "$", "cannot typeset"),
        (r"\eqref{nowhere}", "no equation has the label 'nowhere'"),
        (r"$$a \label{x}$$ $$b \label{x}$$", "used twice"),
        (r"$$a \tag{7}$$ $$b \tag 7$$", r"different equations have the number \(7\)"),
        (r"\begin{align}a \tag{7} \\ b \tag*{(7)}\end{align}", "different equations"),
        ("[x](#eq-9)", "no such section or equation"),
        ("[x](b.ipynb)", "b.ipynb, which does not exist"),
        ("![x](attachment:x.png)", "no attachment"),
    ],
    ids=range(10),
)
def test_a_bad_formula_or_reference_names_its_cell(render, cell, cause):
    with pytest.raises(NotebookError, match=f"(?s)a.ipynb, cell 2.*{cause}"):
        render("# A", cell)


def test_titles_and_file_names_stay_text(folder, out, write):
    title = "<script>go()</script> <b>R&D</b> {{ 1 + 1 }}"
    write(
        folder / "a.ipynb",
        f"# {title}",
        "## <img src=x onerror=go()>",
        "[x](javascript:go())",
        r"$\href{javascript:go()}{x}$",
    )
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
    assert r"-\tfrac{1}{100}" in "".join(tex(erratum, ""))
    assert erratum.select_one("a[href='proofs/lqr.top.html']")
    assert r"P \succeq 0" in tex(erratum, ".sy-statement")
    axiom = read(out / "proofs/axiom.invertible.html")
    assert set(texts(axiom, "#resting + ul .sy-badge")) == {"proved"}
    assert texts(axiom, "#refuting + p + ul .sy-badge") == ["refuted"]
    proof = read(out / "proofs/lqr.top.html")
    assert texts(proof, ".sy-reason") == ["by lemma.base, as <b> is"]
    assert proof.select_one("li > a[href='../proofs/axiom.invertible.html']")


def test_a_long_proof_continues_on_further_pages(small_ledger, monkeypatch):
    monkeypatch.setattr(ledger_pages, "PROOF_BYTES", 1)
    row = small_ledger["lqr.top"]
    monkeypatch.setattr(
        row, "proof", [ProofStep(k, row.proof[0].formula, ["by ⟨1⟩"]) for k in (1, 2, 3)]
    )
    pages = [p for p in ledger_pages.pages(small_ledger) if p.path.startswith("proofs/lqr.top")]
    bodies = [turbohtml.parse(page.body) for page in pages]
    assert [texts(body, ".sy-number") for body in bodies] == [["⟨1⟩"], ["⟨2⟩"], ["⟨3⟩"]]
    links = [body.select_one(".sy-reason a").attr("href") for body in bodies]
    assert links == ["#step-1", *["../proofs/lqr.top.html#step-1"] * 2]


@pytest.mark.parametrize(("assumed", "mark"), [(None, ""), ([], "✓"), (["danskin"], "✓*")])
def test_the_pages_say_what_coq_has_accepted(small_ledger, monkeypatch, assumed, mark):
    monkeypatch.setattr(statements, "assumed_in_coq", lambda row: assumed)
    pages = {page.path: turbohtml.parse(page.body) for page in ledger_pages.pages(small_ledger)}
    assert texts(pages["ledger.html"], "tr[id='lqr.top'] td")[3] == mark
    said = "".join(texts(pages["proofs/lqr.top.html"], "#coq + p"))
    assert ("has accepted" in said, "danskin" in said) == (assumed is not None, bool(assumed))


def test_the_graph_drops_only_implied_edges():
    uses = {"a": [], "b": ["a"], "c": ["a", "b"], "d": ["a", "c", "e"], "e": []}
    expected = {"a": [], "b": ["a"], "c": ["b"], "d": ["c", "e"], "e": []}
    assert graph.without_shortcuts(uses) == expected


def test_punctuation_stays_on_the_line_of_its_formula(render):
    page = render("# T\n\nTake $x$, then $y + z$ and ($w$).\n\n$$a$$.")
    assert [stop.text[-2:] for stop in page.select(".prose .sy-stop")] == ["x,", ")."]
