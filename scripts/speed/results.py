#!/usr/bin/env python3
"""Times `convert` and `upload` beside gzip, pandas and each database's own bulk loader.

Inputs are made once and kept in the work folder. PostgreSQL and MariaDB are the servers that
COMMSPERF_TEST_POSTGRES_URL and COMMSPERF_TEST_MYSQL_URL name (see tests/services); their tables
are dropped. Exits 1 if a target is missed.
"""

import argparse
import gzip
import io
import json
import os
import random
import subprocess
import sys
import tarfile
import time
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from pathlib import Path
from urllib.parse import urlsplit

SOURCE = Path(__file__).resolve().parents[2]
COMMSPERF = str(
    Path(os.environ.get("COMMSPERF_BUILD", SOURCE / "build")).resolve()
    / "bin/commsperf"
)
FIXTURES = SOURCE / "tests/fixtures"
SIZES = 32
MILLION = 1_000_000
SWEEP_BYTES = (0, 1_500_000, 15_000_000)
USED_COLUMNS = (
    "run_key,position,dtype,op,placement,root,size_bytes,count,time_us,algbw_gb_s,busbw_gb_s,"
    "wrong,status"
)


@dataclass(frozen=True, order=True)
class Cost:
    seconds: float
    mib: float


def run(*command: str) -> Cost:
    start = time.perf_counter()
    subprocess.run(
        ["/usr/bin/time", "-f%M", "-opeak", *command],
        stdout=subprocess.DEVNULL,
        check=True,
    )
    return Cost(time.perf_counter() - start, int(Path("peak").read_text()) / 1024)


def verdict(title: str, figures: str, met: bool) -> bool:
    print(f"{title}: {figures}: {'met' if met else 'MISSED'}", flush=True)
    return met


def made(name: str, make: Callable[[Path], object]) -> str:
    if not Path(name).exists():
        make(Path("draft"))
        Path("draft").rename(name)
    return name


def nccl_log(rng: random.Random) -> str:
    lines = [
        "# Collective test starting: all_reduce_perf",
        "# nThread 1 nGpus 1 minBytes 8 maxBytes 17179869184 warmup iters: 5 iters: 20",
        "# Using devices",
        *(
            f"#  Rank {r:2} Group  0 Pid {900 + r} on node{r // 4} device {r % 4} [0x1b] H100"
            for r in range(8)
        ),
        "#  size  count  type  redop  root  time  algbw  busbw #wrong  time  algbw  busbw #wrong",
        "#  (B)  (elements)  (us)  (GB/s)  (GB/s)  (us)  (GB/s)  (GB/s)",
    ]
    for size in (8 << step for step in range(SIZES)):
        times = [(20 + size / 2e5) * (1 + rng.random() / 10) for _ in range(2)]
        halves = "".join(
            f"  {t:7.2f}  {size / t / 1e3:6.2f}  {size / t / 571:6.2f}       0"
            for t in times
        )
        lines.append(f"{size:12}  {size // 4:12}     float     sum      -1{halves}")
    return "\n".join(
        [*lines, "# Out of bounds values : 0 OK", "# Avg bus bandwidth    : 99\n"]
    )


