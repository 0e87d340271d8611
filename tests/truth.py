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


@st.composite
def small_chains(draw, most_bits=12):
    """Binary generator rows for each level, and a shift. Some chains are nested, some closed."""
    levels = draw(st.integers(1, 4))
    n = draw(st.integers(1, most_bits // levels))
    rows = st.lists(st.lists(st.integers(0, 1), min_size=n, max_size=n), min_size=1, max_size=3)
    chain, nested = [draw(rows)], draw(st.booleans())
    for _ in range(levels - 1):
        chain.append(draw(rows) + chain[-1] * nested)
    shift = draw(st.lists(st.integers(-20, 20), min_size=n, max_size=n))
    return chain, shift if draw(st.booleans()) else [0] * n


def chain_words(chain, t=0):
    """The words c_0 + 2 c_1 + ... + t, as the rows of an array."""
    words = np.zeros((1, len(chain[0][0])), dtype=np.int64) + t
    for j, rows in enumerate(chain):
        words = (words[:, None] + (coset_words(rows, 2) << j)).reshape(-1, words.shape[1])
    return words % 2 ** len(chain)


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


def terms(polynomial):
    return {tuple(exponents): count for exponents, count in polynomial.dict().items()}


def assert_enumerators(code, t, words, methods):
    """Check each enumerator of code + t, by each method, against the list of its words."""
    q, n = int(code.modulus()), words.shape[1]
    weights = lee(words, q)
    profiles, complete = tally(lee_profiles(words, q)), tally(compositions(words, q))
    by_lee = np.bincount(weights.sum(axis=1), minlength=n * (q // 2) + 1).tolist()
    by_norm = np.bincount((weights**2).sum(axis=1), minlength=n * (q // 2) ** 2 + 1).tolist()
    by_hamming = np.bincount((words != 0).sum(axis=1), minlength=n + 1).tolist()
    for algorithm in methods:
        how = {"t": t, "algorithm": algorithm}
        assert code.lee_weight_profiles(**how) == profiles
        assert terms(code.symmetrized_weight_enumerator(**how)) == profiles
        assert terms(code.complete_weight_enumerator(**how)) == complete
        assert code.lee_weight_distribution(**how) == by_lee
        assert code.euclidean_weight_distribution(**how) == by_norm
        assert terms(code.lee_weight_enumerator(**how)) == {
            (len(by_lee) - 1 - w, w): count for w, count in enumerate(by_lee) if count
        }
        if not np.any(t):
            assert code.weight_distribution(algorithm=algorithm) == by_hamming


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
