"""Each TensorFlow op and Keras layer against TensorFlow itself, at fixed and at dynamic shapes."""

import pytest

import zoo.tf
from harness import Case

pytestmark = pytest.mark.full

# Of the cases of "edges".
BEYOND_THE_RUNTIME = {
    "StridedSlice-4": "a tensor that is always empty gets 0 for its dynamic sizes too",
    "variables": "the length of its input is the rank of a GatherND",
}


def pytest_generate_tests(metafunc):
    modules = ("ops", "edges", "layers") if metafunc.config.getoption("--full") else ()
    cases = [case for module in modules for case in Case.under(zoo.tf.recipes(module))]
    metafunc.parametrize("case", cases, ids=[case.folder.name for case in cases])


def test_static(case):
    case.judge(case.convert())


def test_dynamic(case, request):
    """The first axis is free, and for an op so is one that is spatial in both formats."""
    if "edges" in case.folder.parent.name and (reason := BEYOND_THE_RUNTIME.get(case.folder.name)):
        request.applymarker(pytest.mark.xfail(reason=reason))
    inputs = []
    for name, array in case.arrays("inputs").items():
        free = (0, 2) if array.ndim >= 4 and case.model.is_file() else (0,)
        sizes = ["?" if axis in free else str(size) for axis, size in enumerate(array.shape)]
        inputs.append(f"{name}[{','.join(sizes)}]")
    case.judge(case.convert("--input", ",".join(inputs)))
