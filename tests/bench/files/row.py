"""Times one case: the peers and h5prism take turns, and what each computes first is checked."""

import contextlib
import dataclasses
import functools
import os
import signal
import time

import numpy as np
from report import AUTO_LIMIT, SLOWER_LIMIT
from runners import Library, run_command, run_window
from tiles import Workers

PEER_TOLERANCE = 1e-2  # They add in float32. This only shows that they do the same job.


class Cores(contextlib.ExitStack):
    """Some of the machine's cores, with the programs that keep running on them."""

    def __init__(self, numbers):
        super().__init__()
        self.numbers, self.libraries = numbers, {}

    def use(self):
        """From now on, all that this process starts runs on these cores."""
        os.sched_setaffinity(0, self.numbers)

    @functools.cached_property
    def pool(self):
        return self.enter_context(contextlib.closing(Workers(len(self.numbers))))

    def drop_pool(self):
        if pool := self.__dict__.pop("pool", None):
            pool.close()

    def library(self, way, programs):
        """Each way has a program of its own, so that none gains from what another has read."""
        if way not in self.libraries:
            self.libraries[way] = self.enter_context(Library(programs))
        return self.libraries[way]


@contextlib.contextmanager
def time_limit(seconds):
    def give_up(*_):
        raise TimeoutError(f"it took more than {seconds} s")

    signal.signal(signal.SIGALRM, give_up)
    signal.alarm(seconds)
    try:
        yield
    finally:
        signal.alarm(0)


def check(name, found, expected, tolerance, compares_missing=True):
    found, expected = np.ma.asarray(found).squeeze(), np.ma.asarray(expected).squeeze()
    if found.shape != expected.shape:
        raise ValueError(f"wrong result: {name} has the shape {found.shape}, not {expected.shape}")
    found_missing, missing = np.ma.getmaskarray(found), np.ma.getmaskarray(expected)
    found, expected = found.data, expected.data
    right = (found == expected) | missing
    if tolerance and not right.all():
        right |= np.abs(found - expected) <= tolerance * np.abs(expected)
    if compares_missing:
        right &= found_missing == missing
    if not right.all():
        at = np.unravel_index(right.argmin(), right.shape)
        a, b = ("missing" if gone[at] else x[at] for x, gone in ((found, found_missing), (expected, missing)))
        raise ValueError(f"wrong result: {name}{list(map(int, at))} is {a}, not {b}")


def read_file(path, first, last):
    buffer = bytearray(256 << 10)
    with open(path, "rb", buffering=0) as file:
        file.seek(first)
        while file.tell() < last and file.readinto(buffer):
            pass


@dataclasses.dataclass
class Way:
    """A peer's form, or a way to h5prism, with what has been measured of it."""

    name: str
    run: object  # Takes whether the result will be checked, and gives a reply with "seconds".
    is_peer: bool = False
    seconds: list = dataclasses.field(default_factory=list)
    facts: dict = dataclasses.field(default_factory=dict)
    fault: str = ""

    @property
    def best(self):
        return min(self.seconds) if self.seconds and not self.fault else float("nan")


