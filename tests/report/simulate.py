#!/usr/bin/env python3
"""Prints made-up results as CSV, for the tests and the speed comparison.

Usage: simulate.py cluster | curves COUNT | pairs NODES | soak ROWS | history | hosts COUNT |
                   sweep ROWS

An operation takes a fixed time plus its bytes over a rate, so every figure has a known value.
"""

import csv
import itertools
import random
import sys
from collections.abc import Callable, Iterator

Row = dict[str, object]
SIZES = [8 << power for power in range(32)]
COLUMNS = [
    "run", "job", "name", "tool", "system", "started", "hosts", "benchmark", "backend", "nodes",
    "ranks", "dtype", "op", "placement", "group", "host", "peer", "method", "elapsed_s",
    "size_bytes", "time_us", "algbw_gb_s", "busbw_gb_s", "wrong", "status", "detail",
    "env.NCCL_ALGO", "env.NCCL_PROTO", "env.NCCL_NCHANNELS_PER_NET_PEER", "param.local_register",
    "info.gpu", "info.nccl_version", "info.command",
]
run_numbers = itertools.count(1)
noise = random.Random(7)


def new_run(benchmark: str, nodes: int, **more: object) -> Row:
    return {
        "run": f"r{next(run_numbers)}", "tool": "commsperf", "system": "birch", "status": "ok",
        "benchmark": benchmark, "backend": "nccl", "nodes": nodes, "ranks": 8 * nodes,
        "hosts": f"gpu[01-{nodes:02}]" if nodes > 1 else "gpu01", "dtype": "float", "wrong": 0,
        "info.gpu": "NVIDIA H100", "info.nccl_version": "2.28.3",
        "info.command": f"commsperf-{benchmark} -b 8 -e 16G -f 2", **more,
    }


def measure(run: Row, size: int, latency_us: float, busbw_gb_s: float, **more: object) -> Row:
    ranks = int(str(run["ranks"]))
    factor = (2 if run["benchmark"] == "allreduce" else 1) * (ranks - 1) / ranks
    time_us = max(latency_us, (latency_us**1.5 + (size * factor / busbw_gb_s / 1e3) ** 1.5) ** (2 / 3))
    algbw_gb_s = size / time_us / 1e3
    return {**run, "size_bytes": size, "time_us": f"{time_us:.5g}",
            "algbw_gb_s": f"{algbw_gb_s:.5g}", "busbw_gb_s": f"{algbw_gb_s * factor:.5g}", **more}


def sweep(run: Row, latency_us: float, busbw_gb_s: float, spread: float = 0) -> Iterator[Row]:
    for size in SIZES:
        for placement, share in (("out-of-place", 1.0), ("in-place", 0.95)):
            share *= 1 + noise.uniform(-spread, spread)
            yield measure(run, size, latency_us / share, busbw_gb_s * share, placement=placement)


def cluster() -> Iterator[Row]:
    """Untuned, 400 GB/s on one node and 10% less at each doubling; Ring/LL128 is faster."""
    tunings = {("", ""): 1.0, ("Ring", "Simple"): 0.9, ("Ring", "LL128"): 1.1, ("Tree", "Simple"): 0.6}
    for doublings, register in itertools.product(range(3), (0, 1)):
        nodes, rate = 1 << doublings, 400 * 0.9**doublings * (1 - 0.15 * register)
        for (algorithm, protocol), share in tunings.items():
            settings = {"env.NCCL_ALGO": algorithm, "env.NCCL_PROTO": protocol,
                        "param.local_register": register}
            for repetition in (0.97, 1, 1.02):
                yield from sweep(new_run("allreduce", nodes, op="sum", **settings),
                                 10 * nodes / share, rate * share * repetition)
    for nodes, channels in itertools.product((2, 4), (1, 2)):
        run = new_run("alltoall", nodes, **{"env.NCCL_NCHANNELS_PER_NET_PEER": channels})
        yield from sweep(run, 20 * nodes, 30 * channels)
    yield from sweep(new_run("broadcast", 2), 12, 300)


def curves(count: int) -> Iterator[Row]:
    for number in range(count):
        run = new_run("allreduce", 1, **{"env.NCCL_ALGO": f"variant{number}"})
        yield from (measure(run, size, 10 + number, 100 + 10 * number) for size in SIZES)


def pairs(nodes: int) -> Iterator[Row]:
    """gpu3 sends and receives at half the rate."""
    run = new_run("pairs", nodes, backend="mpi", ranks=nodes, hosts=f"gpu[1-{nodes}]", dtype="")
    for sender, receiver in itertools.permutations(range(1, nodes + 1), 2):
        rate = (24 if 3 in (sender, receiver) else 48) * noise.uniform(0.99, 1.01)
        pair = {**run, "host": f"gpu{sender}", "peer": f"gpu{receiver}", "group": 0}
        yield {**pair, "method": "bandwidth", "size_bytes": 1 << 24,
               "time_us": f"{(1 << 24) / rate / 1e3:.5g}", "algbw_gb_s": f"{rate:.4g}"}
        yield {**pair, "method": "latency", "size_bytes": 8, "time_us": f"{noise.uniform(2, 2.05):.4g}"}


def soak(rows: int) -> Iterator[Row]:
    """One figure, half way, falls to 100 GB/s."""
    run = new_run("allreduce", 1)
    for second in range(rows):
        rate = 100 if second == rows // 2 else noise.uniform(390, 400)
        yield measure(run, 1 << 30, 10, rate, elapsed_s=second)


def history() -> Iterator[Row]:
    """A job a day; a new library on the sixth costs a fifth of the bandwidth."""
    for day in range(1, 11):
        facts = {"info.nccl_version": "2.27.7" if day < 6 else "2.28.3"}
        run = new_run("allreduce", 1, job=f"j{day}", started=f"2027-01-{day:02}T02:00:00Z", **facts)
        yield from sweep(run, 10, 400 if day < 6 else 320, spread=0.01)


def hosts(count: int) -> Iterator[Row]:
    """Each host on its own; n7 has half the bandwidth."""
    for number in range(count):
        yield from sweep(new_run("allreduce", 1, hosts=f"n{number}"), 10,
                         200 if number == 7 else 400, spread=0.01)


def many_sweeps(rows: int) -> Iterator[Row]:
    """2000 rows at each scale: 25 settings, twice, at 40 sizes."""
    sizes = [round(1024 * 2 ** (0.6 * step)) for step in range(40)]
    for nodes, setting, _ in itertools.product(range(1, 1 + rows // 2000), range(25), range(2)):
        run = new_run("allreduce", nodes, **{"env.NCCL_ALGO": f"variant{setting}"})
        for size in sizes:
            share = noise.uniform(0.97, 1.03)
            yield measure(run, size, (10 + setting) / share, (150 + 10 * setting) * share)


def main() -> None:
    kinds: dict[str, Callable[..., Iterator[Row]]] = {
        "cluster": cluster, "curves": curves, "pairs": pairs, "soak": soak, "history": history,
        "hosts": hosts, "sweep": many_sweeps,
    }
    writer = csv.DictWriter(sys.stdout, COLUMNS, lineterminator="\n")
    writer.writeheader()
    writer.writerows(kinds[sys.argv[1]](*map(int, sys.argv[2:])))


if __name__ == "__main__":
    main()
