"""Follow the statements of a script, and record each design call with its arguments.

Where a condition is unknown, every way through is followed, and a variable stays known only if
all of them agree on it.
"""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from numerics.files.matlab import commands, indexing, tree
from numerics.files.matlab.designs import DESIGNS, Call, plant_arguments
from numerics.files.matlab.expressions import (
    ENTRIES_A_STEP,
    MAX_STEPS,
    Closure,
    ExpressionEvaluator,
    checked,
    first_unknown,
)
from numerics.files.matlab.source import NAME
from numerics.files.matlab.values import (
    OTHERS,
    StateSpace,
    Struct,
    Unknown,
    is_cell,
    matrix,
    member,
    merged,
    scalar,
)

MAX_LOOP_STEPS = 60_000
MAX_CALL_DEPTH = 12
CAUSES = {
    **dict.fromkeys(("tf", "zpk"), "a transfer function is not evaluated, as it has no set state"),
    **dict.fromkeys(("rand", "randn", "randi", "rss", "drss"), "the value is random"),
    "input": "the value is typed in when the script runs",
}

Jump = str | None  # how a block ends: break, continue, return, error, or None if it runs through


@dataclass
class Frame:
    """The script, or one call of a function."""

    shared: set[str] = field(default_factory=set)  # variables that other functions can change
    exits: list[tuple[str, Struct, Unknown]] = field(default_factory=list)  # jumps in doubt
    failures: list[Struct] | None = None  # inside `try`: the workspace wherever it may fail


