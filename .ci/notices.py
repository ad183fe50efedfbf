"""Print the licences and notices of the crates that are linked into the binary:  notices.py TARGET"""

import json
import re
import subprocess
import sys
from collections import defaultdict
from pathlib import Path

NOTICE_NAME = re.compile(r"(un)?licen[cs]e|copying|copyright|notice", re.IGNORECASE)
HEADING = """\
tfsleuth links the Rust standard library (MIT OR Apache-2.0, copyright The Rust Project Contributors)
and the crates below. Their licences and notices follow the list."""


def cargo(*arguments: str) -> str:
    return subprocess.run(["cargo", *arguments, "--locked"], check=True, stdout=subprocess.PIPE).stdout.decode()


def linked(target: str) -> list[dict]:
    """The metadata alone also has what only tests and macros use."""
    tree = cargo("tree", "--edges=normal,no-proc-macro", "--prefix=none", f"--target={target}")
    wanted = {tuple(line.split()[:2]) for line in tree.splitlines()}
    packages = json.loads(cargo("metadata", "--format-version=1", f"--filter-platform={target}"))["packages"]
    return [crate for crate in packages if crate["source"] and (crate["name"], f"v{crate['version']}") in wanted]


def notice_files(crate: dict) -> list[Path]:
    folder = Path(crate["manifest_path"]).parent
    named = [path for path in folder.iterdir() if NOTICE_NAME.match(path.name)]
    return sorted(file for path in named for file in [path, *path.rglob("*")] if file.is_file())


def main(target: str) -> None:
    lines = [HEADING, ""]
    crates_by_text = defaultdict(list)
    for crate in linked(target):
        name, files = f"{crate['name']} {crate['version']}", notice_files(crate)
        if not files and not crate["license"]:
            sys.exit(f"{name} states no licence")
        # Some crates ship no text of their own, and then their authors are all the notice that there is.
        authors = "" if files else f"; by {', '.join(crate['authors']) or crate['repository']}"
        lines.append(f"{name}: {crate['license'] or 'see below'}{authors}")
        for file in files:
            crates_by_text[file.read_text("utf-8", "replace").strip("\n")].append(f"{name}, {file.name}")
    for text, crates in crates_by_text.items():
        lines += ["", "=" * 80, *crates, "=" * 80, "", text]
    sys.stdout.buffer.write("\n".join([*lines, ""]).encode())


if __name__ == "__main__":
    if len(sys.argv) != 2:
        sys.exit(__doc__)
    main(sys.argv[1])
