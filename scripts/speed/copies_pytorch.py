#!/usr/bin/env python3
"""Times commsperf-memcpy and commsperf-multicopy beside PyTorch, and prints a Markdown table.

The benchmarks come from PATH. The targets are set for an H100, so only there does a miss give exit
status 1. `--device cpu` runs the same steps on the host.
"""

from __future__ import annotations

import argparse
import json
import math
import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from typing import Any

import torch

Row = dict[str, Any]
Work = Callable[[], object]

GIB = 1 << 30
WORLD_SIZE = 8
REPEATS = 5
LEVEL = 0.99  # two runs of one copy differ by this much
GATE_CYCLES = 100_000_000  # about 50 ms, in which the host queues a batch
MANY_SMALL = "small-150"
FSDP_COPIES = (("copy-out", "bf16"), ("copy-in", "bf16"), ("copy-in", "fp32"))


@dataclass
class Times:
    device_us: float
    cpu_us: float
    wall_us: float


@dataclass
class Target:
    title: str
    least: float
    value: float
    detail: str

    @property
    def met(self) -> bool:
        return self.value >= self.least


@dataclass
class Ours:
    """What commsperf measured. It runs first, as a GPU in exclusive mode takes one process."""

    sweeps: list[tuple[float, list[Row]]]  # each one's seconds, from start to exit, and its rows
    large: list[Row]
    fused: dict[tuple[str, str, str], tuple[Times, float]]  # with its share of the plain copy


def commsperf(device: str, program: str, *flags: str) -> list[Row]:
    backend = "cuda" if device == "cuda" else "host"
    with tempfile.NamedTemporaryFile("r") as record:
        subprocess.run(
            [f"commsperf-{program}", "--backend", backend, "--record", record.name, *flags],
            check=True,
            stdout=subprocess.DEVNULL,
        )
        lines = [json.loads(line) for line in record]
    return [line for line in lines if line["record"] == "row" and "time_us" in line]


def measure_ours(options: argparse.Namespace) -> Ours:
    device = options.device
    ours = Ours([], [], {})
    common = ["-e", options.largest, "--residence", "memory", "--threads", "1"]
    method = "cudaMemcpyAsync" if device == "cuda" else "libc"
    for _ in range(REPEATS):
        start = time.perf_counter()
        rows = commsperf(device, "memcpy", "--method", method, *common)
        ours.sweeps.append((time.perf_counter() - start, rows))
    smallest_large = min(GIB, rows[-1]["size_bytes"])
    ours.large = commsperf(device, "memcpy", "-b", str(smallest_large), *common)

    for shapes in options.shapes:
        for direction, dtype in FSDP_COPIES:
            flags = ["--shapes", shapes, "--direction", direction, "--cast-to", dtype]
            flags += ["--world-size", str(WORLD_SIZE)]
            rows = commsperf(device, "multicopy", *flags, "--method", "fused,plain")
            if not rows:
                print(f"{shapes} {direction} to {dtype} does not fit, and is left out.\n")
                continue
            fused, plain = rows
            (wall,) = commsperf(device, "multicopy", *flags, "--method", "fused", "--host-clock")
            ours.fused[shapes, direction, dtype] = (
                Times(fused["time_us"], fused["cpu_time_us"], wall["time_us"]),
                fused["busbw_gb_s"] / plain["busbw_gb_s"],
            )
    return ours


def wait(device: str) -> None:
    if device == "cuda":
        torch.cuda.synchronize()


def time_on_device(device: str, work: Work, calls: int) -> tuple[float, float]:
    """The microseconds that one call takes the device and the host, with the device kept fed."""
    if device == "cuda":
        first, last = (torch.cuda.Event(enable_timing=True) for _ in range(2))
        torch.cuda._sleep(GATE_CYCLES)
        first.record()
    start = time.perf_counter()
    for _ in range(calls):
        work()
    cpu_us = (time.perf_counter() - start) * 1e6 / calls
    if device != "cuda":
        return cpu_us, cpu_us
    last.record()
    wait(device)
    return float(first.elapsed_time(last)) * 1e3 / calls, cpu_us


def time_batches(device: str, work: Work) -> Times:
    """Medians over batches of back-to-back calls, as commsperf takes them."""
    calls = 10 if device == "cuda" else 1
    samples = []
    for _ in range(REPEATS + 1):
        wait(device)
        start = time.perf_counter()
        for _ in range(calls):
            work()
        wait(device)
        wall_us = (time.perf_counter() - start) * 1e6 / calls
        samples.append((*time_on_device(device, work, calls), wall_us))
    return Times(*(statistics.median(column) for column in zip(*samples[1:])))


