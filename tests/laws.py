"""Gaussian laws by brute force, and statistical tests, written without the package."""

import itertools
import math
from fractions import Fraction

import numpy as np
from scipy import special, stats

from truth import span, tally

LEVEL = 1e-5  # a seeded test of a right sampler has a p-value above this
REJECTED = 1e-9  # and one of a wrong sampler, below this

_FILLED = 20  # samples that a cell must expect, to be compared by itself
_POOLED = 0.1  # the most of a law that the other cells may hold
_POINT = 0.99  # a law with this much on one point counts as a point mass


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
    """
    Test rows against {row: weight}. A row that is not listed gives 0.

    This is the least p-value of three: Pearson's on the filled cells, which expect 20 samples
    each; the count of the other cells together; and the count of the lighter half of the law,
    which sees a small error that is spread over many cells, as that of a wrong width is.

    No error among the pooled cells can be seen, so they may hold at most a tenth of the law. One
    filled cell has none to be compared with, so it must hold 99%: such a law is a point mass,
    and is tested by its support. Any other call fails as powerless, whatever was drawn.
    """
    return _compare(*_cells(samples, weights))


def assert_follows(samples, weights, error=0.05):
    """
    Check that the samples pass, and that they would not with the share ``error`` of them moved.

    These go from the heavier half of the law to the lighter one, which splits ties too. There is
    no such control for a law that expects less than one sample off its heaviest point.
    """
    observed, shares = _cells(samples, weights)
    assert _compare(observed, shares) > LEVEL
    if len(samples) * shares[1:].sum() >= 1:
        rng, light = np.random.default_rng(1), _lighter_half(shares)
        moved = round(error * len(samples))
        observed[~light] -= rng.multivariate_hypergeometric(observed[~light], moved)
        observed[light] += rng.multinomial(moved, shares[light] / shares[light].sum())
        assert _compare(observed, shares) < REJECTED, "powerless: a wrong sampler passes too"


def size_for(weights, least=20_000, for_a_point=None):
    """Enough samples to fill this law's cells. A control needs ``least`` >= 36 / error^2."""
    shares = _shares(weights)[1]
    if shares[0] >= _POINT:
        return for_a_point or least
    last = max(1, np.searchsorted(shares.cumsum(), 1 - 0.9 * _POOLED))
    return max(least, 100 * math.ceil(1.1 * _FILLED / shares[last] / 100 - 1e-6))


def _shares(weights):
    """The rows and their probabilities, heaviest first."""
    shares = np.array(list(weights.values()), dtype=float)
    shares /= shares.sum()
    order = np.argsort(-shares.astype(np.float32), kind="stable")  # the last bits vary by machine
    rows = list(weights)
    return [rows[k] for k in order], shares[order]


def _lighter_half(shares):
    rough = shares.astype(np.float32).astype(float)
    return rough.cumsum() - rough / 2 > rough.sum() / 2


def _cells(samples, weights):
    """The counts and probabilities of the cells. The last one is for all unlisted rows."""
    (rows, shares), seen = _shares(weights), _tally(np.asarray(samples))
    observed = [seen.pop(row, 0) for row in rows]
    return np.array([*observed, sum(seen.values())]), np.append(shares, 0)


def _tally(samples):
    """Count the rows. Sorting one integer for each is much faster than sorting the rows."""
    if samples.dtype == np.int64 and len(samples):
        low = samples.min(axis=0)
        sizes = [int(b) - int(a) + 1 for a, b in zip(low, samples.max(axis=0), strict=True)]
        if math.prod(sizes) < 2**63:
            strides = np.cumprod([1, *sizes[:-1]])
            keys, counts = np.unique((samples - low) @ strides, return_counts=True)
            rows = keys[:, None] // strides % sizes + low
            return dict(zip(map(tuple, rows.tolist()), counts.tolist(), strict=True))
    return tally(samples)


def _compare(observed, shares):
    size = observed.sum()
    filled = size * shares >= _FILLED * (1 - 1e-9)
    mass = shares[filled].sum()
    assert mass >= (1 - _POOLED if filled.sum() > 1 else _POINT), (
        f"powerless: too few cells are compared; {size} samples fill {filled.sum()} of "
        f"{len(shares) - 1}, with {mass:.1%} of the law"
    )
    if observed[shares == 0].any():
        return 0.0
    # The count of a part is binomial; Pearson's statistic is for the filled cells, given their sum.
    values = [
        stats.binomtest(observed[part].sum(), size, min(shares[part].sum(), 1)).pvalue
        for part in (~filled, _lighter_half(shares))
    ]
    if filled.sum() > 1 and (total := observed[filled].sum()):
        values.append(stats.chisquare(observed[filled], total * shares[filled] / mass).pvalue)
    return min(values)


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
