"""Benchmarks. Each module of bench.sections is one named section, with a docstring and

def run(options: Options) -> Iterator[Table]
"""

from bench.commands import CALLERS, callers, engine, from_c, mop_convert, mop_launch, ovc
from bench.measure import Command, Measurement, interleave, once, scratch
from bench.models import Options
from bench.table import Table, megabytes, seconds, times

__all__ = [
    "CALLERS",
    "Command",
    "Measurement",
    "Options",
    "Table",
    "callers",
    "engine",
    "from_c",
    "interleave",
    "megabytes",
    "mop_convert",
    "mop_launch",
    "once",
    "ovc",
    "scratch",
    "seconds",
    "times",
]
