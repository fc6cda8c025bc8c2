"""The kernel's laws and axioms in Coq: generated statements, which `proofs.toml` proves.

A clause without a proof there becomes a named hypothesis of whatever uses it.
"""

from __future__ import annotations

import re
import tomllib
from functools import cache
from pathlib import Path

from theory.coq.names import comment
from theory.coq.statements import Statement
from theory.coq.steps import Claim, CoqLemma
from theory.coq.trees import Forest
from theory.coq.writing import COMPLETE, Need, call
from theory.kernel.theorem import Theorem

LAW = "law"


@cache
def _scripts() -> dict[str, dict[str, str]]:
    return tomllib.loads((Path(__file__).parent / "library" / "proofs.toml").read_text("utf-8"))


def script(axiom: str, clause: str) -> str | None:
    """The clauses for 2, 3, … loops have one proof."""
    return _scripts().get(axiom, {}).get(clause.partition("/")[0])


class Axioms:
    """The laws and clauses that have been asked for, each with its text."""

    def __init__(self) -> None:
        self.texts: dict[str, str] = {}
        self._lemmas: dict[tuple[str, str], CoqLemma] = {}

    def __call__(self, step: Theorem) -> CoqLemma:
        key = LAW if step.rule == "law" else step.data[0], step.data[-1]
        if key not in self._lemmas:
            self._lemmas[key] = self._write(*key, Claim.of((), step.conclusion))
        return self._lemmas[key]

    def _write(self, axiom: str, clause: str, claim: Claim) -> CoqLemma:
        name = re.sub(r"\W", "_", f"{'axiom_' * (axiom != LAW)}{axiom}_{clause}")
        proof = script(axiom, clause)
        if proof is None:
            needs = [Need(name, f"{LAW} {clause}" if axiom == LAW else axiom)]
        else:
            needs = [COMPLETE] * (COMPLETE.proof in proof)
        lemma, kernel = CoqLemma(f"kernel_{name}", claim, tuple(needs)), claim.statement(Forest())
        # A symbol may ignore its arguments, which no plain function of values can express.
        # A product may be any size that equals it, which no plain type can.
        plain = None if claim.symbols or claim.products else Statement(claim)
        field, said = (plain.field, plain.proposition()) if plain else ("R", kernel)
        parts = [
            comment(f"{axiom}: {clause}" + ", assumed" * (proof is None)),
            f"Definition {name} ({field} : rcfType) : Prop := (\n{said}){'%R' * bool(plain)}.",
        ]
        if proof is None:
            fact = needs[0].proof
        else:
            fact = call(f"@{name}_holds R", *(need.proof for need in needs))
            binders = lemma.binders.replace(" R)", f" {field})").replace("(R ", f"({field} ")
            start = plain.introduction() if plain else "hnf; cbv beta zeta."
            parts.append(f"Lemma {name}_holds {binders} : {name} {field}.")
            parts.append(f"Proof.\n{start}\n{proof.strip()}\nQed.")

        bridge = plain.proof_of_claim(fact) if plain else f"exact {fact}."
        parts.append(f"Lemma {lemma.name} {lemma.binders} :\n{kernel}.\nProof.\n{bridge}\nQed.\n")
        self.texts[lemma.name] = "\n".join(parts)
        return lemma
