"""The search proves true claims, and nothing that it proves is false."""

import re
import time
from contextlib import suppress
from itertools import islice

import pytest
from hypothesis import assume, given, settings
from hypothesis import strategies as st

from benchmarks.one_line_claims import claim
from tests.theory.examples import TRUE_CLAIMS, instances
from theory import prove
from theory.kernel.matrices import Inexact
from theory.kernel.syntax import KernelError
from theory.kernel.theorem import Theorem, steps
from theory.search import counterexample, logic
from theory.search.clock import Clock, OutOfTime
from theory.search.hooks import Hook
from theory.search.prover import Prover

pytestmark = pytest.mark.filterwarnings("error:the kernel refused")

SWAPS = {
    "+": "-",
    "-": "+",
    ".T": "",
    "psd": "pd",
    "pd": "psd",
    "inv": "",
    "2": "3",
    "A": "F",
    "P": "Q",
}
SWAPS |= {"nonneg": "positive", "positive": "nonneg", "hurwitz": "schur_stable", "lyap": "dlyap"}


@pytest.mark.parametrize("line", TRUE_CLAIMS)
def test_a_true_claim_is_proved(line):
    assert prove(*claim(line), seconds=120).status == "proved"


class Credulous(Prover):
    """Never consults the counterexample search, so that only the kernel stands in its way."""

    def doubts(self, goal, effort=0):
        return False


def check_whatever_is_proved(goal, hypotheses, data):
    given = [h.node for h in hypotheses]
    outcomes = []
    with suppress(OutOfTime):
        prover = Credulous(map(logic.assume, given), Clock(time.monotonic() + 0.5))
        outcomes += islice(prover.rounds(goal.node), 1)
    for theorem in (outcome for outcome in outcomes if isinstance(outcome, Theorem)):
        search = counterexample.candidates(goal.node, given, time.monotonic() + 5, shrink=False)
        assert not any(islice(search, 20))
        # Every step is a theorem, so this tests each rule that the proof used.
        for step in steps(theorem)[-25:]:
            instance = data.draw(instances(step.conclusion, *step.hypotheses))
            with suppress(Inexact):
                assert not all(map(instance.holds, step.hypotheses)) or instance.holds(
                    step.conclusion
                )


@pytest.mark.heavy
@settings(max_examples=120)
@given(st.sampled_from(TRUE_CLAIMS), st.data())
def test_a_mutant_is_proved_only_if_true(line, data):
    tokens = [m for m in re.finditer(r"\.T|\w+|[-+]", line) if m.group() in SWAPS]
    assume(tokens)
    token = data.draw(st.sampled_from(tokens))
    try:
        goal, hypotheses = claim(line[: token.start()] + SWAPS[token.group()] + line[token.end() :])
    except (KernelError, TypeError):
        assume(False)
    check_whatever_is_proved(goal, hypotheses, data)


squares = st.recursive(
    st.sampled_from(["A", "P", "I", "A.T"]),
    lambda inner: (
        st.builds("({}{}{})".format, inner, st.sampled_from("+-**"), inner)
        | st.builds(
            str.format, st.sampled_from(["inv({})", "({}).T", "(t*{})", "({0}.T*{0})"]), inner
        )
    ),
    max_leaves=3,
)
relations = ["psd({0})", "pd({0})", "invertible({0})", "symmetric({0})", "equal({0},{1})"]
relations += ["nonneg(tr({0}))", "hurwitz(-{0})", "psd({0}.T*P*{0})"]
formulas = st.builds(str.format, st.sampled_from(relations), squares, squares)


@pytest.mark.heavy
@settings(max_examples=120)
@given(formulas, st.lists(formulas, max_size=2), st.data())
def test_a_generated_claim_is_proved_only_if_true(goal, hypotheses, data):
    check_whatever_is_proved(*claim(f"{';'.join(hypotheses)} => {goal}"), data)


def test_the_order_of_tactics_does_not_depend_on_the_order_of_imports():
    modules = ["systems", "connectives", "zeros", "cascades", "cascades"]
    tactics = [lambda prover, node, effort: None for _ in modules]
    for tactic, module in zip(tactics, modules, strict=True):
        tactic.__module__ = f"theory.search.tactics.{module}"
    for imported in ([0, 1, 2, 3, 4], [3, 4, 2, 1, 0]):
        hook = Hook()
        for k in imported:
            hook("psd", first=k == 0)(tactics[k])
        assert hook.tactics["psd"] == tactics
