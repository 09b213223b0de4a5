#!/usr/bin/env python3
"""Times each command that reads a recording: scripts/speed/recordings.py [--build DIR] [KIND...]

It writes a small, a large and a ten times larger recording of each kind:

long       2 ranks, many collectives        wide       many ranks, 100 collectives each
sizes      each collective of a new size    hung       mostly heartbeats of a stuck job
comma      CoMMA's files                    inspector  NCCL Inspector's logs
samples    stack samples on one host        kernels    GPU kernels
hosts      the counters of many hosts

Targets: 50 ms for the small one; from the large one to the next, at most 15 times the time and
10 times the memory. With --keep DIR, recordings stay there and are used again.
Exits 1 if a target is missed.
"""

import argparse
import json
import random
import struct
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Iterable, Iterator
from pathlib import Path

WALL_NS = 1_800_000_000 * 10**9
STEP_NS = 10**6
TRACE_COMMANDS = ["diagnose", "convert -o x.csv", "replay", "report -o x.html", "report -o x.json"]
PROFILE_COMMANDS = ["stat -i", "report -o x.html", "report -o x.json", "report -o x.csv"]
# The types of core/profile_format.h.
FACT, START, END, SERIES, VALUES, SAMPLE, KERNEL_SYMBOL, GPU_NAME, GPU_WORK = (
    1, 3, 4, 5, 6, 7, 10, 12, 14,
)  # fmt: skip

Line = dict[str, object]
chance = random.Random(1)


def write_lines(path: Path, lines: Iterable[Line]) -> None:
    with path.open("w") as out:
        out.writelines(json.dumps(line, separators=(",", ":")) + "\n" for line in lines)


def anchor(kind: str, host: int) -> Line:
    return {"type": kind, "format": 1, "host": f"n{host}", "time_ns": 0, "wall_ns": WALL_NS}