def copy_of(device: str, size: int) -> Work:
    source = torch.randn(max(size // 4, 1), device=device)
    destination = torch.empty_like(source)
    return lambda: destination.copy_(source)


def usual_loop(device: str, size: int, iterations: int) -> float:
    """The mean microseconds of a copy that is timed and waited for by itself."""
    copy = copy_of(device, size)
    copy()
    wait(device)
    if device != "cuda":
        return time_on_device(device, copy, iterations)[0]
    first, last = (torch.cuda.Event(enable_timing=True) for _ in range(2))
    total_ms = 0.0
    for _ in range(iterations):
        first.record()
        copy()
        last.record()
        wait(device)
        total_ms += float(first.elapsed_time(last))
    return total_ms * 1e3 / iterations


def usual_sweep(device: str, sizes: list[int], iterations: int) -> list[float]:
    return [usual_loop(device, size, iterations) for size in sizes]


def spread(sweeps: list[list[float]]) -> float:
    """How much a size's figure varies from sweep to sweep, in percent: the median over sizes."""
    ratios: list[float] = [statistics.stdev(us) / statistics.mean(us) for us in zip(*sweeps)]
    return 100 * statistics.median(ratios)


def sweep_targets(options: argparse.Namespace, ours: Ours) -> Iterator[Target]:
    sizes = [row["size_bytes"] for row in ours.sweeps[0][1]]
    start = time.perf_counter()
    first = usual_sweep(options.device, sizes, options.iterations)
    their_s = time.perf_counter() - start
    our_s = statistics.median(seconds for seconds, _ in ours.sweeps)
    title = f"sweep of {len(sizes)} sizes: PyTorch's time over ours"
    yield Target(title, 10, their_s / our_s, f"{their_s:.2f} s and {our_s:.2f} s")

    # The larger sizes would take minutes to repeat.
    sizes = [size for size in sizes if size <= GIB]
    again = [usual_sweep(options.device, sizes, options.iterations) for _ in range(REPEATS - 1)]
    theirs = spread([first[: len(sizes)], *again])
    our = spread([[row["time_us"] for row in rows[: len(sizes)]] for _, rows in ours.sweeps])
    ratio = theirs / our if our else math.inf
    title = f"spread of {REPEATS} sweeps, to 1 GiB: PyTorch's over ours"
    yield Target(title, 1, ratio, f"{theirs:.2f}% and {our:.2f}%")


def bandwidth_targets(device: str, ours: Ours) -> Iterator[Target]:
    for size in sorted({row["size_bytes"] for row in ours.large}):
        best = min((r for r in ours.large if r["size_bytes"] == size), key=lambda r: r["time_us"])
        theirs = size / time_batches(device, copy_of(device, size)).device_us / 1e3
        title = f"{size / GIB:g} GiB by {best['method']}"
        detail = f"{best['algbw_gb_s']:.1f} and {theirs:.1f} GB/s"
        yield Target(f"{title}: ours over `copy_`", LEVEL, best["algbw_gb_s"] / theirs, detail)
        if "peak_percent" in best:
            detail = f"{best['busbw_gb_s']:.0f} GB/s read and written"
            yield Target(f"{title}: share of nominal", 0.87, best["peak_percent"] / 100, detail)


def read_shapes(name: str) -> list[tuple[int, int]]:
    command = ["commsperf-multicopy", "--shapes", name, "--print-shapes"]
    numbers = [int(word) for word in subprocess.check_output(command).split()]
    return list(zip(numbers[::2], numbers[1::2]))


def fsdp_operator(device: str, name: str, direction: str, dtype: str) -> Work:
    """The call that FSDP2 makes, with every view made beforehand."""
    shapes = read_shapes(name)
    shards = [-(-rows // WORLD_SIZE) * row_elements for rows, row_elements in shapes]

    def filled(*shape: int) -> Any:
        return torch.randn(shape, device=device, dtype=torch.bfloat16)

    buffer = filled(WORLD_SIZE, sum(shards))
    if direction == "copy-out":
        parameters = [filled(WORLD_SIZE, shard) for shard in shards]
        return lambda: torch.split_with_sizes_copy(buffer, shards, dim=1, out=parameters)
    gradients = [filled(*shape) for shape in shapes]
    packed = buffer.float() if dtype == "fp32" else buffer
    return lambda: torch._chunk_cat(gradients, dim=0, num_chunks=WORLD_SIZE, out=packed)


def fused_targets(device: str, ours: Ours) -> Iterator[Target]:
    for (name, direction, dtype), (our, share_of_plain) in ours.fused.items():
        title = f"{name}, {direction} to {dtype}"
        if name != MANY_SMALL:
            yield Target(f"{title}: share of a plain copy", 0.9, share_of_plain, "read and written")
        if not hasattr(torch, "_chunk_cat"):
            print(f"{title}: this PyTorch has no fused operators; they came with 2.3.\n")
            continue
        theirs = time_batches(device, fsdp_operator(device, name, direction, dtype))
        for clock, least, their_us, our_us in (
            ("device", LEVEL, theirs.device_us, our.device_us),
            ("CPU", 2, theirs.cpu_us, our.cpu_us),
            ("wall", 2 if name == MANY_SMALL else LEVEL, theirs.wall_us, our.wall_us),
        ):
            detail = f"{their_us:.1f} and {our_us:.1f} us"
            subject = f"{title}: PyTorch's {clock} time over ours"
            yield Target(subject, least, their_us / our_us, detail)


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--device", choices=["cuda", "cpu"], default="cuda")
    parser.add_argument("--largest", default="16G", help="size of the sweep (default: 16G)")
    parser.add_argument("--iterations", type=int, default=1000, help="of PyTorch's loop")
    parser.add_argument("--shapes", nargs="+", default=["llama2-70b", MANY_SMALL])
    options = parser.parse_args()

    ours = measure_ours(options)
    torch.set_num_threads(1)
    hardware = torch.cuda.get_device_name() if options.device == "cuda" else "one CPU thread"
    usual_loop(options.device, 4, 1)  # PyTorch's start-up is not held against it
    targets = [
        *sweep_targets(options, ours),
        *bandwidth_targets(options.device, ours),
        *fused_targets(options.device, ours),
    ]
    print(f"PyTorch {torch.__version__} on {hardware}. The targets are set for an H100.\n")
    print("| Ratio | At least | Measured | From | |\n|---|---|---|---|---|")
    for target in targets:
        verdict = "met" if target.met else "missed"
        print(f"| {target.title} | {target.least:g} | {target.value:.2f} |", end=" ")
        print(f"{target.detail} | {verdict} |")
    return int("H100" in hardware and not all(target.met for target in targets))


if __name__ == "__main__":
    sys.exit(main())
