#!/usr/bin/env python3
"""Measure tfsleuth beside jq, and print the tables of docs/performance.md:  run.py BINARY [SHAPE]...

Needs jq on the PATH, a Unix system, and 1 GB of scratch space. Exits 1 if a target is missed.
"""
import os
import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path
from typing import NamedTuple

HERE = Path(__file__).resolve().parent
JQ = ["jq", "-r", '.resource_changes[] | select(.change.actions | index("delete")) | .address']
# Each shape is also measured at ten times this size.
SIZES = {"estate": 240, "chain": 5000, "set": 10000, "renames": 5000, "secrets": 2000, "text": 2000}
SERVICES = 400
LOG_MEGABYTES = 1000
MIB = 1 << 20


class Cost(NamedTuple):
    seconds: float
    memory: int


def once(command):
    start = time.perf_counter()
    child = subprocess.Popen(command, stdin=subprocess.DEVNULL, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL)
    _, status, usage = os.wait4(child.pid, 0)
    if status:
        sys.exit(f"failed: {command}")
    return Cost(time.perf_counter() - start, usage.ru_maxrss * (1 if sys.platform == "darwin" else 1024))


def medians(commands, rounds):
    """The commands take turns, so that a busy moment falls on all alike."""
    runs = zip(*([once(command) for command in commands] for _ in range(rounds)))
    return [Cost(*map(statistics.median, zip(*costs))) for costs in runs]


def generated(shape, size, file):
    with open(file, "wb") as out:
        subprocess.run([sys.executable, HERE / "generate.py", shape, str(size)], stdout=out, check=True)
    return file


def repository(size, folder):
    # In a process of its own, since a child's peak memory starts from that of this one.
    subprocess.run([sys.executable, HERE / "repository.py", str(size), folder], stdout=subprocess.DEVNULL, check=True)
    return folder / "live"


def growth(what, commands):
    one, ten = medians(commands, 5)
    what += ", then ten times that"
    yield f"{what}: time", f"{one.seconds:.3f} s, {ten.seconds:.3f} s", ten.seconds / one.seconds, 12
    yield f"{what}: memory", f"{one.memory / MIB:.0f} MiB, {ten.memory / MIB:.0f} MiB", ten.memory / one.memory, 12


def measures(binary, shapes, scratch):
    """Yields (what, figures, ratio, most)."""
    as_json = lambda file: [binary, "--format", "json", file]
    shown = lambda cost: f"{cost.seconds:.3f} s, {cost.memory / MIB:.0f} MiB"
    plan = generated("estate", SIZES["estate"], scratch / "plan")
    size = plan.stat().st_size
    through_pipe = ["sh", "-c", 'cat "$1" | "$0" --format json', binary, plan]
    jq, json, text, piped = medians([JQ + [plan], as_json(plan), [binary, plan], through_pipe], 31)
    for name, cost in (("JSON", json), ("text", text)):
        what = f"{size / 1e6:.0f} MB plan, {name} report"
        yield f"{what}: time against jq's", f"{cost.seconds:.3f} s; jq {jq.seconds:.3f} s", cost.seconds / jq.seconds, 0.16
        yield f"{what}: memory against the input", f"{cost.memory / MIB:.0f} MiB", cost.memory / size, 2
    yield "the same through a pipe: time against jq's", f"{piped.seconds:.3f} s", piped.seconds / jq.seconds, 0.2
    small = HERE.parent / "testdata/aws-upstream-vpc-chain/plan.json"
    quick_jq, quick = medians([JQ + [small], [binary, small]], 101)
    figures = f"{quick.seconds * 1000:.1f} ms; jq {quick_jq.seconds * 1000:.1f} ms"
    yield "small aws plan: time against jq's", figures, quick.seconds / quick_jq.seconds, 3
    for shape in filter(SIZES.__contains__, shapes):
        files = [generated(shape, SIZES[shape] * times, scratch / f"x{times}") for times in (1, 10)]
        yield from growth(f"{shape} of {SIZES[shape]:,}", list(map(as_json, files)))
    if "configuration" in shapes:
        roots = [repository(SERVICES * times, scratch / f"repository{times}") for times in (1, 10)]
        yield from growth(f"`trace` of {SERVICES} services", [[binary, "trace", "--format=json", it] for it in roots])
        compared = [[binary, "compare", "--format=json", root, root / "state.json"] for root in roots]
        yield from growth(f"`compare` of {SERVICES} services", compared)
        explain = as_json(roots[0] / "plan.json") + [roots[0]]
        plain, blamed = medians([explain, explain + ["--base", "HEAD"]], 31)
        figures = f"{blamed.seconds * 1000:.0f} ms; without {plain.seconds * 1000:.0f} ms"
        yield "`--base` among 5,000 files: time against the run without", figures, blamed.seconds / plain.seconds, 2
    if "log" in shapes:
        log = generated("log", LOG_MEGABYTES, scratch / "x10")
        (cost,) = medians([as_json(log)], 3)
        per_byte = cost.seconds / log.stat().st_size / (jq.seconds / size)
        yield "1 GB debug log: time per byte against jq's on the plan", shown(cost), per_byte, 0.25
        yield "1 GB debug log: memory against 200 MB", f"{cost.memory / MIB:.0f} MiB", cost.memory / 200e6, 1


def main(binary, *shapes):
    print("| measure | figures | ratio | target |\n|---|---|---|---|")
    missed = False
    with tempfile.TemporaryDirectory() as scratch:
        for what, figures, ratio, most in measures(binary, shapes or (*SIZES, "configuration", "log"), Path(scratch)):
            missed |= ratio > most
            print(f"| {what} | {figures} | {ratio:.2f} | at most {most}{' (missed)' * (ratio > most)} |", flush=True)
    return missed


if __name__ == "__main__":
    sys.exit(main(*sys.argv[1:]) if sys.argv[1:] else __doc__)
