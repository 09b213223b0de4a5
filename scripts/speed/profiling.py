#!/usr/bin/env python3
"""Measures what profiling costs: scripts/speed/profiling.py [--build DIR] [--pairs N] [PART...]

start     stat, record and trace around a command that does nothing (target: 50 ms)
slowdown  the program's own time, recorded against plain (target: 1%)
perf      the extra time of recording and summary, against perf record and report (target: half)
memory    the recorder's and the summary's peak after a run and one ten times as long
page      opening a report of a million samples in Chromium (target: 2 s)

The recordings of the last two stay in --keep DIR, and are used again. Exits 1 if a target is missed.
"""

import argparse
import os
import re
import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from pathlib import Path

STEPS = 300_000_000
RATE = "199"
DENSE_RATE = "50000"


def run(*command: str) -> str:
    return subprocess.run(
        command, check=True, text=True, stdout=subprocess.PIPE, stderr=subprocess.DEVNULL
    ).stdout


def seconds_of(*commands: list[str]) -> float:
    began = time.perf_counter()
    for command in commands:
        run(*command)
    return time.perf_counter() - began


def verdict(text: str, is_met: bool) -> bool:
    print(f"{text}: {'met' if is_met else 'MISSED'}", flush=True)
    return is_met


def on_every_core(line: str) -> list[str]:
    return ["sh", "-c", f"{line} & " * len(os.sched_getaffinity(0)) + "wait"]


def start(pairs: int) -> bool:
    is_met = True
    for name in "stat", "record", "trace":
        # trace exits 1, since nothing is traced.
        lines = (f"commsperf {name} -o {name}{i} -- true; [ $? -le 1 ]" for i in range(pairs))
        median_ms = 1000 * statistics.median(seconds_of(["sh", "-c", line]) for line in lines)
        is_met &= verdict(f"{name}: {median_ms:.0f} ms", median_ms <= 50)
    return is_met


def slowdown(pairs: int) -> bool:
    """With every core busy, the recorder's own time comes out of the program's."""
    is_met = True
    one = ["workload", "work", str(STEPS)]
    for name, program in ("one core", one), ("every core", on_every_core(" ".join(one))):
        percents = []
        for pair in range(pairs):
            recorder = ["commsperf-record", "-o", f"{name}{pair}", "--"]
            own_seconds = {}
            for is_recorded in (True, False) if pair % 2 else (False, True):
                output = run(*(recorder if is_recorded else []), *program)
                own_seconds[is_recorded] = max(map(float, output.split()))
            percents.append(100 * (own_seconds[True] / own_seconds[False] - 1))
        low, median, high = statistics.quantiles(percents)
        text = f"slowdown on {name}: {median:.2f}% (quartiles {low:.2f} to {high:.2f})"
        is_met &= verdict(text, median <= 1)
    return is_met


