"""Makes tables of the rows that bench.py saved. A row that was timed again counts as it was last."""

import argparse
import json
import re
import statistics
from pathlib import Path

AUTO_LIMIT = 1.25
SLOWER_LIMIT = 1.10
DOCS = Path(__file__).resolve().parents[3] / "docs"
BEGIN, END = "<!-- report.py writes from here -->", "<!-- to here -->"
MEASURING_KINDS = "sum", "stats", "compare"


def seconds(row, way):
    return min(row["ways"][way]["seconds"]) if way in row.get("ways", ()) else None


def fact(row, way, key):
    return row.get("ways", {}).get(way, {}).get(key)


def best_peer(row):
    """Its seconds and its form."""
    return min(((min(runs), form) for form, runs in row.get("peers", {}).items()), default=(None, ""))


def quotient(a, b):
    return a / b if a and b else None


def ratio(row, way="library"):
    return quotient(best_peer(row)[0], seconds(row, way))


def ratio_without_gpu(row):
    return ratio(row, "library cpu") or (ratio(row) if fact(row, "library", "device") == "cpu" else None)


def mean(values):
    values = [value for value in values if value]
    return statistics.geometric_mean(values) if values else None


def number(value, factor=1):
    return (
        "" if not value else f"{value * factor:,.0f}" if value * factor >= 9.95 else f"{value * factor:.2g}"
    )


def ms(value):
    return number(value, 1e3)


def times(value):
    return "" if not value else f"{value:.1f}x" if value >= 1 else f"{value:.2f}x"


def table(rows):
    """Of rows that map titles to texts. A column with no text is left out."""
    titles = [title for title in (rows[0] if rows else ()) if any(row[title] for row in rows)]
    rule = ["--:" if all(row[title][:1] in "0123456789" for row in rows) else "---" for title in titles]
    lines = [titles, rule, *([row[title] for title in titles] for row in rows)]
    return "\n".join(f"| {' | '.join(cells)} |" for cells in lines) if titles else ""


class Machine:
    """The rows of one machine: `rows` on the most cores, and `by_cores` for each number of them."""

    def __init__(self, records):
        self.name = records[0]["machine"]
        latest = {(record["name"], record["cores"]): record for record in records}
        self.all = sorted(latest.values(), key=lambda row: (-row["cores"], row["order"]))
        self.by_cores = {}
        for row in self.all:
            self.by_cores.setdefault(row["cores"], {})[row["name"]] = row
        self.cores, *self.fewer_cores = self.by_cores
        self.rows = list(self.by_cores[self.cores].values())
        self.kinds = list(dict.fromkeys(row["kind"] for row in self.all))

    def label(self, row):
        return row["name"] + f", on {row['cores']} cores" * (row["cores"] != self.cores)

    def headlines(self):
        def cells(row):
            plain = min(row["peers"].get("plain pool", [None]))
            return {
                "Headline job": row["name"],
                "Cores": str(row["cores"]),
                "Best peer ms": ms(best_peer(row)[0]),
                "Library ms": ms(seconds(row, "library")),
                "Device": fact(row, "library", "device") or "",
                "Ratio": times(ratio(row)),
                "On the CPU alone": times(
                    ratio_without_gpu(row) if fact(row, "library cpu", "device") else None
                ),
                "Against the plain pool": times(quotient(plain, seconds(row, "library"))),
            }

        return table([cells(row) for row in self.all if row["group"] == "headline"])

    def means_by_kind(self):
        ways = {
            "Library": "library",
            "On the CPU alone": "library cpu",
            "Command": "command",
            "Window": "window",
        }

        def rate(row, way):
            has_devices = any("library cpu" in each["ways"] for each in self.rows)
            return ratio_without_gpu(row) if way == "library cpu" and has_devices else ratio(row, way)

        groups = {
            f"`{kind}`": [row for row in self.rows if row["kind"] == kind and ratio(row)]
            for kind in self.kinds
        }
        means = {
            kind: {title: mean(rate(row, way) for row in rows) for title, way in ways.items()}
            for kind, rows in groups.items()
            if rows
        }
        if not means:
            return ""
        overall = "**The kinds, each counted once**"
        means[overall] = {title: mean(each[title] for each in means.values()) for title in ways}
        groups[overall] = [row for rows in groups.values() for row in rows]
        return table(
            [
                {"Geometric mean": kind, "Rows": str(len(groups[kind]))} | {t: times(each[t]) for t in ways}
                for kind, each in means.items()
            ]
        )

    def means_of_filters(self):
        def cells(title, kinds):
            line = {"Rows with filters that a GPU decodes": title}
            for cores, rows in self.by_cores.items():
                ratios = [
                    ratio(row) for row in rows.values() if row["has_gpu_filters"] and row["kind"] in kinds
                ]
                count = len(list(filter(None, ratios)))
                line[f"{cores} cores"] = f"{times(mean(ratios))} over {count}" if count else ""
            return line

        kinds = [
            kind
            for kind in self.kinds
            if any(r["kind"] == kind and r["has_gpu_filters"] and ratio(r) for r in self.all)
        ]
        totals = [cells("`sum`, `stats` and `compare`", MEASURING_KINDS), cells("**All**", kinds)]
        return table([cells(f"`{kind}`", [kind]) for kind in kinds] + totals) if kinds else ""

    def excesses(self, ways, others, limit):
        """Sentences on the rows where a way takes over `limit` times the quickest of its `others`."""
        for way in ways:
            found = []
            for row in self.all:
                rivals = [seconds(row, other.format(way)) for other in others]
                if all(rivals) and seconds(row, way):
                    found.append((seconds(row, way) / min(rivals), min(rivals), row))
            over = sorted((each for each in found if each[0] > limit), key=lambda each: -each[0])
            lines = [
                f"  - {self.label(row)}: {ms(seconds(row, way))} ms"
                + f" on {fact(row, way, 'device')}" * (way != "window")
                + f" against {ms(best)} ms, {factor - 1:.0%} more"
                for factor, best, row in over
            ]
            if found:
                yield way, f"{len(found) - len(over)} of {len(found)} rows", mean(e[0] for e in found), lines

    def findings(self):
        weakest = sorted((ratio(row), row["name"]) for row in self.rows if ratio(row))[:5]
        if weakest:
            listed = "; ".join(f"{name} ({times(value)})" for value, name in weakest)
            yield f"- The weakest rows are {listed}."
        for way, count, _, lines in self.excesses(("library", "command"), ("{} cpu", "{} gpu"), AUTO_LIMIT):
            yield f"- For the {way}, `auto` is within {AUTO_LIMIT - 1:.0%} of the better device in {count}."
            yield from lines
        budgets = [(row, row["ways"]["budget"]) for row in self.all if "budget" in row["ways"]]
        if budgets:
            over = [(row, way) for row, way in budgets if way["peak"] > way["budget"] + 25e6]
            count = f"{len(budgets) - len(over)} of {len(budgets)} rows"
            yield f"- A command stays within a `--memory` of a tenth of its input, plus 25 MB, in {count}."
            for row, way in over:
                yield f"  - {self.label(row)}: {way['peak'] / 1e6:.0f} MB for {way['budget'] / 1e6:.0f} MB"
        for row in self.all:
            for way, fault in row["faults"].items():
                yield f"- **Failed**: {self.label(row)}, {way}: {fault}"

    def against_baseline(self):
        for way, count, factor, lines in self.excesses(
            ("library", "command", "window"), ("old {}",), SLOWER_LIMIT
        ):
            yield (
                f"- The {way} takes {factor:.2f} times as long as the baseline's as a geometric mean, "
                f"and is at most {SLOWER_LIMIT - 1:.0%} slower in {count}."
            )
            yield from lines

    def summary(self, with_baseline):
        seeds = " and ".join(sorted({str(row["seed"]) for row in self.all}))
        findings = [*self.findings(), *(self.against_baseline() if with_baseline else [])]
        return [
            f"### {self.name}",
            f"The peers use {self.all[0]['versions']}, and the seed is {seeds}.",
            self.headlines(),
            self.means_by_kind(),
            self.means_of_filters(),
            "\n".join(findings),
        ]

    def every_row(self):
        def cells(row):
            line = {
                "Job": row["name"],
                "MB": number(row["bytes"], 1e-6),
                "Reading ms": ms(row.get("reading")),
                "Best peer": best_peer(row)[1],
                "Peer ms": ms(best_peer(row)[0]),
                "Library ms": ms(seconds(row, "library")),
                "Device": fact(row, "library", "device") or "",
                "Ratio": times(ratio(row)),
                "CPU ms": ms(seconds(row, "library cpu")),
                "GPU ms": ms(seconds(row, "library gpu")),
            }
            for cores in self.fewer_cores:
                other = self.by_cores[cores].get(row["name"], {})
                line[f"On {cores} cores"] = (
                    f"{times(ratio(other))} {fact(other, 'library', 'device') or ''}".strip()
                )
            return line | {
                "Command ms": ms(seconds(row, "command")),
                "Its device": fact(row, "command", "device") or "",
                "Peak MB": number(fact(row, "command", "peak"), 1e-6),
                "Window ms": ms(seconds(row, "window")),
            }

        return [f"## {self.name}", table([cells(row) for row in self.rows])]


