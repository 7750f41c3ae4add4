"""Print the tables of a `bench.json` as Markdown, for docs/performance.md.

python benchmarks/speed_tables.py reports/bench.json
"""

import argparse
import json
from pathlib import Path

from kernelproof.bench.report import markdown
from kernelproof.bench.stored import from_document


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("file", type=Path, metavar="bench.json")
    file = parser.parse_args().file
    try:
        results = from_document(json.loads(file.read_text()))
    except (OSError, ValueError, KeyError, TypeError) as error:
        parser.error(f"cannot read {file} as a bench.json: {error!r}")
    print(markdown(results))


if __name__ == "__main__":
    main()
