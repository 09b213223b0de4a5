#!/usr/bin/env python3
"""Gives the time and memory of compare, check, diagnose, tune and report on made-up results.

Each kind of input comes small, large and ten times larger, and is made once, in FOLDER.
Targets: under 50 ms for the small input; time and memory grow no faster than the input.
"""

import argparse
import os
import random
import re
import subprocess
import time
from collections.abc import Callable, Iterator
from pathlib import Path

COMMSPERF = Path(os.environ.get("COMMSPERF_BUILD", "build")).resolve() / "bin/commsperf"
SIZES = [1024 << power for power in range(25)]
LAUNCHES = 5
RAILS = 8
SWEEP_HEADER = (
    "run,job,benchmark,backend,nodes,ranks,hosts,env.NCCL_ALGO,env.NCCL_PROTO,"
    "size_bytes,time_us,busbw_gb_s,wrong,status\n"
)
SYSTEMS = """
s:
  hardware: {gpus_per_node: 8, nvlink_gb_s: 450}
p:
  limits: [{benchmark: pairs, method: latency, max_time_us: 9}]
"""

# BASE and NEW stand for two files of the kind.
COMMANDS = [
    ("nodes", "compare BASE NEW"),
    ("nodes", "compare BASE NEW --json"),
    ("nodes", "compare BASE NEW -o out.xml -o out.md -o out.html"),
    ("pairs", "compare BASE NEW"),
    ("nodes", "check NEW --system s"),
    ("nodes", "check NEW --system s --json -o out.pdf"),
    ("pairs", "check NEW --system p"),
    ("nodes", "diagnose NEW"),
    ("pairs", "diagnose NEW"),
    ("pairs", "diagnose NEW --json -o out.html"),
    ("scales", "tune NEW -o rules"),
    ("nodes", "report NEW -o out.html"),
    ("scales", "report NEW -o out.html"),
    ("pairs", "report NEW -o out.pdf"),
    ("nodes", "report NEW -o out.pdf"),
    ("nodes", "report NEW -o out.svg"),
    ("nodes", "report NEW -o out.png"),
]


def launches_of(name: str, nodes: int, hosts: str, setting: str, speed: float) -> Iterator[str]:
    for launch in range(LAUNCHES):
        for size in SIZES:
            time_us = (20 + size / 275e3) / speed * random.gauss(1, 0.005)
            yield (
                f"{name}-{launch},{name[0]},allreduce,nccl,{nodes},{8 * nodes},{hosts},{setting},"
                f"{size},{time_us:.2f},{1.75e-3 * size / time_us:.2f},0,ok\n"
            )


def each_node(side: str, rows: int) -> Iterator[str]:
    yield SWEEP_HEADER
    for node in range(rows // (LAUNCHES * len(SIZES))):
        yield from launches_of(f"{side}{node}", 1, f"n{node}", ",", 1)


def two_settings_at_each_scale(_side: str, rows: int) -> Iterator[str]:
    yield SWEEP_HEADER
    for nodes in range(1, rows // (2 * LAUNCHES * len(SIZES)) + 1):
        yield from launches_of(f"plain{nodes}", nodes, "", ",", 1)
        yield from launches_of(f"tuned{nodes}", nodes, "", "Tree,LL", 1.2)


def screening(side: str, rows: int) -> Iterator[str]:
    """Each node sends to four partners on every rail."""
    nodes = rows // (4 * RAILS * 2)
    yield "run,benchmark,nodes,hosts,status,group,host,peer,method,size_bytes,time_us\n"
    for node in range(nodes):
        for step in (1, -1, nodes // 3, -(nodes // 3)):
            for rail in range(RAILS):
                pair = f"{side},pairs,{nodes},n[0-{nodes - 1}],ok,{rail},n{node},n{(node + step) % nodes}"
                yield f"{pair},bandwidth,16777216,{random.gauss(350, 2):.2f}\n"
                yield f"{pair},latency,8,{random.gauss(2, 0.01):.3f}\n"


KINDS: dict[str, Callable[[str, int], Iterator[str]]] = {
    "nodes": each_node,
    "scales": two_settings_at_each_scale,
    "pairs": screening,
}


def prepare(kind: str, word: str, rows: int) -> str:
    if word not in ("BASE", "NEW"):
        return word
    path = Path(f"{kind}-{rows}-{word.lower()}.csv")
    if not path.exists():
        random.seed(path.name)
        with path.with_suffix(".part").open("w") as out:
            out.writelines(KINDS[kind](word.lower(), rows))
        path.with_suffix(".part").rename(path)
    return path.name


def measure(words: list[str], rounds: int) -> str:
    """The quickest round. GNU time gives the memory, since a child of Python starts with Python's."""
    seconds = []
    for _ in range(rounds):
        start = time.perf_counter()
        command = ["/usr/bin/time", "-f%M", "-o", "memory", str(COMMSPERF), *words]
        done = subprocess.run(command, stdout=subprocess.DEVNULL, stderr=subprocess.PIPE, check=False)
        seconds.append(time.perf_counter() - start)
        if done.returncode != 0:
            raise SystemExit(f"commsperf {' '.join(words)} exited {done.returncode}: {done.stderr.decode()}")
    return f"{min(seconds):.3f} s, {int(Path('memory').read_text()) / 1024:.0f} MiB"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", metavar="FOLDER", type=Path)
    parser.add_argument("--rows", type=int, nargs="+", default=[500, 20_000, 200_000], help="in a file")
    parser.add_argument("--only", default="", metavar="REGEX", help="such as 'pairs: compare'")
    parser.add_argument("--prepare", action="store_true", help="only make the inputs")
    options = parser.parse_args()
    options.folder.mkdir(parents=True, exist_ok=True)
    os.chdir(options.folder)
    Path("systems.yaml").write_text(SYSTEMS)
    os.environ["COMMSPERF_SYSTEMS"] = "systems.yaml"

    print(f"| Command | Input | {' | '.join(f'{rows:,} rows' for rows in options.rows)} |")
    print("|---|---|" + "--:|" * len(options.rows))
    for kind, command in COMMANDS:
        if not re.search(options.only, f"{kind}: {command}"):
            continue
        lines = {rows: [prepare(kind, word, rows) for word in command.split()] for rows in options.rows}
        if not options.prepare:
            cells = [measure(words, 5 if rows < 10_000 else 1) for rows, words in lines.items()]
            print(f"| `{command}` | {kind} | {' | '.join(cells)} |", flush=True)


if __name__ == "__main__":
    main()
