"""The statistical tests themselves, on samples from NumPy."""

import numpy as np
import pytest

from laws import LEVEL, REJECTED, assert_follows, p_value, size_for

BELL = np.exp(-((np.arange(-300, 300) / 80) ** 2))
SHAPES = {
    "a tie": [1, 1],
    "three near ties": [1.001, 1, 1],
    "many ties": [1] * 4356,
    "a bell": BELL,
    "a peak among rare points": [1] + [1e-4] * 200,
    "nearly a point": [1, 1e-3],
}


def law(weights):
    return {(k,): weight for k, weight in enumerate(weights)}


def draw(weights, size):
    shares = np.divide(weights, np.sum(weights))
    return np.random.default_rng(1).choice(len(weights), (size, 1), p=shares)


@pytest.mark.parametrize("shape", SHAPES)
def test_a_right_law_passes_and_its_control_is_rejected(shape):
    weights = SHAPES[shape]
    assert_follows(draw(weights, size_for(law(weights))), law(weights))


@pytest.mark.parametrize(
    ("right", "wrong"),
    [
        ([1, 1], [1, 1.1]),
        ([1, 1, 1, 1], [1.1, 0.9, 1.1, 0.9]),  # each half has the right mass
        (BELL, BELL**0.92),
        ([1, 1] + [1e-5] * 100, [1, 1] + [3e-5] * 100),
        ([1, 1e-30], [1, 1e-4]),
    ],
)
def test_a_wrong_law_is_rejected(right, wrong):
    assert p_value(draw(right, 10**5), law(right)) > LEVEL
    assert p_value(draw(wrong, 10**5), law(right)) < REJECTED
    with pytest.raises(AssertionError):
        assert_follows(draw(wrong, 10**5), law(right))


@pytest.mark.parametrize(
    ("weights", "size"),
    [
        ([1] * 4356, 40_000),  # all cells are rare
        ([1, 1] + [1e-3] * 300, 1000),  # the filled ones hold 87%
        ([0.95, 0.05], 100),  # one is filled, and the law is no point mass
        ([1], 10),
        ([1], 0),
    ],
)
def test_too_few_cells_fail_as_powerless(weights, size):
    samples = draw(weights, size)
    for each in samples, samples - 1:  # nor does a control pass by leaving the support
        with pytest.raises(AssertionError, match="powerless: too few cells"):
            p_value(each, law(weights))


def test_too_few_samples_for_the_control_fail_as_powerless():
    with pytest.raises(AssertionError, match="powerless: a wrong sampler passes"):
        assert_follows(draw([1, 1], 500), law([1, 1]))


@pytest.mark.parametrize("weights", [[1], [1, 0], [1, 1e-200]])
def test_a_point_mass_is_tested_by_its_support(weights):
    samples = draw(weights, 60)
    assert_follows(samples, law(weights))
    samples[0] = 1
    assert p_value(samples, law(weights)) < REJECTED


@pytest.mark.parametrize("rows", [[(-3, 5), (4, -1), (4, 5)], [(-(2**62), 0), (2**62, 1), (0, 1)]])
@pytest.mark.parametrize("kind", [np.int64, float, object])
def test_rows_of_any_size_and_type_are_counted(rows, kind):
    samples = np.repeat(np.array(rows, dtype=kind), [100, 200, 400], axis=0)
    assert p_value(samples, dict(zip(rows, [1, 2, 4], strict=True))) == pytest.approx(1)
    assert p_value(samples, dict(zip(rows[1:], [2, 4], strict=True))) == 0