def perf(pairs: int) -> bool:
    """perf gets the flags that make it fastest: no build-id cache, no BPF side band."""
    program = ["workload", "work", str(STEPS)]
    record = ["perf", "record", "-q", "-B", "-N", "--no-bpf-event", "-g", "-e", "cpu-clock"]
    if "not sampled" in run("commsperf", "stat", "--json", "true"):
        record += ["--all-user", "--user-callchains"]
    record += ["-o", "perf.data"]
    report = ["perf", "report", "-i", "perf.data", "--stdio", "--no-children", "-g", "none"]
    ours, theirs = [], []
    for _ in range(max(3, pairs // 2)):
        plain = seconds_of(program)
        ours.append(seconds_of(["commsperf", "stat", "-F", RATE, "--", *program]) - plain)
        theirs.append(seconds_of([*record, "-F", RATE, "--", *program], report) - plain)
    our_ms, their_ms = (1000 * statistics.median(extra) for extra in (ours, theirs))
    text = f"extra time: {our_ms:.0f} ms, against perf's {their_ms:.0f} ms"
    return verdict(text, our_ms <= their_ms / 2)


def record_densely(samples: int) -> Path:
    folder = Path(f"samples-{samples}")
    seconds = 1.1 * samples / int(DENSE_RATE) / len(os.sched_getaffinity(0))
    line = on_every_core(f"workload deep {seconds}")[2] + "; grep VmHWM /proc/$PPID/status"
    if not (folder / "peak").exists():
        peak = run("commsperf-record", "--append", "-F", DENSE_RATE, "-o", str(folder), line)
        (folder / "peak").write_text(peak.split()[1])
    return folder


def count_samples(summary: str) -> int:
    return int(re.findall(r"^Samples +(\d+)", summary, re.MULTILINE)[0])


def memory(_: int) -> bool:
    peaks = []
    for samples in 100_000, 1_000_000:
        folder = record_densely(samples)
        began = time.perf_counter()
        summary = run("time", "-f", "%M", "-o", "peak", "commsperf", "stat", "-i", str(folder))
        seconds = time.perf_counter() - began
        peaks.append(int((folder / "peak").read_text()))
        print(
            f"{count_samples(summary)} samples: recorder {peaks[-1] / 1024:.1f} MiB; "
            f"summary {int(Path('peak').read_text()) / 1024:.1f} MiB in {seconds:.2f} s"
        )
    return verdict("the recorder's memory is flat", peaks[1] <= 1.1 * peaks[0])


def page(_: int) -> bool:
    folder = str(record_densely(1_000_000))
    samples = count_samples(run("commsperf", "stat", "-i", folder))
    writing = seconds_of(["commsperf", "report", folder, "-o", "page.html"])
    path = Path("page.html").resolve()
    megabytes = path.stat().st_size / 1e6
    with path.open("a") as html:
        html.write(
            "<script>document.querySelector('.panels canvas').toDataURL();"
            "document.querySelector('.frames div').offsetHeight;"
            "document.body.textContent = `drawn ${performance.now()}`</script>"
        )
    browser = ["chromium", "--headless", "--no-sandbox", "--disable-gpu", "--dump-dom"]
    browser += ["--disable-background-networking", "--host-resolver-rules=MAP * ~NOTFOUND"]
    browser += ["--window-size=1400,1000", f"--user-data-dir={path.parent}/browser", path.as_uri()]
    drawn = [float(re.findall(r"drawn ([\d.]+)", run(*browser))[0]) / 1000 for _ in range(3)]
    text = (
        f"{samples} samples: {megabytes:.1f} MB written in {writing:.2f} s, "
        f"drawn {statistics.median(drawn):.2f} s after the browser began to load it"
    )
    return verdict(text, samples >= 1_000_000 and statistics.median(drawn) <= 2)


def main() -> int:
    parts: dict[str, Callable[[int], bool]] = {
        part.__name__: part for part in (start, slowdown, perf, memory, page)
    }
    parser = argparse.ArgumentParser(usage=__doc__)
    parser.add_argument("--build", type=Path, default=Path(__file__).parents[2] / "build")
    parser.add_argument("--pairs", type=int, default=14)
    parser.add_argument("--keep", type=Path)
    parser.add_argument("parts", nargs="*", default=list(parts))
    options = parser.parse_args()
    if not set(options.parts) <= set(parts):
        parser.error(f"the parts are {', '.join(parts)}")
    build = options.build.resolve()
    run("make", "-C", str(build), "tests/profile/workload")
    os.environ["PATH"] = f"{build}/bin:{build}/tests/profile:{os.environ['PATH']}"
    kept = options.keep.resolve() if options.keep else None
    is_met = True
    with tempfile.TemporaryDirectory() as scratch:
        for name in options.parts:
            folder = kept if kept and name in ("memory", "page") else Path(scratch)
            folder.mkdir(exist_ok=True)
            os.chdir(folder)
            is_met &= parts[name](options.pairs)
    return 0 if is_met else 1


if __name__ == "__main__":
    sys.exit(main())
