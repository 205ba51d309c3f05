"""Times the engine's side of browsing beside h5py: 100,000 datasets, and 10 million rows."""

import argparse
import csv
import shutil
import tempfile
from pathlib import Path

import h5py
import numpy as np
from harness import Table, time_calls, time_program


def make_files(folder):
    random = np.random.default_rng(0)
    with h5py.File(folder / "many.h5", "w") as file:
        group = file.create_group("runs")
        for number in range(100_000):
            group[f"run_{number:06d}"] = random.random(16, "f4")
    rows = np.zeros(10_000_000, [("id", "u8"), ("time", "f8"), ("energy", "f4"), ("tag", "S8")])
    rows["id"], rows["time"], rows["energy"] = np.arange(len(rows)), *random.random((2, len(rows)))
    with h5py.File(folder / "table.h5", "w") as file:
        file.create_dataset("events", data=rows, chunks=(16384,))


def measure(folder):
    many, table = folder / "many.h5", folder / "table.h5"

    def names():
        with h5py.File(many) as file:
            runs, found = file["runs"], []
            runs.id.links.iterate(found.append)

    def search():
        with h5py.File(many) as file:
            found = []
            file.visit(lambda name: found.append(name) if "_0999" in name else None)

    def last_rows():
        with h5py.File(table) as file:
            return [[str(value) for value in row] for row in file["events"][-100:].tolist()]

    def export():
        with h5py.File(table) as file, open(folder / "peer.csv", "w") as out:
            csv.writer(out).writerows(file["events"][:200_000].tolist())

    ours = time_program("bench_browse", many, table, folder)
    visit = {"h5py visit": time_calls(search, 1, warm_up=False)}
    report = Table("The file is in the page cache, and h5prism's caches are empty")
    report.add("expand 100,000 datasets", ours["expand"], {"h5py, names only": time_calls(names, 3)})
    report.add("search them", ours["first search"], visit)
    report.add("search again, or after expanding", ours["next search"], visit)
    report.add(
        "describe, and last 100 of 10 million rows", ours["last rows"], {"h5py": time_calls(last_rows)}
    )
    report.add("200,000 rows to CSV", ours["export"], {"h5py and csv": time_calls(export, 1)})


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument(
        "folder", nargs="?", type=Path, help="holds many.h5 and table.h5; by default they are made"
    )
    folder = parser.parse_args().folder
    with tempfile.TemporaryDirectory() as scratch:
        if folder is None:
            make_files(Path(scratch))
        else:  # Copies, as the benchmark changes their versions to empty the caches.
            for name in "many.h5", "table.h5":
                shutil.copy(folder / name, scratch)
        measure(Path(scratch))


if __name__ == "__main__":
    main()
