"""Brute-force answers and statistical tests, written without the package."""

import itertools
import math
from collections import Counter
from fractions import Fraction

import numpy as np
from hypothesis import strategies as st
from scipy import special, stats

LEVEL = 1e-5  # a seeded test of a right sampler has a p-value above this
REJECTED = 1e-9  # and one of a wrong sampler, below this


@st.composite
def small_codes(draw, longest=4, moduli=range(2, 13)):
    """Generator rows and a modulus. Scaled rows make many of the codes not free."""
    q, n = draw(st.sampled_from(moduli)), draw(st.integers(1, longest))
    row = st.lists(st.integers(-q, 2 * q), min_size=n, max_size=n)
    scaled = st.builds(lambda k, r: [k * x for x in r], st.sampled_from([1, 1, 2, 3, 4]), row)
    return draw(st.lists(scaled, min_size=1, max_size=4)), q


def random_rows(rng, q, n):
    divisors = [d for d in range(1, q) if q % d == 0]
    count = rng.integers(1, n + 1)
    return (rng.integers(q, size=(count, n)) * rng.choice(divisors, size=(count, 1))).tolist()


def span(rows, q):
    words = {(0,) * len(rows[0])}
    for row in rows:
        words = {
            tuple((a + k * b) % q for a, b in zip(word, row, strict=True))
            for word in words
            for k in range(q)
        }
    return words


@st.composite
def small_cosets(draw, longest=4, moduli=range(2, 17)):
    """Generator rows, a modulus and a shift, which is often 0 or of order 2."""
    rows, q = draw(small_codes(longest, moduli))
    shift = draw(st.lists(st.integers(-q, 2 * q), min_size=len(rows[0]), max_size=len(rows[0])))
    factor = draw(st.sampled_from([0, 1, 1, q // 2]))
    return rows, q, [factor * x for x in shift]


def coset_words(rows, q, t=0):
    """The words of span(rows) + t, as the rows of an array."""
    words = np.zeros((1, len(rows[0])), dtype=np.int16)
    for row in np.array(rows) % q:
        multiples = [words]
        while not (words == (word := len(multiples) * row % q)).all(axis=1).any():
            multiples.append((words + word.astype(np.int16)) % q)
        words = np.concatenate(multiples)
    return (words + (np.array(t) % q).astype(np.int16)) % q


def lee(words, q):
    return np.minimum(words, q - words).astype(np.int64)


def compositions(words, classes):
    """How often each of 0, ..., classes - 1 occurs in each row."""
    places = words + classes * np.arange(len(words))[:, None]
    return np.bincount(places.ravel(), minlength=classes * len(words)).reshape(-1, classes)


def lee_profiles(words, q):
    return compositions(lee(words, q), q // 2 + 1)


def tally(rows):
    return dict(Counter(map(tuple, np.asarray(rows).tolist())))


def point_law(rows, q, s, centre):
    """The law of v in qZ^n + span(rows) with weight rho_s(v - centre), by listing the points."""
    words, centre = span(rows, q), [Fraction(x) for x in centre]
    reach = math.ceil(3 * s + q)
    axes = [range(round(x) - reach, round(x) + reach + 1) for x in centre]
    denominator = math.lcm(*(x.denominator for x in centre))
    squares = [
        {v: int((v - x) * denominator) ** 2 for v in axis}
        for axis, x in zip(axes, centre, strict=True)
    ]
    norms = {
        point: sum(square[v] for square, v in zip(squares, point, strict=True))
        for point in itertools.product(*axes)
        if tuple(v % q for v in point) in words
    }
    least, scale = min(norms.values()), (denominator * Fraction(s)) ** 2
    return {v: math.exp(-math.pi * min((norm - least) / scale, 1000)) for v, norm in norms.items()}


def p_value(samples, weights):
    """Pearson's test of rows against {row: weight}. A row that is not listed gives 0."""
    rows, counts = np.unique(samples, axis=0, return_counts=True)
    seen = dict(zip(map(tuple, rows.tolist()), counts.tolist(), strict=True))
    if not all(weights.get(row) for row in seen):
        return 0.0
    observed = np.array([seen.get(row, 0) for row in weights])
    expected = np.array(list(weights.values()), dtype=float)
    expected *= len(samples) / expected.sum()
    rare = expected < 20
    # The rare rows together are binomial; Pearson's statistic is for the others, given their sum.
    pooled = stats.binomtest(
        observed[rare].sum(), len(samples), expected[rare].sum() / len(samples)
    )
    observed, expected = observed[~rare], expected[~rare]
    if len(observed) == 1:
        return pooled.pvalue
    common = stats.chisquare(observed, expected * observed.sum() / expected.sum())
    return min(pooled.pvalue, common.pvalue)


def binned_p_value(samples, rows, q, s, centre):
    """For widths too wide to list: test the joint law of the word and a bin of each coordinate."""
    cuts = [np.floor(x + s * np.array([-0.5, -0.2, 0, 0.2, 0.5])).astype(int) for x in centre]
    masses = [
        [_bin_masses(residue, q, s, x, cut) for residue in range(q)]
        for x, cut in zip(centre, cuts, strict=True)
    ]
    weights = {
        word + bins: math.prod(mass[a][b] for mass, a, b in zip(masses, word, bins, strict=True))
        for word in span(rows, q)
        for bins in itertools.product(range(6), repeat=len(centre))
    }
    bins = [np.searchsorted(cut, column) for cut, column in zip(cuts, samples.T, strict=True)]
    return p_value(np.column_stack([samples % q, *bins]), weights)


def _bin_masses(residue, q, s, centre, cuts):
    if s > 10**5:  # the sums are integrals, to a relative (q / s)^2
        ends = cuts - (cuts - residue) % q + q / 2 - centre
        return np.diff([-1, *special.erf(math.sqrt(math.pi) * ends / s), 1])
    points = residue + q * np.arange(round((centre - 5 * s) / q), round((centre + 5 * s) / q))
    weights = np.exp(-math.pi * ((points - centre) / s) ** 2)
    return np.bincount(np.searchsorted(cuts, points), weights, minlength=6)
