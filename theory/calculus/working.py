"""Working that is shown as numbered steps, each with the formulas that it gives."""

from __future__ import annotations

from dataclasses import dataclass

from theory.language import printing
from theory.language.terms import Formula


@dataclass(frozen=True)
class Stage:
    """One move of a derivation, and the equations that it gives."""

    title: str
    equations: tuple[Formula, ...]


class Working:
    def __init__(self, *steps: Stage) -> None:
        self._steps = tuple(step for step in steps if step.equations)

    @property
    def steps(self) -> tuple[Stage, ...]:
        return self._steps

    def __str__(self) -> str:
        lines = []
        for number, step in enumerate(self.steps, 1):
            lines += [f"{number}. {step.title}", *(f"     {line}" for line in step.equations)]
        return "\n".join(lines)

    __repr__ = __str__

    def latex(self) -> str:
        """An `aligned` environment, for math mode."""
        rows = []
        for number, step in enumerate(self.steps, 1):
            rows.append(rf"& \text{{{number}. {step.title}}}")
            rows += [rf"& \qquad {printing.latex(line.node)}" for line in step.equations]
        return "\\begin{aligned}\n" + " \\\\\n".join(rows) + "\n\\end{aligned}"

    def _repr_markdown_(self) -> str:
        """Preferred to `aligned` on a page, because separate formulas can wrap."""
        items = []
        for number, step in enumerate(self.steps, 1):
            lines = [step.title, *(f"${printing.latex(line.node)}$" for line in step.equations)]
            items.append(f"{number}. " + "  \n    ".join(lines))
        return "\n\n".join(items)

    def _repr_latex_(self) -> str:
        return f"$$\n{self.latex()}\n$$"
