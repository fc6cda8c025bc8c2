"""Runs inside a notebook's kernel, and notes the files and folders that the notebook reads."""

from __future__ import annotations

import json
import os
import sys
from typing import Any

_read: set[str] = set()
_written: set[str] = set()


def _note(event: str, arguments: tuple[Any, ...]) -> None:
    noted = _read
    if event == "open":
        if arguments[2] & (os.O_WRONLY | os.O_TRUNC):
            noted = _written
    elif event in ("os.listdir", "os.scandir"):
        # Python lists the working folder to look for modules; that is not the notebook's input.
        if "importlib" in sys._getframe(1).f_code.co_filename:
            return
    elif event != "sqlite3.connect":
        return
    path = "." if arguments[0] is None else arguments[0]
    if isinstance(path, str | bytes | os.PathLike):
        try:
            noted.add(os.path.abspath(os.fsdecode(path)))
        except OSError:  # the notebook removed its own working folder
            return


def start() -> None:
    sys.addaudithook(_note)


def save(destination: str) -> None:
    modules = [vars(m).get("__file__") for m in list(sys.modules.values()) if type(m) is type(os)]
    paths = _read | {os.path.abspath(path) for path in modules if isinstance(path, str)}
    with open(destination, "w", encoding="utf-8") as file:
        json.dump({"read": sorted(paths), "written": sorted(_written)}, file)
