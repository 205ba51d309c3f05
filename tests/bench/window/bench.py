"""Times the window from an input event to the finished paint.

FOLDER holds fiveg.h5, many.h5, table.h5 and the other files that the scenarios name.
"""

import argparse
import collections
import statistics
import subprocess
import tempfile

from harness import program, time_calls


def output(*arguments):
    command = [program("bench_window"), *arguments]
    return subprocess.run(command, check=True, stdout=subprocess.PIPE, text=True).stdout.splitlines()


def report(name, unit, values):
    print(f"{name:<60}{statistics.median(values):>9.1f}{max(values):>9.1f} {unit}", flush=True)


def time_launch(name, repeats, *sources):
    """The whole process, which also encodes a PNG and exits."""
    with tempfile.NamedTemporaryFile(suffix=".png") as picture:
        command = [program("h5prism"), *sources, "--screenshot", picture.name]
        seconds = time_calls(lambda: subprocess.run(command, check=True), repeats)
    report(name, "ms", [1000 * each for each in seconds])


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", metavar="FOLDER")
    parser.add_argument("scenarios", nargs="*", help="default: launch and all of bench_window's")
    parser.add_argument("--repeats", type=int, default=5)
    options = parser.parse_args()
    print(f"{'':<60}{'median':>9}{'worst':>9}")
    for scenario in options.scenarios or ["launch", *output()]:
        if scenario == "launch":
            time_launch("launch, paint and exit", options.repeats)
            time_launch("the same with a file listed", options.repeats, f"{options.folder}/fiveg.h5")
            continue
        samples = collections.defaultdict(list)
        for _ in range(options.repeats):
            for line in output(scenario, options.folder):
                name, unit, value = line.split("\t")
                samples[name, unit].append(float(value))
        for (name, unit), values in samples.items():
            report(name, unit, values)


if __name__ == "__main__":
    main()