def trace(rank: int, ranks: int, calls: int, sizes: int, beats: int) -> Iterator[Line]:
    member: Line = {"comm": "a", "rank": rank}
    yield anchor("process", rank // 8) | {"backend": "nccl", "pid": rank + 1, "started_ns": 0}
    yield {"type": "communicator", **member, "ranks": ranks, "entered": calls + (beats > 0)}
    for seq in range(calls):
        late_ns = chance.randrange(STEP_NS // 10)
        call = {"name": "allreduce", "size_bytes": 4 + 4 * (seq % sizes), "timing": "gpu"}
        times = {"start_ns": seq * STEP_NS + late_ns, "duration_ns": STEP_NS // 2 - late_ns}
        yield {"type": "collective", **member, **call, "seq": seq, **times}
    for waited_ns in range(0, beats * 250_000_000, 250_000_000):
        stuck = {"seq": calls, "start_ns": calls * STEP_NS, "position": calls, "state": "running"}
        yield {"type": "open", **member, "name": "allreduce", **stuck, "waited_ns": waited_ns}
        yield {"type": "heartbeat", "time_ns": calls * STEP_NS + waited_ns}
    if not beats:
        yield {"type": "end", "time_ns": calls * STEP_NS}


def write_traces(folder: Path, ranks: int, calls: int, sizes: int = 20, beats: int = 0) -> None:
    for rank in range(ranks):
        write_lines(folder / f"{rank}.jsonl", trace(rank, ranks, calls, sizes, beats))


def comma_line(rank: int, seq: int) -> Line:
    call = {"cat": "COLL", "name": "AllReduce", "comm_hash": "a", "rank": rank, "seq_num": seq}
    times = {"ts": WALL_NS // 1000 + 1000 * seq, "dur": 500, "child_dur": 400 + seq % 7}
    return {**call, **times, "algo": "ring", "proto": "simple", "args": {"size": 4 << seq % 20}}


def inspector_line(rank: int, seq: int) -> Line:
    now_us = WALL_NS // 1000 + 1000 * seq
    return {
        "header": {"id": "a", "rank": rank, "n_ranks": 2, "nnodes": 2},
        "metadata": {"dump_timestamp_us": now_us, "hostname": f"n{rank}", "pid": 1},
        "coll_perf": {
            "coll": "AllReduce",
            "coll_sn": seq,
            "coll_msg_size_bytes": 4 << seq % 20,
            "coll_exec_time_us": 400 + seq % 7,
            "event_trace_ts": {"kernel_events": [{"kernel_start_ts": now_us}]},
        },
    }


def write_foreign(folder: Path, count: int, line: Callable[[int, int], Line]) -> None:
    for rank in range(2):
        write_lines(folder / f"{rank}.json", (line(rank, seq) for seq in range(count // 2)))


def record(kind: int, time_ns: int, body: bytes) -> bytes:
    body += bytes(8 - len(body) % 8)
    return struct.pack("<IIq", kind, 16 + len(body), time_ns) + body


def write_profile(folder: Path, host: int, steps: int, records: Iterable[bytes]) -> None:
    write_lines(folder / f"n{host}.clock.jsonl", [anchor("clock", host)])
    with (folder / f"n{host}.1.0.cpu.profile").open("wb") as out:
        out.write(b"cpprof1\n" + record(FACT, 0, b"host=n%d" % host))
        out.write(record(START, 0, struct.pack("<iii??2x", 1, host, 1000, False, True) + b"job"))
        out.writelines(records)
        out.write(record(END, steps * STEP_NS, bytes(8)))


def names(kind: int) -> Iterator[bytes]:
    return (record(kind, 0, struct.pack("<I4x", i) + b"function_%d" % i) for i in range(1, 501))


def samples(count: int) -> Iterator[bytes]:
    stacks = [struct.pack("<12Q", *chance.choices(range(1, 501), k=12)) for _ in range(2000)]
    yield from names(KERNEL_SYMBOL)
    for i in range(count):
        body = struct.pack("<iiHHHH", 1, 1, 0, i % 2, 12, 12) + chance.choice(stacks)
        yield record(SAMPLE, i * STEP_NS, body)


def kernels(count: int) -> Iterator[bytes]:
    yield from names(GPU_NAME)
    for i in range(count):
        end_ns = i * STEP_NS + chance.randrange(STEP_NS)
        yield record(GPU_WORK, i * STEP_NS, struct.pack("<qqIII4x", end_ns, -1, 1 + i % 500, 0, 7))


def counters() -> Iterator[bytes]:
    """Ten readings of ten cores."""
    cores = range(1, 11)
    yield from (record(SERIES, 0, struct.pack("<II", core, 0) + b"%d" % core) for core in cores)
    for i in range(10):
        changes = b"".join(struct.pack("<Iq", core, chance.randrange(STEP_NS)) for core in cores)
        yield record(VALUES, (i + 1) * STEP_NS, struct.pack("<qI4x", i * STEP_NS, 10) + changes)


def write_hosts(folder: Path, count: int) -> None:
    for host in range(count // 100):
        write_profile(folder, host, 10, counters())


# The records of the large recording, what writes that many, and what reads them.
KINDS: dict[str, tuple[int, Callable[[Path, int], None], list[str]]] = {
    "long": (100_000, lambda at, n: write_traces(at, 2, n // 2), TRACE_COMMANDS),
    "wide": (100_000, lambda at, n: write_traces(at, n // 100, 100), TRACE_COMMANDS),
    "sizes": (20_000, lambda at, n: write_traces(at, 2, n // 2, sizes=n), TRACE_COMMANDS),
    "hung": (20_000, lambda at, n: write_traces(at, 2, 10, beats=n // 4), TRACE_COMMANDS),
    "comma": (20_000, lambda at, n: write_foreign(at, n, comma_line), TRACE_COMMANDS),
    "inspector": (20_000, lambda at, n: write_foreign(at, n, inspector_line), TRACE_COMMANDS),
    "samples": (50_000, lambda at, n: write_profile(at, 0, n, samples(n)), PROFILE_COMMANDS),
    "kernels": (100_000, lambda at, n: write_profile(at, 0, n, kernels(n)), PROFILE_COMMANDS),
    "hosts": (20_000, write_hosts, PROFILE_COMMANDS),
}


def measure(command: list[str], scratch: Path) -> tuple[float, float]:
    """Milliseconds, the least of three runs if they are short, and peak MiB."""
    times: list[float] = []
    while len(times) < 3 and sum(times) < 300:
        start = time.perf_counter()
        timed = ["time", "-q", "-f", "%M", "-o", "peak", *command]
        done = subprocess.run(timed, cwd=scratch, capture_output=True, check=False)
        times.append(1000 * (time.perf_counter() - start))
        if done.returncode > 1:
            sys.exit(f"{' '.join(command)}: {done.stderr.decode()}")
    return min(times), int((scratch / "peak").read_text()) / 1024


def sweep(program: Path, kind: str, store: Path, scratch: Path) -> bool:
    large, write, commands = KINDS[kind]
    folders = {count: store / f"{kind}-{count}" for count in (200, large, 10 * large)}
    for count, folder in folders.items():
        if not folder.exists():
            folder.mkdir(parents=True)
            write(folder, count)
    print(f"{kind}: {', '.join(f'{count:,}' for count in folders)} records")
    all_met = True
    for command in commands:
        words = [str(program), *command.split()]
        figures = [measure([*words, str(folder)], scratch) for folder in folders.values()]
        (small_ms, _), (large_ms, large_mib), (huge_ms, huge_mib) = figures
        is_met = small_ms <= 50 and huge_ms <= 15 * large_ms and huge_mib <= 10 * large_mib
        cells = "".join(f"{ms:8.0f} ms {mib:4.0f} MiB" for ms, mib in figures)
        print(f"  {command:18}{cells}{'' if is_met else '  MISSED'}", flush=True)
        all_met &= is_met
    return all_met


def main() -> int:
    parser = argparse.ArgumentParser(usage=__doc__)
    parser.add_argument("--build", type=Path, default=Path(__file__).parents[2] / "build")
    parser.add_argument("--keep", type=Path)
    parser.add_argument("kinds", nargs="*", default=list(KINDS))
    options = parser.parse_args()
    if not set(options.kinds) <= set(KINDS):
        parser.error(f"the kinds are {', '.join(KINDS)}")
    program = options.build.resolve() / "bin/commsperf"
    with tempfile.TemporaryDirectory() as scratch:
        store = (options.keep or Path(scratch)).resolve()
        met = [sweep(program, kind, store, Path(scratch)) for kind in options.kinds]
    return 0 if all(met) else 1


if __name__ == "__main__":
    sys.exit(main())
