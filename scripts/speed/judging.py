#!/usr/bin/env python3
"""Gives the CPU time and memory of compare, check and tune on made-up CSV files of three sizes.

Targets: under 50 ms for the small input; time and memory grow no faster than the input.
"""

import os
import random
import subprocess
import tempfile
from collections.abc import Iterator
from pathlib import Path

COMMSPERF = Path(os.environ.get("COMMSPERF_BUILD", "build")).resolve() / "bin/commsperf"
SIZES = [1024 << power for power in range(25)]
LAUNCHES = 5
HEADER = (
    "run,job,benchmark,backend,nodes,ranks,hosts,env.NCCL_ALGO,env.NCCL_PROTO,"
    "size_bytes,time_us,busbw_gb_s,wrong,status\n"
)


def run_rows(name: str, nodes: int, hosts: str, setting: str, speed: float) -> Iterator[str]:
    for launch in range(LAUNCHES):
        for size in SIZES:
            time_us = (20 + size / 275e3) / speed * random.gauss(1, 0.01)
            yield (
                f"{name}-{launch},{name[0]},allreduce,nccl,{nodes},{8 * nodes},{hosts},{setting},"
                f"{size},{time_us:.2f},{1.75e-3 * size / time_us:.2f},0,ok\n"
            )


def write_inputs(folder: Path, tests: int) -> None:
    """BASE and NEW hold a test on each node; the sweep holds two settings at each scale."""
    for side in ("base", "new"):
        with (folder / f"{side}.csv").open("w") as out:
            out.write(HEADER)
            for test in range(tests):
                out.writelines(run_rows(f"{side}{test}", 1, f"n{test}", ",", 1))
    with (folder / "sweep.csv").open("w") as out:
        out.write(HEADER)
        for nodes in range(1, tests // 2 + 1):
            out.writelines(run_rows(f"plain{nodes}", nodes, "", ",", 1))
            out.writelines(run_rows(f"tuned{nodes}", nodes, "", "Tree,LL", 1.2))
    (folder / "systems.yaml").write_text("s: {hardware: {gpus_per_node: 8, nvlink_gb_s: 450}}\n")


def measure(folder: Path, command: str) -> str:
    with subprocess.Popen([COMMSPERF, *command.split()], cwd=folder, stdout=subprocess.DEVNULL) as p:
        _, status, usage = os.wait4(p.pid, 0)
    if status != 0:
        raise SystemExit(f"commsperf {command} failed")
    return f"{usage.ru_utime + usage.ru_stime:.3f} s, {usage.ru_maxrss / 1024:.0f} MiB"


def main() -> None:
    random.seed(1)
    commands = [
        "compare base.csv new.csv",
        "check new.csv --system s --systems systems.yaml",
        "tune sweep.csv -o rules",
    ]
    print("| Rows in each file | compare | check | tune |\n|--:|--:|--:|--:|")
    for tests in (2, 800, 8000):
        with tempfile.TemporaryDirectory() as scratch:
            write_inputs(Path(scratch), tests)
            cells = [measure(Path(scratch), command) for command in commands]
        print(f"| {tests * LAUNCHES * len(SIZES):,} | {' | '.join(cells)} |", flush=True)


if __name__ == "__main__":
    main()
