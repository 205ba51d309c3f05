"""Filters and sorts 10 million rows in the window, from the input to the finished paint, beside pandas."""

import argparse
import tempfile
from pathlib import Path

import h5py
import numpy as np
import pandas as pd
from harness import Table, time_calls, time_program
from inputs import EVENT

ROWS = 10_000_000
# Each case has a file, what is done and with what, and the columns that it needs.
CASES = (
    ("structs.h5", "filter", "energy > 100 and channel < 2000", ["energy", "channel"]),
    ("structs.h5", "filter", "tag == 't123'", ["tag"]),
    ("structs.h5", "sort", "time", ["time"]),
    ("structs.h5", "sort", "energy", ["energy"]),
    ("structs.h5", "sort", "channel", ["channel"]),
    ("structs.h5", "sort", "tag", ["tag"]),
    ("fixed.h5", "filter", "energy > 100 and channel < 2000", None),
    ("fixed.h5", "sort", "time", None),
)


def write_files(folder):
    if (folder / "fixed.h5").exists():
        return
    rng = np.random.default_rng(0)
    rows = np.zeros(ROWS, EVENT)
    rows["id"], rows["time"] = np.arange(ROWS), rng.normal(size=ROWS)
    rows["energy"], rows["channel"] = rng.exponential(100, ROWS), rng.integers(4096, size=ROWS)
    rows["tag"] = np.array([f"t{number}" for number in range(1000)], "S7")[rng.integers(1000, size=ROWS)]
    with h5py.File(folder / "structs.h5", "w") as file:
        file.create_dataset("events", data=rows, chunks=(16384,))
    pd.DataFrame({name: rows[name] for name in EVENT.names[:-1]}).to_hdf(folder / "fixed.h5", key="events")


def read(path, columns):
    """Of structs pandas gets only the columns that it needs. Its fixed format can only be read whole."""
    if columns is None:
        return pd.read_hdf(path, "events")
    with h5py.File(path) as file:
        return pd.DataFrame(file["events"].fields(columns)[...])


def with_pandas(path, action, text, columns):
    """The indices of the rows, without moving any other column."""
    frame = read(path, columns)
    if action == "sort":
        return frame[text].sort_values(kind="stable").index
    return frame.index[frame["tag"] == b"t123" if columns == ["tag"] else frame.eval(text)]


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("cases", nargs="*", type=int, default=range(len(CASES)), help="their numbers, from 0")
    parser.add_argument("--repeats", type=int, default=3)
    parser.add_argument("--keep", type=Path, metavar="FOLDER", help="keep the inputs there for the next run")
    options = parser.parse_args()
    with tempfile.TemporaryDirectory(dir="/var/tmp") as temporary:
        folder = options.keep or Path(temporary)
        write_files(folder)
        table = Table(f"{ROWS:,} rows")
        for name, action, text, columns in (CASES[number] for number in options.cases):
            case = f"{Path(name).stem}: {action} {text}"[:43]
            with table.guard(case):
                found, ours = [], []

                def peer(found=found, words=(folder / name, action, text, columns)):
                    found[:] = [with_pandas(*words)]

                theirs = time_calls(peer, options.repeats, warm_up=False)
                # A pandas table has its index as its first column.
                column = EVENT.names.index(text) + (columns is None) if action == "sort" else text
                for _ in range(options.repeats):
                    timed = time_program("bench_window", "query", folder, name, action, column)
                    if timed["rows"] != [len(found[0]), found[0][0]]:
                        raise ValueError(f"wrong rows: {timed['rows']}")
                    ours += timed["seconds"]
                table.add(case, ours, {"pandas": theirs})
        table.summarise()


if __name__ == "__main__":
    main()
