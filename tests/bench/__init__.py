"""Benchmarks. Each module of bench.sections is one named section, with a docstring and

def run(options: Options) -> Iterator[Table]
"""

from bench.commands import copy, engine, mop_convert, ovc
from bench.measure import Command, Measurement, Options, interleave, scratch
from bench.table import Table, megabytes, seconds, times

__all__ = [
    "Command",
    "Measurement",
    "Options",
    "Table",
    "copy",
    "engine",
    "interleave",
    "megabytes",
    "mop_convert",
    "ovc",
    "scratch",
    "seconds",
    "times",
]
