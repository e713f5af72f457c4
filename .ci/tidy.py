"""Runs clang-tidy on every source file of a finished build, except those that passed before and have not changed.

A file counts as changed when its flags, the checks, or the content of anything it includes has.
"""

import argparse
import functools
import hashlib
import json
import os
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent
BUILD = ROOT / "build"
FLAGS_OF_GCC_ALONE = ("-mno-direct-extern-access", "-ftree-loop-distribute-patterns")


@dataclass(frozen=True)
class Unit:
    source: Path
    command: str
    inputs: list[Path]


def output_of(*command: str | Path) -> str:
    return subprocess.run(command, check=True, capture_output=True, text=True).stdout


def is_ours(path: Path) -> bool:
    return BUILD not in path.parents


def read_units(environment: Path) -> list[Unit]:
    inputs: dict[Path, list[Path]] = {}
    for block in output_of(environment / "bin/ninja", "-C", BUILD, "-t", "deps").strip().split("\n\n"):
        heading, *lines = block.splitlines()
        inputs[BUILD / heading.split(": #deps")[0]] = [BUILD / line.strip() for line in lines]
    entries = json.loads((BUILD / "compile_commands.json").read_text())
    return [
        Unit(Path(entry["file"]), entry["command"], inputs[BUILD / entry["output"]])
        for entry in entries
        if is_ours(Path(entry["file"])) or Path(entry["file"]).parent.name == "Unity"
    ]


@functools.cache
def digest_of(path: Path) -> bytes:
    return hashlib.sha256(path.read_bytes().replace(bytes(ROOT), b"")).digest()


def check(unit: Unit, tidy: list[str], passed: Path) -> bool:
    # Without the checkout's own path, so that another clone of the same code need not be checked again.
    key = hashlib.sha256(repr((tidy, unit.command)).replace(str(ROOT), "").encode())
    for path in [ROOT / ".clang-tidy", *unit.inputs]:
        key.update(digest_of(path))
    stamp = passed / key.hexdigest()
    if stamp.exists():
        return True
    result = subprocess.run([*tidy, str(unit.source)], check=False, capture_output=True, text=True)
    if result.returncode != 0:
        print(result.stdout + result.stderr, flush=True)
        return False
    stamp.touch()
    return True


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("clang_tidy")
    parser.add_argument("environment", type=Path, help="the one that the build used")
    parser.add_argument("cache", type=Path, help="a folder that remembers what passed")
    arguments = parser.parse_args()
    arguments.cache.mkdir(parents=True, exist_ok=True)

    # Clang must read the same standard library as the build's GCC, which also finds the environment's headers unasked.
    compiler = arguments.environment / "bin/g++"
    flags = [
        f"--target={output_of(compiler, '-dumpmachine').strip()}",
        f"--sysroot={output_of(compiler, '-print-sysroot').strip()}",
        f"--gcc-install-dir={Path(output_of(compiler, '-print-libgcc-file-name').strip()).parent}",
        f"-isystem{arguments.environment / 'include'}",
        "-w",
    ]
    tidy = [arguments.clang_tidy, "--quiet", f"-p={BUILD}"]
    tidy += [f"--removed-arg={flag}" for flag in FLAGS_OF_GCC_ALONE]
    tidy += [f"--extra-arg={flag}" for flag in flags]

    units = read_units(arguments.environment)
    with ThreadPoolExecutor(len(os.sched_getaffinity(0))) as pool:
        results = list(pool.map(lambda unit: check(unit, tidy, arguments.cache), units))
    print(f"clang-tidy: {results.count(True)} of {len(units)} files and batches pass")
    return 0 if units and all(results) else 1


if __name__ == "__main__":
    sys.exit(main())
