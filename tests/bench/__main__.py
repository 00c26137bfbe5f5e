"""Measures Mop beside OpenVINO's own tools, and prints Markdown tables."""

import argparse
import importlib
import os
import pkgutil
import platform
import re
from importlib.metadata import version
from pathlib import Path

from bench import Options, sections
from bench.models import NAMES
from bench.sections.growth import CASES


def describe_machine() -> str:
    found = re.search(r"model name\s*: (.*)", Path("/proc/cpuinfo").read_text())
    processor = found[1] if found else platform.machine()
    return f"{processor}, {len(os.sched_getaffinity(0))} cores; OpenVINO {version('openvino')}."


def main() -> None:
    names = [module.name for module in pkgutil.iter_modules(sections.__path__)]
    parser = argparse.ArgumentParser(prog="./dev bench", description=__doc__)
    parser.add_argument("sections", nargs="*", metavar="SECTION", help=f"of: {', '.join(names)}")
    parser.add_argument("--models", metavar="A,B", help="these of the zoo, not a section's own")
    parser.add_argument("--graphs", metavar="A,B", help="these, or all, for the section growth")
    parser.add_argument("--repeats", type=int, default=5, metavar="N", help="(default: 5)")
    parser.add_argument(
        "--chart", type=Path, metavar="FILE", help="for the overview to draw, as SVG"
    )
    arguments = parser.parse_args()

    models = arguments.models.split(",") if arguments.models else []
    if unknown := set(arguments.sections) - set(names):
        parser.error(f"no section {', '.join(unknown)}; there are {', '.join(names)}")
    if unknown := set(models) - set(NAMES):
        parser.error(f"no model {', '.join(unknown)}; there are {', '.join(NAMES)}")
    graphs = arguments.graphs.split(",") if arguments.graphs else []
    graphs = list(CASES) if graphs == ["all"] else graphs
    if unknown := set(graphs) - set(CASES):
        parser.error(f"no graph {', '.join(unknown)}; there are {', '.join(CASES)}")
    if arguments.repeats < 1:
        parser.error("--repeats must be at least 1")

    print(describe_machine(), f"Medians of {arguments.repeats} interleaved runs.", flush=True)
    # The overview repeats parts of the others.
    for name in arguments.sections or sorted(set(names) - {"overview"}):
        section = importlib.import_module(f"bench.sections.{name}")
        for table in section.run(Options(arguments.repeats, models, graphs, arguments.chart)):
            print(f"\n{table}", flush=True)


if __name__ == "__main__":
    main()
