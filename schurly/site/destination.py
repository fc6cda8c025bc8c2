"""The folder that a site is written to. It may also hold files that are not ours to touch."""

from __future__ import annotations

import gzip
import itertools
import json
import os
import re
import tempfile
import zlib
from collections.abc import Collection, Iterable, Mapping
from pathlib import Path
from typing import Any

from schurly.cli import BadInput
from schurly.site import fingerprints
from schurly.site.sources import STATE

VERSION = 1


class Destination:
    def __init__(self, folder: Path) -> None:
        if folder.exists() and not folder.is_dir():
            raise BadInput(f"{folder} is a file; --out needs a folder")
        self.folder = folder
        self._state = folder / STATE
        self._manifest = self._read_manifest()

    def _read_manifest(self) -> dict[str, Any]:
        """`files` maps each path that we wrote to the digests of what we may have left there."""
        path = self._state / "manifest.json"
        if not path.exists():
            return {"files": {}}
        try:
            manifest = json.loads(path.read_bytes())
            if manifest["version"] > VERSION:
                raise BadInput(f"{self.folder} was written by a newer Schurly; use another --out")
            files = manifest["files"].items()
            return {**manifest, "files": {n: list(d) for n, d in files if self._is_inside(n)}}
        except (ValueError, KeyError, TypeError, AttributeError):
            raise BadInput(
                f"{path} is damaged, so the site's files cannot be told from yours. "
                "Use another --out, or remove the folder."
            ) from None

    def _is_inside(self, name: str) -> bool:
        return (self.folder / name).resolve().is_relative_to(self.folder.resolve())

    def _is_as_written(self, name: str) -> bool:
        return fingerprints.of_path(self.folder / name) in self._manifest["files"].get(name, ())

    def is_current(self, key: str) -> bool:
        return (
            self._manifest.get("key") == key
            and fingerprints.unchanged(self._manifest["inputs"])
            and all(map(self._is_as_written, self._manifest["files"]))
        )

    @property
    def warnings(self) -> list[str]:
        return list(self._manifest.get("warnings", ()))

    def require_room(self, names: Iterable[str]) -> None:
        for name in names:
            path = self.folder / name
            blocked = [p for p in path.parents if p.exists() and not p.is_dir()]
            foreign = os.path.lexists(path) and name not in self._manifest["files"]
            if blocked or foreign or path.is_dir() or not self._is_inside(name):
                raise BadInput(
                    f"{(blocked or [path])[0]} is in the way, and was not written by "
                    "`schurly notes`. Move it, or use another --out."
                )

    def publish(
        self, files: Mapping[str, bytes], key: str, inputs: Mapping[str, str], warnings: list[str]
    ) -> list[str]:
        """Replace the site by `files`. Returns a notice for each edited file that was set aside."""
        self.require_room(files)
        before = self._manifest["files"]
        after = {name: [fingerprints.of_bytes(data)] for name, data in files.items()}
        changed = [n for n in files if [fingerprints.of_path(self.folder / n)] != after[n]]
        changed.sort(key=lambda name: name.endswith(".html"))  # pages after what they load
        notices = []
        self._state.mkdir(parents=True, exist_ok=True)
        with tempfile.TemporaryDirectory(dir=self._state) as staging:
            # All that can run out of space happens before the first file is replaced.
            for position, name in enumerate(changed):
                Path(staging, str(position)).write_bytes(files[name])
                (self.folder / name).parent.mkdir(parents=True, exist_ok=True)
            either = {n: [*before.get(n, ()), *after.get(n, ())] for n in {*before, *after}}
            self._write_manifest(files=either)
            for position, name in enumerate(changed):
                if (self.folder / name).exists() and not self._is_as_written(name):
                    notices.append(self._set_aside(self.folder / name))
                Path(staging, str(position)).replace(self.folder / name)
        for name in before.keys() - after.keys():
            if self._is_as_written(name):
                (self.folder / name).unlink()
        self._write_manifest(files=after, key=key, inputs=dict(inputs), warnings=warnings)
        return notices

    def _set_aside(self, path: Path) -> str:
        names = (path.with_stem(f"{path.stem}.edited-{i}") for i in itertools.count(1))
        kept = path.rename(next(name for name in names if not os.path.lexists(name)))
        return f"{path} had been edited; that version is now {kept.name}"

    def _write_manifest(self, **contents: Any) -> None:
        self._manifest = {"version": VERSION, **contents}
        self._write_state("manifest.json", json.dumps(self._manifest, indent=1).encode())

    def _write_state(self, name: str, data: bytes) -> None:
        self._state.mkdir(parents=True, exist_ok=True)
        with tempfile.TemporaryDirectory(dir=self._state) as staging:
            Path(staging, name).write_bytes(data)
            Path(staging, name).replace(self._state / name)

    def recall(self, key: str) -> Any:
        try:
            return json.loads(gzip.decompress((self._state / f"{key}.json.gz").read_bytes()))
        except (OSError, EOFError, ValueError, zlib.error):
            return None

    def remember(self, key: str, value: object) -> None:
        self._write_state(f"{key}.json.gz", gzip.compress(json.dumps(value).encode(), 3))

    def forget_all_but(self, keys: Collection[str]) -> None:
        for path in self._state.iterdir():
            found = re.fullmatch(r"([0-9a-f]{64})\.json\.gz", path.name)
            if found and found[1] not in keys:
                path.unlink()
