"""A graph of 20,000 nodes, and 4 GB of external data."""

from collections.abc import Iterator

import zoo
from bench import Options, Table
from bench.sections.convert import compare


def run(options: Options) -> Iterator[Table]:
    yield compare(
        "Very large models", list(options.models(*zoo.STRESS)), options.repeats, half=False
    )