def over_machines(records, paragraphs):
    names = dict.fromkeys(record["machine"] for record in records)
    machines = (Machine([record for record in records if record["machine"] == name]) for name in names)
    return "\n\n".join(text for machine in machines for text in paragraphs(machine) if text)


def summaries(records, with_baseline=True):
    return over_machines(records, lambda machine: machine.summary(with_baseline))


def progress(row):
    """One line on a row that has just ended."""
    peer, form = best_peer(row)
    parts = [f"{form} {ms(peer)}"] * bool(peer)
    for way in row["ways"]:
        device = fact(row, way, "device") if way in ("library", "command") else None
        parts.append(f"{way} {ms(seconds(row, way))}" + f" ({device})" * bool(device))
    parts += [f"FAILED {way}: {fault}" for way, fault in row["faults"].items()]
    title = f"{times(ratio(row)):>6} {row['name']} [{row['cores']} cores, {row['took']:.1f} s]"
    return f"{title} ms: {', '.join(parts)}"


def replace_figures(page, figures):
    before, rest = page.read_text().split(BEGIN)
    old, after = rest.split(END)
    # Each machine has a section under its name. Those of machines that were not timed again stay.
    sections = re.split(r"^(?=#)", f"{old}\n{figures}", flags=re.MULTILINE)
    latest = {text.partition("\n")[0]: text.strip() for text in sections if text.strip()}
    page.write_text(before + "\n\n".join([BEGIN, *latest.values(), END]) + after)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("files", nargs="+", type=Path)
    parser.add_argument(
        "--docs", action="store_true", help="put the tables in the manual instead of printing them"
    )
    options = parser.parse_args()
    # A run that was killed may have left half a line.
    lines = [line for file in options.files for line in file.read_text().splitlines(keepends=True)]
    records = [json.loads(line) for line in lines if line.endswith("\n")]
    if options.docs:
        replace_figures(DOCS / "benchmarks.md", over_machines(records, Machine.every_row))
        replace_figures(DOCS / "performance.md", summaries(records, with_baseline=False))
    else:
        print(over_machines(records, Machine.every_row), summaries(records), sep="\n\n")


if __name__ == "__main__":
    main()
