"""The judge itself must fail what is wrong, or every other test here means nothing."""

import numpy as np
import pytest

from harness import assert_close, assert_outputs
from harness.ir import Outputs

RIGHT = np.array([100, 1, np.inf, np.nan], np.float32)


def test_error_is_measured_against_the_largest_finite_value():
    assert_close(RIGHT + np.float32(0.09), RIGHT)


@pytest.mark.parametrize(
    "wrong",
    [RIGHT + np.float32(0.11), RIGHT[None], RIGHT.astype(np.float64), RIGHT[[0, 1, 3, 2]]],
    ids=["value", "shape", "type", "nan"],
)
def test_a_difference_fails(wrong):
    with pytest.raises(AssertionError):
        assert_close(wrong, RIGHT)


def test_integers_must_be_equal():
    with pytest.raises(AssertionError):
        assert_close(np.array([2**60 + 1]), np.array([2**60]))


def test_order_counts_only_on_request():
    outputs = Outputs([{"b"}, {"a", "alias"}], (RIGHT, -RIGHT))
    assert_outputs(outputs, {"a": -RIGHT, "b": RIGHT})
    with pytest.raises(AssertionError):
        assert_outputs(outputs, {"a": -RIGHT, "b": RIGHT}, ordered=True)
