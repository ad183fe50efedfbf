#!/usr/bin/env python3
"""Time `tfsleuth drift --recursive` on many small workspaces, against jq reading their JSON files.

    benches/estate.py target/release/tfsleuth [WORKSPACES]

Each workspace has a configuration, a state and a plan from a real run. One in ten has drifted.
"""
import json
import resource
import shutil
import subprocess
import sys
import tempfile
import time
from pathlib import Path

TESTDATA = Path(__file__).resolve().parent.parent / "testdata"
CLEAN, DRIFTED = TESTDATA / "proxmox-healthy-clone", TESTDATA / "pg-outside-change"
FINDINGS_IN_DRIFTED = 3
RUNS = 7


def build(top: Path, count: int) -> list[str]:
    """Make the tree, and return its JSON files."""
    files = []
    for number in range(count):
        source = DRIFTED if number % 10 == 0 else CLEAN
        folder = top / f"team-{number // 25}" / f"stack-{number}"
        shutil.copytree(source / "config", folder)
        files.append(shutil.copy(source / "plan.json", folder))
        files.append(shutil.copy(source / "state.tfstate", folder / "terraform.tfstate"))
    return [str(file) for file in files]


def cpu_of_children() -> float:
    usage = resource.getrusage(resource.RUSAGE_CHILDREN)
    return usage.ru_utime + usage.ru_stime


def least_time(commands: list[list[str]], runs: int = RUNS) -> tuple[float, float]:
    """The least wall and CPU seconds that running all the commands took."""
    walls, cpus = [], []
    for _ in range(runs):
        wall, cpu = time.perf_counter(), cpu_of_children()
        for command in commands:
            subprocess.run(command, check=True, stdout=subprocess.DEVNULL)
        walls.append(time.perf_counter() - wall)
        cpus.append(cpu_of_children() - cpu)
    return min(walls), min(cpus)


def main(binary: str, count: int) -> None:
    with tempfile.TemporaryDirectory() as top:
        files = build(Path(top), count)
        drift = [binary, "drift", "--recursive", top]
        report = json.loads(subprocess.run([*drift, "--format", "json"], check=True, capture_output=True).stdout)
        assert [workspace["drift"]["coverage"] for workspace in report["workspaces"]] == ["full"] * count
        assert len(report["findings"]) == FINDINGS_IN_DRIFTED * len(range(0, count, 10))
        size = sum(Path(file).stat().st_size for file in files) / 1e6
        print(f"{count} workspaces, {len(files)} JSON files, {size:.1f} MB")
        for name, (wall, cpu) in {
            "tfsleuth drift --recursive": least_time([drift]),
            "jq empty, one process": least_time([["jq", "empty", *files]]),
            "jq -c ., one process": least_time([["jq", "-c", ".", *files]]),
            "jq empty, one for each workspace": least_time(
                [["jq", "empty", *files[at:at + 2]] for at in range(0, len(files), 2)], runs=2
            ),
        }.items():
            print(f"{name:34} {wall:6.3f} s  {cpu:6.3f} s CPU")


if __name__ == "__main__":
    if len(sys.argv) not in (2, 3):
        sys.exit(__doc__)
    main(sys.argv[1], int(sys.argv[2]) if len(sys.argv) == 3 else 500)
