"""Digests that say whether anything a build depends on has changed."""

from __future__ import annotations

import hashlib
import importlib.util
import json
import os
import sys
from collections.abc import Iterable, Mapping
from pathlib import Path

from schurly.site.sources import files_under

PACKAGES = ("theory", "numerics", "schurly")


def digest(*values: object) -> str:
    return of_bytes(json.dumps(values, sort_keys=True).encode())


def of_bytes(data: bytes) -> str:
    return hashlib.sha256(data).hexdigest()


def of_path(path: Path) -> str:
    """A file's contents or a folder's listing. Appearing and disappearing count as changes."""
    try:
        if path.is_dir():
            names = (name for name in os.listdir(path) if not name.startswith((".", "__pycache__")))
            return digest(sorted(names))
        if path.is_file():
            with path.open("rb") as file:
                return hashlib.file_digest(file, "sha256").hexdigest()
    except OSError:
        pass
    return "absent"


def of_paths(paths: Iterable[Path | str]) -> dict[str, str]:
    return {str(path): of_path(Path(path)) for path in paths}


def unchanged(inputs: Mapping[str, str]) -> bool:
    return all(of_path(Path(path)) == expected for path, expected in inputs.items())


def library_folders() -> list[Path]:
    specs = map(importlib.util.find_spec, PACKAGES)
    return [Path(spec.origin).resolve().parent for spec in specs if spec and spec.origin]


def library() -> str:
    """Schurly's own files, and the version of Python and of every installed package."""
    own = [
        (path.relative_to(folder.parent).as_posix(), of_path(path))
        for folder in library_folders()
        for path in files_under(folder)
        if path.suffix != ".ipynb"
    ]
    installed = sorted({found.name for p in sys.path for found in Path(p).glob("*.dist-info")})
    return digest(own, installed, sys.version, os.environ.get("PYTHONPATH"))