class Row:
    def __init__(self, case, paths, options):
        self.case, self.options = case, options
        self.files = [file for path in paths for file in sorted(path.parent.glob("*.h5"))]
        self.job = case.make_job(paths, str(options.scratch / "result"), options.has_gpu)
        self.expected = None
        self.forms = self.job.forms()[: None if "peers" in options.ways else 1]

    def measure(self, cores, is_first):
        """Gives the record of these cores. Later ones get only the best peer, and no window or baseline."""
        self.cores = cores
        ways = [Way(form, functools.partial(self.run_peer, form), is_peer=True) for form in self.forms]
        self.ways = {way.name: way for way in [*ways, *self.our_ways(is_first)]}
        # The system moves a file within its page cache when it is read for the second time.
        with time_limit(self.options.timeout):
            reading = min(self.time_reading() for _ in range(1 if self.case.cold else 3))
        rounds = 0
        while due := [way for way in self.ways.values() if self.needs_run(way)]:
            self.empty_caches()
            for way in reversed(due) if rounds % 2 else due:
                self.run(way)
            rounds += 1
        peers = sorted((way for way in ways if not way.fault), key=lambda way: way.best)
        self.forms = [way.name for way in peers[:1] if "peers" in self.options.ways]
        return {
            "reading": reading,
            "peers": {way.name: way.seconds for way in peers if "peers" in self.options.ways},
            "ways": {
                way.name: {"seconds": way.seconds, **way.facts}
                for way in self.ways.values()
                if not way.is_peer and not way.fault
            },
            "faults": {way.name: way.fault for way in self.ways.values() if way.fault},
        }

    def our_ways(self, is_first):
        options, kind = self.options, self.case.kind
        words = [*map(str, self.job.words()), *[f"--memory={self.case.memory}"] * bool(self.case.memory)]
        has_device = (
            options.has_gpu and "devices" in options.ways and kind not in ("export", "repack", "ls", "show")
        )
        for base in "library", "command", "window":
            if base not in options.ways or (
                base == "window" and (kind in ("repack", "ls", "show") or not is_first)
            ):
                continue
            variants = [(base, options.programs, "auto")]
            if has_device and base != "window":
                variants += [(f"{base} {device}", options.programs, device) for device in ("cpu", "gpu")]
            if options.baseline and is_first:
                variants.append((f"old {base}", options.baseline, "auto"))
            for name, programs, device in variants:
                if base == "library":
                    run = self.cores.library(name, programs)
                else:
                    run = functools.partial(run_command if base == "command" else run_window, programs)
                yield Way(name, functools.partial(run, [*words, f"--device={device}"]))
        if "budget" in options.ways and is_first and not self.case.memory:
            budget = max(self.case.bytes // 10, 32 << 20)
            run = functools.partial(run_command, options.programs, [*words, f"--memory={budget}"])
            yield Way("budget", run, facts={"budget": budget})

    def needs_run(self, way):
        runs, spent, options = len(way.seconds), sum(way.seconds), self.options
        if way.fault or not runs:
            return not way.fault
        if (
            self.is_over_a_limit(way)
            and runs < 2 * options.repeats
            and (runs < 2 or spent < 4 * options.patience)
        ):
            return True
        uses_running_gpu = "CuPy" in way.name or ("library" in way.name and way.facts["device"] != "cpu")
        if runs == 1 and uses_running_gpu and (spent < 3 or self.case.kind == "contract"):
            return True  # The first call also loads kernels, and for a contraction cuBLAS.
        if runs >= options.repeats:
            return False
        is_headline = self.case.group == "headline"
        if way.is_peer and any(1.5 * other.best < way.best for other in self.ways.values() if other.is_peer):
            # A tuned form may have lost only because its first run touched new memory.
            return runs == 1 and (is_headline or (way.name != self.forms[0] and spent < options.patience))
        if is_headline and runs < 3 and (way.is_peer or "library" in way.name):
            return True
        is_first_of_running = runs == 1 and (way.is_peer or "library" in way.name)
        return spent < options.patience * (2 if is_first_of_running else 1)

    def is_over_a_limit(self, way):
        """Both sides of such a finding run more often, since noise alone can cause it."""
        for base in "library", "command", "window":
            for other, limit in (
                (f"{base} cpu", AUTO_LIMIT),
                (f"{base} gpu", AUTO_LIMIT),
                (f"old {base}", SLOWER_LIMIT),
            ):
                is_pair = way.name in (base, other) and other in self.ways
                if is_pair and self.ways[base].best > limit * self.ways[other].best:
                    return True
        return False

    def empty_caches(self):
        """Setting the mode that a file already has makes it a new version, of which h5prism knows nothing."""
        for file in self.files:
            file.chmod(file.stat().st_mode)
        time.sleep(0.012)  # h5prism would wait for the clock of the file times to tick.

    def prepare(self):
        for result in self.options.scratch.glob("result.*"):
            result.unlink()
        for path in self.files if self.case.cold else []:
            with open(path) as file:
                os.fsync(file.fileno())
                os.posix_fadvise(file.fileno(), 0, 0, os.POSIX_FADV_DONTNEED)
        if self.case.kind == "contract":
            time.sleep(0.05)  # The threads of a BLAS spin for a while after its last call.

    def time_reading(self):
        """The files alone, on all cores."""
        tasks = []
        for file in self.files:
            size = file.stat().st_size
            step = max(size * len(self.files) // self.cores.pool.count + 1, 1 << 20)
            tasks += [(file, first, first + step) for first in range(0, size, step)]
        self.prepare()
        start = time.perf_counter()
        self.cores.pool.map(read_file, tasks)
        return time.perf_counter() - start

    def run_peer(self, form, _is_checked):
        workers = self.cores.pool if "pool" in form else Workers()
        start = time.perf_counter()
        result = self.job.run(form, workers)
        return {"seconds": time.perf_counter() - start, "result": result}

    def run(self, way):
        is_checked = not way.seconds and way.name != "window" and not way.name.startswith("old ")
        self.prepare()
        try:
            with time_limit(self.options.timeout):
                reply = way.run(is_checked)
                if is_checked:
                    self.check(way, reply)
            way.seconds.append(reply["seconds"])
            if reply["seconds"] == way.best:
                way.facts |= {key: reply[key] for key in ("device", "peak") if key in reply}
        except Exception as error:
            way.fault = f"{type(error).__name__}: {' '.join(str(error).split())}"
            if isinstance(error, TimeoutError):
                self.cores.drop_pool()

    def check(self, way, reply):
        is_reference = self.expected is None
        if is_reference and way.name != self.job.forms()[0]:
            raise RuntimeError("there is no reference to check it against")
        found = reply.get("result") or self.job.found(reply, self.expected, self.cores.pool)
        if is_reference:
            # A copy, because the next form uses the same shared memory.
            self.expected = {name: np.ma.array(values, copy=True) for name, values in found.items()}
            return
        for name, expected in self.expected.items():
            tolerance = self.job.tolerance(expected)
            if way.is_peer:
                check(name, found[name], expected, tolerance and PEER_TOLERANCE, compares_missing=False)
            else:
                check(name, found[name], expected, tolerance)
