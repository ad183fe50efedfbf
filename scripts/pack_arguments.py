#!/usr/bin/env python3
"""Pack argument tables into the two files that the binary embeds.

    scripts/pack_arguments.py FOLDER

FOLDER holds one NAME.tsv, with a header, for each row of src/knowledge/tables/providers.tsv.
The result is a run of gzip members, so `zcat` gives the rows back, and an index of them.
"""

import gzip
import itertools
import sys
from collections.abc import Iterator
from pathlib import Path

TABLES = Path(__file__).resolve().parent.parent / "src/knowledge/tables"
# Larger members compress better, and each look-up unpacks a whole one.
MEMBER_BYTES = 24_000
BASIS_COLUMN = 7


def members(table: Path) -> Iterator[tuple[str, str]]:
    """Runs of whole types, each with the name of its first."""
    rows = sorted(line.split("\t") for line in table.read_text().splitlines()[1:])
    first, text = "", ""
    for name, of_type in itertools.groupby(rows, key=lambda row: row[0]):
        if len(text) > MEMBER_BYTES:
            yield first, text
            text = ""
        first = first if text else name
        text += "".join("\t".join(row[:BASIS_COLUMN] + row[BASIS_COLUMN + 1 :]) + "\n" for row in of_type)
    yield first, text


def main(folder: Path) -> None:
    packed, index = b"", ""
    for provider in (TABLES / "providers.tsv").read_text().splitlines()[1:]:
        name = provider.split("\t")[0]
        for first, text in members(folder / f"{name}.tsv"):
            index += f"{name}\t{first}\t{len(packed)}\n"
            packed += gzip.compress(text.encode(), mtime=0)
    (TABLES / "arguments.tsv.gz").write_bytes(packed)
    (TABLES / "index.tsv").write_text(index)


if __name__ == "__main__":
    main(Path(sys.argv[1]))
