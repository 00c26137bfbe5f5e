"""Adds up meson's testlog.json and pytest's JUnit files into one `N passed, N failed` line."""

import json
import re
import sys
from collections import Counter
from pathlib import Path
from xml.etree import ElementTree


def count_meson(report: Path) -> Counter[str]:
    counts: Counter[str] = Counter()
    for program in map(json.loads, report.read_bytes().splitlines()):
        for line in re.findall(r"^ok .*", program["stdout"], re.MULTILINE):
            counts["skipped" if "# SKIP" in line else "passed"] += 1
        # GTest stops at its first failure, and a crash or a leak prints no "not ok".
        counts["failed"] += program["result"] not in ("OK", "SKIP")
    return counts


def count_junit(report: Path) -> Counter[str]:
    def verdict(case: ElementTree.Element) -> str:
        tags = {child.tag for child in case}
        if tags & {"failure", "error"}:
            return "failed"
        return "skipped" if "skipped" in tags else "passed"

    return Counter(map(verdict, ElementTree.parse(report).iter("testcase")))


def main() -> int:
    total: Counter[str] = Counter()
    for report in map(Path, sys.argv[1:]):
        if report.exists():
            total += count_meson(report) if report.suffix == ".json" else count_junit(report)
        else:
            print(f"{report} is missing: its tests did not run")
            total["failed"] += 1
    if total["skipped"]:
        print(f"{total['skipped']} skipped")
    print(f"{total['passed']} passed, {total['failed']} failed")
    return 1 if total["failed"] else 0


if __name__ == "__main__":
    sys.exit(main())
