"""Usage: corpus.py FOLDER. Compares `commsperf convert` with the folder's expected.tsv."""

import csv
import json
import math
import re
import subprocess
import sys
from pathlib import Path
from typing import Any

Record = dict[str, Any]


def status_of(records: list[Record], rows: list[Record]) -> str:
    statuses = {record["status"] for record in records}
    if not rows:
        return "ok without rows" if "ok" in statuses else "no-results"
    if statuses & {"failed", "wrong"}:
        return "failed"
    return "truncated" if "truncated" in statuses else "complete"


def bandwidth_as_printed(row: Record, unit: str) -> float:
    if "busbw_gb_s" not in row:
        return float(row["note"].removesuffix(" MB/s as printed"))
    return float(row["busbw_gb_s"] * (1000 if unit == "MB/s" else 1))


def check(path: Path, expected: dict[str, str]) -> list[str]:
    command = ["commsperf", "convert", str(path), "-o", "jsonl:-"]
    output = subprocess.run(command, stdout=subprocess.PIPE, check=True).stdout
    records = [json.loads(line) for line in output.splitlines()]
    rows = [
        record
        for record in records
        if record["status"] != "skipped"
        and record.get("placement") != "in-place"
        and record.keys() & {"time_us", "algbw_gb_s", "size_bytes"}
    ]
    cells = re.search(r"numeric cells: (\d+)", expected["tricky"])
    expected["data_lines"] = cells[1] if cells else expected["data_lines"]
    last = rows[-1] if rows else {}
    figures = {
        "runs": len({record.get("launch", record["run"]) for record in records}),
        "data_lines": len(rows),
        "size_sum": sum(row.get("size_bytes", 0) for row in rows),
        "last_size": last.get("size_bytes", -1),
        "last_time_us": last.get("time_us", -1),
        "last_bw": bandwidth_as_printed(last, expected["last_bw_unit"])
        if expected["last_bw"]
        else -1,
    }
    faults = [
        f"{name} is {value}, not {expected[name]}"
        for name, value in figures.items()
        if expected[name] and not math.isclose(value, float(expected[name]), rel_tol=1e-12)
    ]
    if status_of(records, rows) != expected["status"]:
        faults.append(f"status is {status_of(records, rows)}, not {expected['status']}")
    if records[0]["tool"] != expected["format"].removesuffix("-json"):
        faults.append(f"tool is {records[0]['tool']}")
    return [f"{path.name}: {fault}" for fault in faults]


def main() -> str | None:
    corpus = Path(sys.argv[1])
    with (corpus / "expected.tsv").open() as table:
        entries = list(csv.DictReader(table, delimiter="\t"))
    assert entries
    return (
        "\n".join(fault for entry in entries for fault in check(corpus / entry["file"], entry))
        or None
    )


if __name__ == "__main__":
    sys.exit(main())
