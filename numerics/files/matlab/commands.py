"""What MATLAB's commands do to the workspace."""

from __future__ import annotations

import re
from fnmatch import fnmatchcase
from typing import Any

from numerics.files.matlab.values import OTHERS, Struct, Unknown

# These change no variable. Any other name that stands alone may be a script, which can change all.
HARMLESS = frozenset(
    """addpath axes axis bdclose beep bode box cd cla clc clf clock close colorbar colormap
    commandwindow date datetime dbstop diary disp display doc drawnow echo figure format fprintf gca
    gcf grid help hold home impulse initial legend line linkaxes loglog lsim margin more nexttile
    now num2str nyquist pause pkg plot plot3 print printf pwd pzmap rand randn rlocus rng rotate3d
    save saveas semilogx semilogy sgrid sgtitle shg simulink snapnow sprintf stairs stem step
    subplot text tic tiledlayout title toc ver view warning who whos workspace xlabel xlim ylabel
    ylim zgrid zlabel zlim zoom""".split()  # noqa: SIM905
)
RUN_TEXT = frozenset({"eval", "evalc", "evalin", "assignin", "run", "source", "keyboard"})
LOAD = frozenset({"load", "uiopen", "uiload", "uiimport"})
CLEAR = frozenset({"clear", "clearvars"})
ASSUMPTIONS = frozenset({"real", "positive", "integer", "rational", "clear"})
PLAIN_NAME = re.compile(r"[A-Za-z]\w*")


def forgotten(workspace: Struct, why: Unknown) -> Struct:
    return dict.fromkeys([*workspace, OTHERS], why)


def after_load(workspace: Struct, arguments: list[Any], why: Unknown) -> Struct:
    names = arguments[1:]
    plain = all(isinstance(x, str) and PLAIN_NAME.fullmatch(x.replace(".", "")) for x in names)
    if names and plain and not (isinstance(arguments[0], str) and arguments[0].startswith("-")):
        return workspace | dict.fromkeys(names, why)
    return forgotten(workspace, why)


def after_clear(workspace: Struct, words: list[Any], why: Unknown) -> Struct:
    if not all(isinstance(word, str) for word in words):
        return forgotten(workspace, why)
    words, kept = list(words), []
    if "-except" in words:
        words, kept = words[: words.index("-except")], words[words.index("-except") + 1 :]
    if not words or words[0] in ("all", "-all", "variables", "classes"):
        words = ["*"]
    if any(word.startswith("-") or word == "global" for word in (*words, *kept)):
        return forgotten(workspace, why)
    return {
        name: value
        for name, value in workspace.items()
        if not _matches(name, words) or _matches(name, kept) or (name == OTHERS and kept)
    }


def _matches(name: str, patterns: list[str]) -> bool:
    return any(fnmatchcase(name, pattern) for pattern in patterns)
