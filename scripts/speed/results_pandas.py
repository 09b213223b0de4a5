"""Usage: results_pandas.py LOG MODEL.csv OUT.csv

A plain pandas script that turns nccl-tests logs into the columns of MODEL.csv.
"""

import sys

import pandas as pd

PREAMBLE = ["size_bytes", "count", "dtype", "op", "root"]
FIGURES = ["time_us", "algbw_gb_s", "busbw_gb_s", "wrong"]

log, model, output = sys.argv[1:]
names = PREAMBLE + FIGURES + [f"in_{name}" for name in FIGURES]
table = pd.read_csv(log, sep=r"\s+", comment="#", names=names)
table["run"] = (table["size_bytes"].diff() < 0).cumsum()
out_of_place = table[["run", *PREAMBLE, *FIGURES]].assign(placement="out-of-place")
in_place = table.drop(columns=FIGURES).rename(columns=lambda name: name.removeprefix("in_"))
records = pd.concat([out_of_place, in_place.assign(placement="in-place")]).sort_index(kind="stable")
records = records.assign(
    source=log, tool="nccl-tests", benchmark="allreduce", backend="nccl", status="ok"
)
records.reindex(columns=pd.read_csv(model, nrows=0).columns).to_csv(output, index=False)
