"""`python -m benchmarks [NAME...]`: run every benchmark module, or the named ones."""

from __future__ import annotations

import argparse
import os
import pkgutil
import platform
import subprocess
import sys
from pathlib import Path


def main() -> int:
    folder = Path(__file__).parent
    known = [m.name for m in pkgutil.iter_modules([str(folder)]) if not m.name.startswith("_")]
    parser = argparse.ArgumentParser(prog="python -m benchmarks", description=__doc__)
    parser.add_argument("names", nargs="*", metavar="NAME", help=", ".join(known))
    names = parser.parse_args().names or known
    if unknown := set(names) - set(known):
        parser.error(f"no benchmark {', '.join(sorted(unknown))}: choose from {', '.join(known)}")
    print(f"{platform.platform()}, {os.cpu_count()} cores, Python {platform.python_version()}")
    failed = []
    for name in names:
        print(f"\n## {name}\n", flush=True)
        # A process each, so that none inherits another's threads or warm caches.
        command = [sys.executable, "-m", f"benchmarks.{name}"]
        if subprocess.run(command, cwd=folder.parent, check=False).returncode:
            failed.append(name)
    if failed:
        print(f"\nfailed: {', '.join(failed)}", file=sys.stderr)
    return bool(failed)


if __name__ == "__main__":
    sys.exit(main())