class Interpreter(ExpressionEvaluator):
    def __init__(self) -> None:
        super().__init__()
        self.calls: list[Call] = []
        self.cleared: dict[str, Unknown] = {}
        self._functions: dict[str, tree.Function] = {}
        self._frame = Frame()
        self._callers: tuple[int, ...] = ()
        self._doubt: Unknown | None = None
        self._loop_limit: int | None = None

    def run(self, script: list[tree.Action]) -> None:
        self._functions = {s.name: s for s in script if isinstance(s, tree.Function)}
        if script and isinstance(main := script[0], tree.Function):
            for name in (*main.parameters, "nargin", "nargout"):
                cause = f"{name} comes from the caller of the function {main.name}"
                self.workspace[name] = Unknown(main.line, cause)
            script = main.body
        self._body(script)

    def _body(self, body: list[tree.Action]) -> Jump:
        for nested in body:
            if isinstance(nested, tree.Function) and nested.name not in self._functions:
                self._frame.shared |= nested.words
        jump = self._block(body)
        self._rejoin("return")
        return jump

    def _rejoin(self, *words: str) -> None:
        """Take in the ways that left early by these jumps."""
        for word, workspace, doubt in self._frame.exits:
            if word in words:
                self.workspace = self._merged(self.workspace, workspace, doubt)
        self._frame.exits = [way for way in self._frame.exits if way[0] not in words]

    def _merged(self, first: Struct, second: Struct, doubt: Unknown) -> Struct:
        self.spend(1 + len(first) // 8)
        return dict(merged(first, second, doubt))

    def _block(self, body: list[tree.Action]) -> Jump:
        for statement in body:
            self.line, losses, failures = statement.line, self.losses, self._frame.failures
            self.spend(1 + len(self.workspace) // ENTRIES_A_STEP)
            before = self.workspace if failures is None else dict(self.workspace)
            jump = self._statement(statement)
            if failures is not None and self.losses > losses:
                failures += [before, dict(self.workspace)]
            if jump:
                return jump
        return None

    def _statement(self, node: tree.Action) -> Jump:
        match node:
            case tree.Assignment(targets=[]):
                return self._alone(node.value)
            case tree.Assignment(_, targets, value):
                deleting = isinstance(value, tree.Brackets) and not value.rows and not value.cell
                for target, result in zip(targets, self.results(value, len(targets)), strict=False):
                    self.assign(target, result, deleting)
            case tree.Branches():
                return self._branches(node)
            case tree.Repetition():
                return self._loop(node)
            case tree.Try():
                return self._try(node)
            case tree.Jump(_, word):
                return word
            case tree.Shared(_, names):
                self._frame.shared.update(names)
                self.workspace |= {name: self.lost(f"{name} is global") for name in names}
            case tree.Unparsed():
                self._unreadable(node)
        return None

    def _unreadable(self, node: tree.Unparsed) -> None:
        why, names = self.lost(node.cause), set(node.names)
        for name in sorted(names & DESIGNS.keys()):
            self._record(name, why)
        if not node.whole_statement or names & (commands.RUN_TEXT | commands.LOAD | commands.CLEAR):
            self.workspace = commands.forgotten(self.workspace, why)
        else:
            self.workspace |= dict.fromkeys(names - commands.HARMLESS - DESIGNS.keys(), why)

    def _alone(self, node: tree.Expression) -> Jump:
        name = node.name if isinstance(node, tree.Reference) else ""
        if name in ("error", "exit", "quit") and name not in self.workspace:
            return "error"
        shown = isinstance(node, tree.Reference) and not node.path and name in self.workspace
        result = self.results(node, 0)[0]
        if not shown:
            self.workspace["ans"] = result
        if isinstance(node, tree.Reference) and name == "set" and node.path:
            target = next(iter(node.path[0].arguments), None)
            if isinstance(target, tree.Reference) and isinstance(self.value(target), StateSpace):
                self.assign(target, self.lost("set changes the system"))
        return None

    @contextmanager
    def _doubting(self, doubt: Unknown | None) -> Iterator[None]:
        outer, self._doubt = self._doubt, self._doubt or doubt
        try:
            yield
        finally:
            self._doubt = outer

    def _branches(self, node: tree.Branches) -> Jump:
        subject = None if node.subject is None else self.value(node.subject)
        doubt, ways = None, []
        for test, body in [*node.cases, (None, [])]:
            self.line = node.line
            holds = True if test is None else self._matches(subject, self.value(test))
            if isinstance(holds, Unknown):
                doubt = doubt or Unknown(node.line, f"the condition is unknown ({_told(holds)})")
            if holds is True and doubt is None:
                return self._block(body)
            if holds is not False:
                ways.append((self.workspace, body))
            if holds is True:
                break
        assert doubt is not None
        return self._either([self._way(*way, doubt) for way in ways], doubt)

    def _matches(self, subject: Any, test: Any) -> bool | Unknown:
        if subject is None:
            return self.holds(test)
        labels = list(test.flat) if is_cell(test) else [test]
        return self.attempt(_is_among, subject, *labels)

    def _way(self, start: Struct, body: list[tree.Action], doubt: Unknown) -> tuple[Jump, Struct]:
        self.workspace = dict(start)
        with self._doubting(doubt):
            return self._block(body), self.workspace

    def _either(self, ends: list[tuple[Jump, Struct]], doubt: Unknown) -> Jump:
        """Go on from all the ways that run through, and set aside those that jump."""
        ends = [end for end in ends if end[0] != "error"] or ends
        jump, self.workspace = ends.pop(next((k for k, e in enumerate(ends) if not e[0]), 0))
        for other, workspace in ends:
            if other == jump:
                self.workspace = self._merged(self.workspace, workspace, doubt)
            elif other:
                self._frame.exits.append((other, workspace, doubt))
        return jump

    def _try(self, node: tree.Try) -> Jump:
        outer, failures = self._frame.failures, list[Struct]()
        self._frame.failures = failures
        jump = self._block(node.body)
        self._frame.failures = outer
        if jump == "error" and not failures:
            return self._block(node.handler)
        if not failures:
            return jump
        doubt = Unknown(node.line, "a statement inside this try may fail")
        start = end = self.workspace
        for workspace in failures:
            start = self._merged(start, workspace, doubt)
        return self._either([(jump, end), self._way(start, node.handler, doubt)], doubt)

    def _loop(self, node: tree.Repetition) -> Jump:
        start, calls, exits = dict(self.workspace), len(self.calls), list(self._frame.exits)
        outer = self._loop_limit
        self._loop_limit = outer or min(self.steps + MAX_LOOP_STEPS, MAX_STEPS // 2)
        self._frame.exits = []
        ending = self._iterate(node, self._loop_limit)
        if isinstance(ending, Unknown):
            self.workspace, self._frame.exits = start, []
            del self.calls[calls:]
            self._any_number_of_times(node, ending)
        self._loop_limit, self._frame.exits = outer, exits + self._frame.exits
        return None if isinstance(ending, Unknown) else ending

    def _iterate(self, node: tree.Repetition, limit: int) -> Jump | Unknown:
        """Follow a loop pass by pass, or say why that cannot be done."""
        columns = self.value(node.head) if node.variable else None
        if node.variable and not isinstance(columns, np.ndarray):
            cause = _told(first_unknown([columns]) or self.lost("it is not a matrix"))
            return Unknown(node.line, f"the range of the loop is unknown ({cause})")
        count = 0
        while self.steps < limit:
            self.line, count = node.line, count + 1
            if columns is None:
                if isinstance(going := self.holds(self.value(node.head)), Unknown):
                    return Unknown(node.line, f"the loop's condition is unknown ({_told(going)})")
            elif going := bool(columns.size) and count <= indexing.extents(columns, 2)[1]:
                column = columns.reshape(len(columns), -1, order="F")[:, count - 1 : count]
                self.workspace[str(node.variable)] = column
            elif count == 1:
                self.workspace[str(node.variable)] = self.lost("the loop is empty")
            jump = self._block(node.body) if going else "break"
            for word, _, doubt in self._frame.exits:
                if word != "return":
                    return doubt
            if jump not in (None, "continue"):
                return None if jump == "break" else jump
        return Unknown(node.line, "the loop is longer than the limit")

    def _any_number_of_times(self, node: tree.Repetition, doubt: Unknown) -> None:
        """Forget what a pass changes, until a further pass changes nothing that is known."""
        calls, known = len(self.calls), None
        if node.variable:
            self.workspace[node.variable] = doubt
        while known is not self.workspace:
            known = self.workspace
            del self.calls[calls:]
            jump, self.workspace = self._way(known, node.body, doubt)
            if jump == "return":
                self._frame.exits.append((jump, dict(self.workspace), doubt))
            self._rejoin("break", "continue")
            self.spend(len(known) // 8)
            self.workspace = merged(known, self.workspace, doubt)

    def call(self, name: str, arguments: list[Any], outputs: int) -> list[Any]:
        if name in self._functions:
            return self._local(self._functions[name], arguments, outputs)
        if name.lower() in DESIGNS and arguments:  # old releases took LQR for lqr
            return [self._design(name.lower(), arguments)]
        if name == "feval" and arguments and isinstance(arguments[0], str):
            return self.call(arguments[0], arguments[1:], outputs)
        if (results := self.builtin(name, arguments, max(outputs, 1))) is not None:
            return results
        return [self._foreign(name, arguments, outputs)]

    def _design(self, name: str, arguments: list[Any]) -> Unknown:
        design = first_unknown(plant_arguments(name, arguments))
        if design is None:
            known = [argument for argument in arguments if not isinstance(argument, Unknown)]
            design = self.attempt(
                lambda *_: checked(name, DESIGNS[name], *arguments),
                *known,
                products=100 * (name == "lqrd"),
            )
        self._record(name, design)
        return Unknown(self.line, f"the results of {name} are not evaluated")

    def _record(self, name: str, design: Any) -> None:
        self.spend(10 + len(self.workspace) // ENTRIES_A_STEP)
        doubt = self._doubt or next((doubt for _, _, doubt in self._frame.exits), None)
        lines = (*self._callers, self.line)
        self.calls.append(Call(name, lines, design, doubt, dict(self.workspace)))

    def _foreign(self, name: str, arguments: list[Any], outputs: int) -> Unknown:
        """A function that is not evaluated may still change variables."""
        anything = Unknown(self.line, f"`{name:.40}` can set any variable")
        words = [word for word in arguments if isinstance(word, str)]
        if name in commands.CLEAR:
            before = self.workspace
            self.workspace = commands.after_clear(before, arguments, anything)
            for gone in before.keys() - self.workspace.keys():
                self.cleared[gone] = Unknown(self.line, f"{gone} is cleared")
            return anything
        if name == "syms":
            self._declare(words)
        elif name in commands.RUN_TEXT:
            for design in sorted(DESIGNS.keys() & set(NAME.findall(" ".join(words)))):
                self._record(design, anything)
            self.workspace = commands.forgotten(self.workspace, anything)
        elif name in commands.LOAD and not outputs:
            self.workspace = commands.after_load(self.workspace, arguments, anything)
        elif name not in commands.HARMLESS and NAME.fullmatch(name):
            if not arguments and not outputs:
                why = Unknown(self.line, f"`{name}` may be a script, which can set any variable")
                self.workspace = commands.forgotten(self.workspace, why)
            self._forget_shared(name)
        if name in CAUSES:
            return self.lost(CAUSES[name])
        if arguments:
            return first_unknown(arguments) or self.lost(f"the function {name} is not evaluated")
        missing = self.lost(f"{name} is not defined in this file")
        return self.workspace.get(OTHERS) or self.cleared.get(name, missing)

    def _declare(self, words: list[str]) -> None:
        plain = "matrix" not in words and not any(word.startswith("[") for word in words)
        for word in words:
            for name in set(NAME.findall(word)) - commands.ASSUMPTIONS:
                if plain and name == word:
                    self.workspace[name] = self.attempt(self.toolbox.declare, name)
                else:
                    self.workspace[name] = self.lost("only plain symbols of syms are evaluated")
        if not plain:
            self.workspace = commands.forgotten(self.workspace, self.lost("syms declares arrays"))

    def _forget_shared(self, function: str) -> None:
        for name in self._frame.shared & self.workspace.keys():
            self.workspace[name] = self.lost(f"{name} is shared, so {function} can change it")

    @contextmanager
    def _inside(self, workspace: Struct) -> Iterator[None]:
        outer = self.workspace, self._frame, self._callers, self.line
        doubt = next((doubt for _, _, doubt in self._frame.exits), None)
        self.workspace, self._frame, self._callers = workspace, Frame(), (*outer[2], self.line)
        try:
            with self._doubting(doubt):
                yield
        finally:
            self.workspace, self._frame, self._callers, self.line = outer

    def _local(self, function: tree.Function, arguments: list[Any], outputs: int) -> list[Any]:
        if len(self._callers) >= MAX_CALL_DEPTH or self.line in self._callers[:-1]:
            return [self.lost(f"the recursion of {function.name} is not followed")]
        given = dict(zip(function.parameters, arguments, strict=False))
        given |= {"nargin": matrix(len(arguments)), "nargout": matrix(outputs)}
        missing = self.lost(f"{function.name} does not give this value")
        given |= dict.fromkeys({"varargin", "varargout"} & function.words, missing)
        with self._inside(given):
            failed = self._body(function.body) == "error"
            found = {} if failed else self.workspace | {"varargout": missing}
        self._forget_shared(function.name)
        if function.words & {"assignin", "evalin"}:
            why = self.lost(f"{function.name} can set any variable")
            self.workspace = commands.forgotten(self.workspace, why)
        return [member(found, name, missing) for name in function.outputs]

    def apply(self, closure: Closure, arguments: list[Any], outputs: int) -> list[Any]:
        code = closure.code
        if len(self._callers) >= MAX_CALL_DEPTH:
            return [self.lost("calls are nested more deeply than the limit")]
        match code:
            case tree.Lambda(["varargin"], tree.Reference(name, [])):
                return self.call(name, arguments, outputs)
        if "varargin" in code.parameters or len(arguments) != len(code.parameters):
            return [self.lost("the anonymous function takes other arguments")]
        with self._inside(closure.workspace | dict(zip(code.parameters, arguments, strict=True))):
            results = self.results(code.body, max(outputs, 1))
        self._forget_shared("the anonymous function")
        return results


def _told(unknown: Unknown) -> str:
    return f"line {unknown.line}: {unknown.cause:.200}"


def _is_among(subject: Any, *labels: Any) -> bool:
    if isinstance(subject, str):
        return any(isinstance(label, str) and label == subject for label in labels)
    return any(not isinstance(label, str) and scalar(label) == scalar(subject) for label in labels)
