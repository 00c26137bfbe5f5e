"""Each guard is needed where it says so, cures its examples, and leaves its own work alone."""

import importlib
import inspect
import os
import re
from pathlib import Path
from typing import NamedTuple

import openvino as ov
import pytest

from harness import ROOT, convert, rand, refusal, run, single


def release(text):
    return tuple(map(int, text.split(".")[:2]))


class Guard(NamedTuple):
    name: str
    releases: str
    hardware: str

    def is_needed_on(self, version):
        if self.hardware == "with AVX-512" and not HAS_AVX512:
            return False
        bounds = dict(re.findall(r"(from|before) ([\d.]+)", self.releases))
        return release(bounds.get("from", "0")) <= version < release(bounds.get("before", "9999"))

    def generators(self):
        path = "guards." + self.name.removeprefix("guard-").replace("-", "_")
        members = inspect.getmembers(importlib.import_module(path), inspect.isgeneratorfunction)
        return [function for _, function in members if function.__module__ == path]


TABLE = run("mop-inspect", "--guards").stdout
GUARDS = [Guard(*row) for row in re.findall(r"^\| `(.*?)` \| .* \| (.*) \| (.*) \|$", TABLE, re.M)]
HAS_AVX512 = "avx512f" in Path("/proc/cpuinfo").read_text() and "OV_CPU_MAX_ISA" not in os.environ
RUNTIME = release(ov.get_version())
KINDS = [
    pytest.param(guard, generator, id=f"{guard.name}: {generator.__name__}")
    for guard in GUARDS
    for generator in guard.generators()
]


@pytest.mark.parametrize(("guard", "examples"), KINDS)
def test_right_with_it(guard, examples):
    for example in examples():
        if example.refusal:
            assert example.refusal in refusal(example.path)
        else:
            assert not (fault := example.find_fault(example.convert(), guard.hardware)), fault


@pytest.mark.parametrize("guard", GUARDS, ids=lambda guard: guard.name)
def test_wrong_without_it_on_just_the_releases_that_it_names(guard):
    faults = (
        example.find_fault(example.convert(f"disable={guard.name}"), guard.hardware)
        for examples in guard.generators()
        for example in examples()
    )
    fault = next(filter(None, faults), None)
    assert bool(fault) == guard.is_needed_on(RUNTIME), fault or "no example shows the fault"


@pytest.mark.parametrize(("guard", "examples"), KINDS)
def test_an_ir_does_not_grow_when_it_is_converted_again(guard, examples):
    for example in (example for example in examples() if not example.refusal):
        first = example.convert()
        second = convert(first.xml)
        third = convert(second.xml)
        assert third.layers.total() <= second.layers.total() <= first.layers.total(), first.xml
        assert not (fault := example.find_fault(third, guard.hardware)), fault


def test_the_manual_lists_the_guards():
    hint = "put the output of `mop-inspect --guards` at the end of docs/guards.md"
    assert (ROOT / "docs" / "guards.md").read_text().endswith(f"\n\n{TABLE}"), hint


@pytest.mark.parametrize(
    ("back", "guarded"),
    [
        ("", True),
        ("disable=all", True),
        ("target=vnni,f32", True),
        ("target=2024.6.0", True),
        ("target=2025.1+", True),
        ("target=2026.4", False),
        ("target=f32,2026.5+", False),
        ("target=none", False),
        ("target=none enable=all", False),
        ("target=none enable=guard-soft-sign", True),
        ("disable=guard-soft-sign", False),
    ],
)
def test_the_target_chooses_the_guards(back, guarded):
    ir = convert(single("Softsign", rand(2)), pipeline=f"parse ! middle ! back {back}")
    assert ("SoftSign" not in ir.layers) == guarded


@pytest.mark.parametrize(
    ("target", "said"),
    [
        ("gpu", "'gpu' is none of these"),
        ("none,f32", "'none' is none of these"),
        ("2023.3", "the oldest supported OpenVINO is 2024.6"),
        ("2025.0,2026.1", "one release"),
    ],
)
def test_a_bad_target_is_refused(target, said):
    assert said in refusal(single("Relu", rand(2)), "--target", target, status=2)
