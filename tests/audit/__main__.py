"""Judges many models around each pattern, and prints the smallest form of each fault."""

import argparse
import re
import sys
from collections import Counter
from functools import partial
from pathlib import Path

import numpy as np
import onnx

from audit.generator import PATTERNS, trial
from audit.judge import Judge, Runtime
from audit.shrink import describe, shrink


def main() -> int:
    parser = argparse.ArgumentParser(prog="audit", description=__doc__)
    parser.add_argument("names", nargs="?", default="", help="a regular expression for patterns")
    parser.add_argument("--seeds", nargs=2, type=int, default=[0, 20], metavar=("FIRST", "END"))
    parser.add_argument("--python", action="append", help="one with another release of OpenVINO")
    parser.add_argument("--isa", action="append", help="AVX2, say, to imitate such a processor")
    parser.add_argument("--most", type=int, default=3, help="faults after which a pattern is left")
    parser.add_argument("--keep", type=Path, help="a folder for the faulty models")
    args = parser.parse_args()
    pythons, isas = args.python or [sys.executable], args.isa or ["ALL"]
    runtimes = [Runtime(python, isa) for python in pythons for isa in isas]
    tally: Counter[str] = Counter()

    with Judge(runtimes) as judge:
        for name in filter(re.compile(args.names).search, PATTERNS):
            n_faults = 0
            for seed in range(*args.seeds):
                case = trial(name, seed)
                verdict = judge(case.model, case.inputs, **case.options)
                tally[verdict.kind] += 1
                if verdict.kind != "right":
                    print(f"{name} {seed} ({case.options['pipeline']}) {verdict}", flush=True)
                if not verdict.is_fault:
                    continue
                again = partial(
                    Judge([r for r in runtimes if str(r) == verdict.runtime]), **case.options
                )
                model, inputs = case.model, case.inputs
                if verdict.detail != "SIGALRM":
                    model, inputs = shrink((model, inputs), lambda *e, f=again: f(*e).is_fault)
                print("   ", describe(model), flush=True)
                if args.keep:
                    args.keep.mkdir(parents=True, exist_ok=True)
                    onnx.save(model, args.keep / f"{name}-{seed}.onnx")
                    np.savez(args.keep / f"{name}-{seed}.npz", allow_pickle=False, **inputs)
                if (n_faults := n_faults + 1) == args.most:
                    break
    print(dict(tally))
    return int(any(tally[kind] for kind in ("wrong", "failed", "crashed")))


sys.exit(main())
