#!/usr/bin/env python3
"""Measures how often `commsperf compare` raises a false alarm, and how often it finds a slowdown.

`collect` adds rounds of three real launches to a folder: two of the system as it is, and one in
which a preloaded library makes allreduce 10% slower over a range of sizes. `judge` cuts the rounds
into comparisons that share no launch. Targets: at most 1 false alarm in 20, and 19 in 20 found.

Needs `make tests/analysis/slow_mpi.so` in $COMMSPERF_BUILD (default: build), and an idle machine.
"""

import argparse
import json
import os
import random
import statistics
import subprocess
import tempfile
import time
from itertools import pairwise
from pathlib import Path
from typing import Any

BUILD = Path(os.environ.get("COMMSPERF_BUILD", "build")).resolve()
SIDES = ("base", "again", "slowed")
SLOWED_BYTES = range(16 << 10, (256 << 10) + 1)
BENCHMARK = ["-b", "8", "-e", "1M", "-f", "2", "--placement", "out-of-place"]


def launch(log: Path, percent: int) -> None:
    # Every side loads the library, so that its reading of the clock is no part of the change.
    plan = f"SLOW_MPI={percent} {SLOWED_BYTES[0]} {SLOWED_BYTES[-1]}"
    preload = f"LD_PRELOAD={BUILD}/tests/analysis/slow_mpi.so"
    program = [str(BUILD / "bin/commsperf-allreduce"), *BENCHMARK]
    with log.open("w") as out:
        subprocess.run(["mpirun", "-n", "2", "env", plan, preload, *program], stdout=out, check=True)


def rounds_in(pool: Path) -> list[Path]:
    return sorted(pool.glob("round-*"))


def collect(pool: Path, seconds: float) -> None:
    # Open MPI chooses this on one node anyway, but spends half of a launch looking for fabrics.
    os.environ.setdefault("OMPI_MCA_pml", "ob1")
    pool.mkdir(parents=True, exist_ok=True)
    end = time.monotonic() + seconds
    while time.monotonic() < end:
        draft = Path(tempfile.mkdtemp(dir=pool))
        for side in random.sample(SIDES, len(SIDES)):
            launch(draft / side, 10 if side == "slowed" else 0)
        draft.rename(pool / f"round-{len(rounds_in(pool)):05}")
    print(f"{len(rounds_in(pool))} rounds")


def compare(base: list[Path], new: list[Path]) -> dict[str, Any]:
    with tempfile.TemporaryDirectory() as scratch:
        for name, logs in (("base", base), ("new", new)):
            Path(scratch, name).mkdir()
            for log in logs:
                Path(scratch, name, log.parent.name).write_bytes(log.read_bytes())
        command = [str(BUILD / "bin/commsperf"), "compare", "--json", "base", "new"]
        done = subprocess.run(command, cwd=scratch, stdout=subprocess.PIPE, check=False)
    answer: dict[str, Any] = json.loads(done.stdout)
    return answer


def sizes_of(answer: dict[str, Any], slowed: bool) -> list[dict[str, Any]]:
    sizes = answer["tests"][0]["sizes"]
    return [size for size in sizes if not slowed or size["size_bytes"] in SLOWED_BYTES]


def over_threshold(sizes: list[dict[str, Any]]) -> bool:
    return any(size["new_us"] > 1.05 * size["base_us"] for size in sizes)


def judge(pool: Path, launches: int, in_turns: bool) -> None:
    rounds = rounds_in(pool)
    groups = [rounds[i : i + launches] for i in range(0, len(rounds) - launches + 1, launches)]
    pairs = list(zip(groups, groups) if in_turns else pairwise(groups))
    if not pairs:
        return
    alarms = miscalled = found = stopped = plain_alarms = plain_found = 0
    planted = []
    for before, after in pairs:
        base = [path / "base" for path in before]
        same = compare(base, [path / "again" for path in after])
        slowed = compare(base, [path / "slowed" for path in after])
        alarms += not same["passed"]
        miscalled += same["verdict"] == "slower"
        stopped += not slowed["passed"]
        found += any(size["verdict"] == "slower" for size in sizes_of(slowed, True))
        plain_alarms += over_threshold(sizes_of(same, False))
        plain_found += over_threshold(sizes_of(slowed, True))
        planted += [size["change_percent"] for size in sizes_of(slowed, True)]
    print(
        f"| {launches} | {'in turns' if in_turns else 'one side after the other'} | {len(pairs)} "
        f"| {alarms} | {miscalled} | {stopped} | {found} | {plain_alarms} | {plain_found} "
        f"| {statistics.median(planted):+.1f}% |"
    )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("action", choices=["collect", "judge"])
    parser.add_argument("pool", type=Path, help="the folder of launches; collect adds to it")
    parser.add_argument("--seconds", type=float, default=600, help="how long to collect")
    parser.add_argument("--launches", type=int, nargs="+", default=[1, 5, 10, 15], help="a side")
    arguments = parser.parse_args()
    if arguments.action == "collect":
        collect(arguments.pool, arguments.seconds)
        return
    print(
        "| Launches a side | Order | Comparisons | False alarms | Of those, called slower "
        "| Planted: exit 1 | Planted: called slower "
        "| 5% threshold: false alarms | 5% threshold: found | Planted, as measured |"
    )
    print("|--:|---|" + "--:|" * 8)
    for launches in arguments.launches:
        for in_turns in (True, False):
            judge(arguments.pool, launches, in_turns)


if __name__ == "__main__":
    main()
