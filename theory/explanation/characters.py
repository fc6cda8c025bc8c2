"""Prose with mathematical characters, such as "‖∇J‖² ≤ η", for a TeX that reads only ASCII."""

from __future__ import annotations

import re
import unicodedata

from theory.language.printing import latex_name

_SIGNS = dict(
    pair.split(" ")
    for pair in re.split(
        ", ",
        r"− -, × \times, · \cdot, ≤ \leq, ≥ \geq, ≠ \neq, ≈ \approx, ≻ \succ, ≺ \prec, ⪰ \succeq, "
        r"⪯ \preceq, ∈ \in, ∀ \forall, ∃ \exists, ⟹ \implies, ⟺ \iff, → \to, ↦ \mapsto, ‖ \|, "
        r"∇ \nabla, ∂ \partial, ∞ \infty, ∑ \sum, ∫ \int, √ \surd, ⊗ \otimes, ± \pm, ′ {}', "
        r"″ {}'', ⟨ \langle, ⟩ \rangle, … \dots, ℝ \mathbb{R}, ℕ \mathbb{N}, ½ \tfrac12, ∘ \circ, "
        r"⊆ \subseteq, ⊂ \subset",
    )
)
_PUNCTUATION = {"–": "--", "—": "---", "‘": "`", "’": "'", "“": "``", "”": "''", "§": r"\S{}"}
_ACCENTS = {"\u0302": "hat", "\u0303": "tilde", "\u0304": "bar", "\u0307": "dot"}
_TEXT_ACCENTS = {"\u0300": "`", "\u0301": "'", "\u0308": '"'}
_TEX_SPECIALS = str.maketrans(
    {character: "\\" + character for character in "#$%&_{}"}
    | {"\\": r"\textbackslash{}", "~": r"\textasciitilde{}", "^": r"\textasciicircum{}"}
    | {"<": r"\textless{}", ">": r"\textgreater{}", "|": r"\textbar{}"}
)


def tex_text(text: str) -> str:
    return text.translate(_TEX_SPECIALS)


def _symbol(character: str) -> str:
    if character.isascii():
        return character
    kind, plain = unicodedata.decomposition(character), unicodedata.normalize("NFKC", character)
    if kind.startswith(("<super>", "<sub>")):
        inner = r"\top" if plain == "T" else _symbol(plain)
        return f"{{}}{'^' if kind.startswith('<super>') else '_'}{{{inner}}}"
    return _SIGNS.get(character) or latex_name(character)


def prose(text: str) -> str:
    def spelled(found: re.Match[str]) -> str:
        letter, accent = found[0][0], found[0][1:]
        if accent in _ACCENTS:
            return rf"$\{_ACCENTS[accent]}{{{_symbol(letter)}}}$"
        if accent in _TEXT_ACCENTS and letter.isascii():
            return rf"\{_TEXT_ACCENTS[accent]}{{{letter}}}"
        return _PUNCTUATION.get(letter) or "".join(f"${_symbol(x)}$" for x in found[0])

    letters = unicodedata.normalize("NFD", tex_text(text)).replace("=\u0338", "≠")
    written = re.sub(r"[^\W\d][\u0300-\u036f]|[^\x00-\x7f]", spelled, letters)
    return re.sub(r"(?<!\\)\$\$", " ", written)
