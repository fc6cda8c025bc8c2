"""Theorems. Constructing one runs its rule, so there is no way to state one without proof."""

from __future__ import annotations

from collections.abc import Iterable
from functools import lru_cache
from typing import Any, NoReturn

from theory.kernel.rules import RULES, Data, Nodes, Premises, RuleError, Sequent, require
from theory.kernel.syntax import KernelError, Node, check_names


@lru_cache(maxsize=100_000)  # rules are pure, so a step that is replayed is checked once
def _infer(rule: str, premises: Premises, nodes: Nodes, data: Data) -> Sequent:
    require(rule in RULES, "there is no such rule")
    return RULES[rule](premises, nodes, data)


def _is_plain(data: object, depth: int = 4) -> bool:
    if type(data) is tuple:
        return depth > 0 and all(_is_plain(item, depth - 1) for item in data)
    return type(data) in (int, str)


def _checked(rule: str, premises: Premises, nodes: Nodes, data: Data) -> Sequent:
    try:
        require(type(rule) is str and _is_plain(data), "malformed data")
        require(all(type(node) is Node for node in nodes), "expected kernel trees")
        return _infer(rule, premises, nodes, data)
    except RuleError as error:
        raise RuleError(f"{rule!s:.40}: {error}") from None
    except KernelError:
        raise
    except (ValueError, TypeError, IndexError) as error:
        raise RuleError(f"{rule}: wrong arguments ({error})") from None


class Theorem:
    """One application of a rule, and what it concludes."""

    __slots__ = ("data", "nodes", "premises", "rule", "sequent")
    rule: str
    premises: tuple[Theorem, ...]
    nodes: Nodes
    data: Data
    sequent: Sequent

    def __new__(
        cls,
        rule: str,
        premises: Iterable[Theorem] = (),
        nodes: Iterable[Node] = (),
        data: Data = (),
    ) -> Theorem:
        premises, nodes = tuple(premises), tuple(nodes)
        require(all(type(premise) is Theorem for premise in premises), "a premise is not a theorem")
        sequent = _checked(rule, tuple([premise.sequent for premise in premises]), nodes, data)
        self = object.__new__(Theorem)
        for name, value in zip(cls.__slots__, (data, nodes, premises, rule, sequent), strict=True):
            object.__setattr__(self, name, value)
        return self

    def __setattr__(self, name: str, value: object) -> NoReturn:
        raise AttributeError("theorems are immutable")

    def __delattr__(self, name: str) -> NoReturn:
        raise AttributeError("theorems are immutable")

    def __reduce__(self) -> tuple[Any, ...]:
        return Theorem, (self.rule, self.premises, self.nodes, self.data)

    def __repr__(self) -> str:
        return f"<Theorem {self.conclusion}>"

    @property
    def hypotheses(self) -> frozenset[Node]:
        return self.sequent.hypotheses

    @property
    def conclusion(self) -> Node:
        return self.sequent.conclusion

    @property
    def axioms(self) -> frozenset[str]:
        return self.sequent.axioms


def steps(*theorems: Theorem) -> list[Theorem]:
    """Every step under the theorems, premises first."""
    ordered: dict[Theorem, None] = {}
    stack = [(theorem, False) for theorem in reversed(theorems)]
    while stack:
        step, ready = stack.pop()
        if ready:
            ordered[step] = None
        elif step not in ordered:
            require(type(step) is Theorem, "a step is not a theorem")
            stack.append((step, True))
            stack.extend((premise, False) for premise in reversed(step.premises))
    return list(ordered)


def confirm(theorem: Theorem, goal: Node, given: Iterable[Node]) -> Sequent:
    """Replay the steps, trusting no recorded result, and check that they prove this claim."""
    replayed: dict[Theorem, Sequent] = {}
    for step in steps(theorem):
        premises = tuple([replayed[premise] for premise in step.premises])
        replayed[step] = _checked(step.rule, premises, step.nodes, step.data)
    sequent, given = replayed[theorem], list(given)
    check_names(goal, *given)
    require(sequent.conclusion is goal, "the proof is of a different statement")
    require(sequent.hypotheses <= set(given), "the proof needs a hypothesis that was not given")
    return sequent
