#!/usr/bin/env python3
"""Rewrites host-agent/agent/common-code.txt from the functions that a short profile runs.

Run it after `make dist`, on x86-64, with `java` on the path. A stale list costs memory and nothing else.
"""

import re
import struct
import subprocess
import tempfile
from collections import Counter, defaultdict
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]
LIBRARY = ROOT / "target/release/libsandweft.so"
OPTIONS = "reporter=file,outputDir=records,durationProfiling=workload.*.main"
PROGRAMS = [["workload.Hello"], ["workload.Distinct", "1", "1", "300"]]
NAME = re.compile(r"_ZN.*17h[0-9a-f]{16}E|(_R|Java_|Agent_)\w+")
# It changes with a crate's dependencies, so it is kept only to tell many instances apart.
HASH = re.compile(r"(?<=17h)[0-9a-f]{16}E$")
FEW_INSTANCES = 4
HEADER = (
    "# The functions that every profile runs. Written by tests/tools/order-code.py.\n"
)


def run(*command: str | Path, folder: Path = ROOT) -> str:
    return subprocess.check_output(command, cwd=folder, text=True)


def functions() -> dict[int, set[str]]:
    """The names at each address."""
    names = defaultdict(set)
    for line in run("nm", "--defined-only", LIBRARY).splitlines():
        address, kind, symbol = line.split()
        if kind in "tT" and (name := NAME.match(symbol)):
            names[int(address, 16)].add(name[0])
    return names


def functions_that_run(names: dict[int, set[str]], folder: Path) -> set[str]:
    (folder / "planted").write_bytes(struct.pack(f"{len(names)}Q", *names))
    tracer = folder / "tracer.so"
    source = "tests/input/first_calls.c"
    run("cc", "-shared", "-fPIC", "-Wall", "-Wextra", "-Werror", "-o", tracer, source)
    agents = [f"-agentpath:{tracer}={LIBRARY}", f"-agentpath:{LIBRARY}={OPTIONS}"]
    classes = run("tests/tools/compile-java", "workload").strip()
    # Threads race, so not every run takes the same paths.
    for program in PROGRAMS * 10:
        run("java", *agents, "-cp", classes, *program, folder=folder)
    hits = struct.iter_unpack("Q", (folder / "hit").read_bytes())
    return {name for (address,) in hits for name in names[address]}


def main() -> None:
    names = functions()
    with tempfile.TemporaryDirectory() as folder:
        wanted = functions_that_run(names, Path(folder))
    instances = Counter(HASH.sub("", name) for name in set().union(*names.values()))
    lines = set()
    for name in wanted:
        stem = HASH.sub("", name)
        lines.add(f"{name if instances[stem] > FEW_INSTANCES else stem}\n")
    (ROOT / "host-agent/agent/common-code.txt").write_text(
        HEADER + "".join(sorted(lines))
    )


if __name__ == "__main__":
    main()