def log_of(table_rows: int) -> str:
    def write(path: Path) -> None:
        rng = random.Random(table_rows)
        with path.open("w") as out:
            out.writelines(nccl_log(rng) for _ in range(table_rows // SIZES))

    return made(f"{table_rows}.log", write)


def sweep_members(ranks: int) -> Iterator[tuple[str, str]]:
    """What nvcomms-perf leaves of 24 runs: 50 files that matter, and four members for each rank."""
    rng = random.Random(ranks)
    root = "sweep_baremetal-nccl_user_77/LOG_20270102-1800_77_birch_sweep_N256"
    yield (
        f"{root}/test_sweep_metadata.yml",
        'system_metadata:\n  system_name: "birch"\n',
    )
    yield f"{root}/test_set_metadata.yml", 'library:\n  name: "nccl"\n'
    for number in range(24):
        step = f"1_{number}_LOG_all_reduce_env{number}_args1_job77_iter1"
        for rank in range(ranks):
            folder = f"{root}/{step}/rank{rank}_node{rank // 8}"
            debug = f"node{rank // 8}:{rng.randrange(99999)} [{rank % 8}] NCCL INFO comm {rng.getrandbits(48):#x}\n"
            yield folder + "/", ""
            yield from (
                (f"{folder}/{name}", "") for name in ("stdout.txt", "stderr.txt")
            )
            yield f"{folder}/nccl_debug_file.txt", debug * 8
        yield f"{root}/{step}.txt", nccl_log(rng)
        yield f"{root}/{step}.yml", f'log_name: "{step}.txt"\niteration: "{number}"\n'


def archive_of(members: int) -> str:
    def write(path: Path) -> None:
        with (
            gzip.open(path, "wb", 6) as packed,
            tarfile.open(fileobj=packed, mode="w|", format=tarfile.GNU_FORMAT) as tar,
        ):
            for name, text in sweep_members(members // (24 * 4) + 1):
                info = tarfile.TarInfo(name)
                info.size = len(text)
                info.type = tarfile.DIRTYPE if name.endswith("/") else tarfile.REGTYPE
                tar.addfile(info, io.BytesIO(text.encode()))

    return made(f"{members}.tar.gz", write)


def csv_of(log: str) -> str:
    return made(
        f"{log}.csv", lambda path: run(COMMSPERF, "convert", log, "-o", f"csv:{path}")
    )


def narrow_file_of(log: str) -> str:
    """The measurements alone, with only their filled columns: the least that a loader could take."""

    def write(path: Path) -> None:
        run(COMMSPERF, "upload", log, "--db-url", "narrow.db")
        run(
            "sqlite3",
            "-csv",
            "narrow.db",
            f".output {path}",
            f"SELECT {USED_COLUMNS} FROM measurements",
        )
        Path("narrow.db").unlink()

    return made(f"{log}.narrow", write)


def time_archive(repeats: int) -> bool:
    archive = archive_of(200_000)
    pairs = [
        (
            run(COMMSPERF, "convert", archive, "-o", "out.csv"),
            run("gzip", "-dc", archive),
        )
        for _ in range(repeats)
    ]
    ours, peer = (min(costs) for costs in zip(*pairs))
    assert len(Path("out.csv").read_text().splitlines()) == 1 + 24 * SIZES * 2
    ratio = ours.seconds / peer.seconds
    figures = f"{ours.seconds:.2f} s in {ours.mib:.0f} MiB, gzip -dc {peer.seconds:.2f} s, {ratio:.2f} times"
    return verdict("200,000 members, at most 1.2 times gzip", figures, ratio <= 1.2)


def time_logs(repeats: int) -> bool:
    log = log_of(MILLION)
    ours = min(run(COMMSPERF, "convert", log, "-o", "out.csv") for _ in range(repeats))
    script = str(Path(__file__).with_name("results_pandas.py"))
    peer = run(sys.executable, script, log, "out.csv", "pandas.csv")
    ratio = peer.seconds / ours.seconds
    figures = f"{ours.seconds:.2f} s in {ours.mib:.0f} MiB, pandas {peer.seconds:.1f} s in {peer.mib:.0f} MiB, {ratio:.1f} times"
    return verdict(
        "a million table rows, twice as fast in 100 MiB",
        figures,
        ratio >= 2 and ours.mib < 100,
    )


def time_growth(_repeats: int) -> bool:
    small, large, larger = (
        run(COMMSPERF, "convert", log_of(rows), "-o", "/dev/null")
        for rows in (SIZES, MILLION, 10 * MILLION)
    )
    figures = ", ".join(
        f"{cost.seconds:.3f} s in {cost.mib:.0f} MiB" for cost in (small, large, larger)
    )
    met = small.seconds < 0.05 and larger.mib < 1.1 * large.mib
    return verdict("32, a million and ten million table rows", figures, met)


def repeated(fixture: Path, size: int) -> str:
    """Short runs, one after another, so that the cost of a run shows as well as that of a row."""
    text = fixture.read_bytes()
    return made(
        f"{size}.{fixture.name}",
        lambda path: path.write_bytes(text * (size // len(text) or 1)),
    )


def job_of(size: int) -> str:
    """The stored tarball, with its runs repeated until their files have `size` bytes."""
    with tarfile.open(FIXTURES / "format-1/results.tar.gz") as tar:
        files = {
            member.name.partition("/")[2]: file.read()
            for member in tar
            if "/recording/" not in member.name and (file := tar.extractfile(member))
        }
    journal = [json.loads(line) for line in files.pop("runs.jsonl").splitlines()]
    runs = {name: files.pop(name) for name in list(files) if name.startswith("runs/")}
    copies = range(size // sum(map(len, runs.values())) or 1)
    files["runs.jsonl"] = "".join(
        json.dumps(
            {**entry, "folder": entry["folder"].replace("runs/", f"runs/{copy}-")}
        )
        + "\n"
        for copy in copies
        for entry in journal
    ).encode()
    for copy in copies:
        files |= {
            name.replace("runs/", f"runs/{copy}-"): data for name, data in runs.items()
        }

    def write(path: Path) -> None:
        with tarfile.open(path, "w:gz", compresslevel=1) as tar:
            for name, data in files.items():
                info = tarfile.TarInfo(f"job/{name}")
                info.size = len(data)
                tar.addfile(info, io.BytesIO(data))

    return made(f"{size}.job.tar.gz", write)


def sweep_commands(size: int) -> Iterator[tuple[str, list[str]]]:
    for fixture in sorted((FIXTURES / "logs").iterdir()):
        if fixture.name != "records.csv":
            yield (
                f"convert {fixture.name}",
                ["convert", repeated(fixture, size), "-o", "out.csv"],
            )
    job = job_of(10 * size)
    forms = {
        "tarball": job,
        "CSV": csv_of(job),
        "JSON Lines": made(
            f"{job}.jsonl",
            lambda path: run(COMMSPERF, "convert", job, "-o", f"jsonl:{path}"),
        ),
        "SQLite": made(
            f"{job}.db",
            lambda path: run(COMMSPERF, "upload", job, "--db-url", str(path)),
        ),
    }
    for form, path in forms.items():
        yield f"convert {form}", ["convert", path, "-o", "out.csv"]
    yield "convert tarball to JSON Lines", ["convert", job, "-o", "out.jsonl"]
    yield "upload tarball to SQLite", ["upload", job, "--db-url", "speed.db"]


def time_sweep(repeats: int) -> bool:
    def once(words: list[str]) -> Cost:
        Path("speed.db").unlink(missing_ok=True)
        return run(COMMSPERF, *words)

    met = True
    for commands in zip(*map(sweep_commands, SWEEP_BYTES)):
        small, large, larger = (
            min(once(words) for _ in range(repeats)) for _, words in commands
        )
        figures = ", ".join(
            f"{cost.seconds:.3f} s in {cost.mib:.0f} MiB"
            for cost in (small, large, larger)
        )
        met &= verdict(
            commands[0][0],
            figures,
            small.seconds < 0.05
            and larger.seconds < 12 * large.seconds
            and larger.mib < 10 * large.mib,
        )
    return met


def time_records(repeats: int) -> bool:
    log = log_of(MILLION // 2)
    lines = made(
        f"{log}.jsonl",
        lambda path: run(COMMSPERF, "convert", log, "-o", f"jsonl:{path}"),
    )
    for form, path in (("CSV", csv_of(log)), ("JSON Lines", lines)):
        cost = min(
            run(COMMSPERF, "convert", path, "-o", "/dev/null") for _ in range(repeats)
        )
        print(
            f"a million records from {form}: {cost.seconds:.2f} s in {cost.mib:.0f} MiB"
        )
    return True


@dataclass(frozen=True)
class Database:
    url: str
    client: list[str]  # takes a statement as its last word
    load: str  # a statement, with {file}, {table}, {columns} and {skip}

    def execute(self, statement: str) -> Cost:
        return run(*self.client, statement)

    def clear(self) -> None:
        if self.url.startswith("sqlite"):
            Path("speed.db").unlink(missing_ok=True)
        else:
            tables = (
                "commsperf_schema, runs, measurements, run_fields, node_facts, flat"
            )
            self.execute(f"DROP VIEW IF EXISTS records; DROP TABLE IF EXISTS {tables}")

    def upload(self, path: str) -> Cost:
        self.clear()
        return run(COMMSPERF, "upload", path, "--db-url", self.url)

    def bulk_load(self, path: str, table: str, columns: str, skip: int) -> Cost:
        return self.execute(
            self.load.format(file=path, table=table, columns=columns, skip=skip)
        )

    def load_measurements(self, path: str) -> Cost:
        """Into the table that `upload` fills, with its key."""
        self.upload(log_of(SIZES))
        self.execute("DELETE FROM measurements")
        return self.bulk_load(path, "measurements", f"({USED_COLUMNS})", 0)

    def load_bare(self, path: str, columns: str, skip: int) -> Cost:
        """Into a table of just those columns, without any key."""
        self.clear()
        quote = "`" if self.url.startswith("mysql") else '"'
        whole = ["run_key", "position", "root", "size_bytes", "count", "wrong"]
        real = ["time_us", "algbw_gb_s", "busbw_gb_s"]
        kinds = {
            **dict.fromkeys(whole, "BIGINT"),
            **dict.fromkeys(real, "DOUBLE PRECISION"),
        }
        typed = [
            f"{quote}{name}{quote} {kinds.get(name, 'TEXT')}"
            for name in columns.split(",")
        ]
        self.execute(f"CREATE TABLE flat ({', '.join(typed)})")
        return self.bulk_load(path, "flat", "", skip)


def find_database(name: str) -> Database:
    if name == "sqlite":
        return Database(
            "sqlite:///speed.db",
            ["sqlite3", "speed.db"],
            ".import --csv --skip {skip} {file} {table}",
        )
    if name == "postgresql":
        url = os.environ["COMMSPERF_TEST_POSTGRES_URL"]
        os.environ["PGOPTIONS"] = "-c client_min_messages=error"
        return Database(
            url,
            ["psql", "-X", url, "-c"],
            r"\copy {table} {columns} FROM {file} (FORMAT csv, HEADER {skip})",
        )
    url = os.environ["COMMSPERF_TEST_MYSQL_URL"]
    part = urlsplit(url)
    client = [
        "mariadb",
        "--no-defaults",
        "--local-infile",
        f"-h{part.hostname}",
        f"-P{part.port}",
    ]
    client += [f"-u{part.username}", f"-p{part.password}", part.path[1:], "-e"]
    load = (
        "LOAD DATA LOCAL INFILE '{file}' INTO TABLE {table} FIELDS TERMINATED BY ',' "
    )
    return Database(
        url, client, load + "OPTIONALLY ENCLOSED BY '\"' IGNORE {skip} LINES {columns}"
    )


def time_database(name: str, repeats: int) -> bool:
    database, log = find_database(name), log_of(MILLION // 2)
    with open(csv_of(log)) as table:
        header = table.readline().strip()
    narrow = narrow_file_of(log)

    def best(measure: Callable[[], Cost]) -> Cost:
        return min(measure() for _ in range(repeats))

    def compare(title: str, ours: Cost, peer: Cost) -> bool:
        ratio = ours.seconds / peer.seconds
        figures = f"{ours.seconds:.2f} s in {ours.mib:.0f} MiB, its loader {peer.seconds:.2f} s, {ratio:.2f} times"
        return verdict(f"{name}, a million rows, {title}", figures, ratio <= 2)

    from_log, from_csv = (
        best(lambda: database.upload(log)),
        best(lambda: database.upload(csv_of(log))),
    )
    met = compare(
        "both from one CSV",
        from_csv,
        best(lambda: database.load_bare(csv_of(log), header, 1)),
    )
    if name != "sqlite":  # whose loader cannot leave columns out
        met &= compare(
            "a log, into the same table",
            from_log,
            best(lambda: database.load_measurements(narrow)),
        )
    met &= compare(
        "a log, against 13 columns without a key",
        from_log,
        best(lambda: database.load_bare(narrow, USED_COLUMNS, 0)),
    )
    database.clear()
    return met


def prepare(_repeats: int) -> bool:
    archive_of(200_000)
    log_of(MILLION)
    csv_of(log_of(MILLION // 2))
    narrow_file_of(log_of(MILLION // 2))
    for size in SWEEP_BYTES:
        list(sweep_commands(size))
    return True


def main() -> int:
    parts = {
        "prepare": prepare,
        "archive": time_archive,
        "logs": time_logs,
        "growth": time_growth,
        "sweep": time_sweep,
        "records": time_records,
    }
    every = [*parts, "sqlite", "postgresql", "mariadb"]
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("parts", nargs="*", default=every, help=", ".join(every))
    parser.add_argument(
        "--work", type=Path, required=True, help="a folder with room for 4 GB"
    )
    parser.add_argument(
        "--repeats", type=int, default=3, help="the best of these counts"
    )
    arguments = parser.parse_args()
    if unknown := set(arguments.parts) - set(every):
        parser.error(f"unknown part {unknown.pop()}")
    arguments.work.mkdir(parents=True, exist_ok=True)
    os.chdir(arguments.work)
    met = [
        parts[part](arguments.repeats)
        if part in parts
        else time_database(part, arguments.repeats)
        for part in arguments.parts
    ]
    return 0 if all(met) else 1


if __name__ == "__main__":
    sys.exit(main())
