"""Gaussian laws by brute force, and statistical tests, written without the package."""

import itertools
import math
from fractions import Fraction

import numpy as np
from scipy import special, stats

from truth import span

LEVEL = 1e-5  # a seeded test of a right sampler has a p-value above this
REJECTED = 1e-9  # and one of a wrong sampler, below this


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


def word_law(words, q, s, centre=0):
    """The law mod q of the points of qZ^n + words with the weight rho_s(x - centre)."""
    squares = (words[..., None] + q * np.arange(-12, 13) - np.reshape(centre, (-1, 1))) ** 2
    least = squares.min(axis=2)
    masses = np.exp(-math.pi * (squares - least[..., None]) / s**2).sum(axis=2).prod(axis=1)
    masses *= np.exp(-math.pi * (least.sum(axis=1) - least.sum(axis=1).min()) / s**2)
    return dict(zip(map(tuple, words.tolist()), masses, strict=True))


def norm_p_value(samples, profiles, s, terms=500):
    """Test squared norms against the theta series of a code with these profiles and even q."""
    q = 2 * len(next(iter(profiles))) - 2
    points = [np.arange(j - 24, 25, q) ** 2 for j in range(q // 2 + 1)]
    thetas = [np.bincount(x, np.exp(-math.pi * x / s**2))[:terms] for x in points]
    law = np.zeros(terms)
    for profile, count in profiles.items():
        series = np.array([float(count)])
        for j in np.repeat(np.arange(len(profile)), profile):
            series = np.convolve(series, thetas[j])[:terms]
        law += series
    norms = (samples**2).sum(axis=1, keepdims=True)
    return p_value(norms, {(k,): weight for k, weight in enumerate(law)})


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
