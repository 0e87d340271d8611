r"""
An information set of a coset, and the search through the words that are light on it.

The pivot coordinates of a Howell form fix a word, whether or not the code is free.
"""

import math
from collections.abc import Iterator
from functools import cache, cached_property, lru_cache

import numpy as np

from .._kernels.light_words import search
from .._kernels.word_block import WordBlock
from ..workers import Workers
from .counting.method import Coset
from .counting.statistics import Symmetry, Weight
from .counting.word_block import Layout, Symbols, listed_block, tabled_block
from .howell import HowellForm

_LONGEST_TAIL_RADIUS = 64
_MOST_TAILS = 2**15
_MOST_TABLE_BYTES = 2**24
_STEPS_PER_ROUND = 300_000
_LARGEST_RADIUS = 2**32 - 1  # the kernel holds weights in 32 bits


class InformationSet:
    """
    Takes the first coordinates in ``preference`` that give the smallest pivots.

    Every word whose weight on ``columns`` is at most ``radius`` has been seen.
    """

    def __init__(self, coset: Coset, weight: Weight, preference: np.ndarray) -> None:
        order = _pivots_first(coset.code, preference)
        self._coset, self._weight = coset.restricted(order), weight
        code = self._coset.code
        self.columns = order[code.columns]
        self.radius = -1
        self.steps = cache(self._steps)
        self._symmetric = bool(self._coset.stabiliser([Symmetry(code.q - 1, 0)]))
        # Unless one row alone decides each pivot coordinate, there is no fixed list of tails.
        on_pivots = np.vstack([code.rows, self._coset.leader])[:, code.columns]
        self._has_tails = np.count_nonzero(on_pivots) == len(code.rows)
        self._layout = Layout(code.n - len(code.rows), code.q, weight.key_range)

    def _words(self, radius: int) -> int:
        """Estimate how many words lie within a radius, by the saddle-point method."""
        rates, log_sums, variances = _tilted_sums(self._weight, tuple(self._coset.code.pivots))
        bounds = rates * radius + log_sums
        k = bounds.argmin()
        spread = math.sqrt(2 * math.pi * variances[k]) * -math.expm1(-rates[k])
        whole, part = divmod((bounds[k] - math.log(max(spread, 1))) / math.log(2), 1)
        return min(int(2 ** (part + 8)) << max(int(whole), 0) >> 8, self._coset.size)

    def _tail_radius(self, radius: int) -> int:
        """Return up to which weight the ways to finish a word are worth tabulating, or -1."""
        room = min(_MOST_TAILS, _MOST_TABLE_BYTES / self._layout.bytes_held)
        room = min(room, min(self._words(radius), 2**60) / 64 / self._weight.q)
        for tail_radius in range(_LONGEST_TAIL_RADIUS if self._has_tails else 0):
            room -= self._words(tail_radius)
            if room < 0 or tail_radius > radius:
                return tail_radius - 1 if tail_radius > 1 else -1
        return _LONGEST_TAIL_RADIUS - 1 if self._has_tails else -1

    def _steps(self, radius: int) -> int:
        """Estimate the cost of a round."""
        tail_radius, n = self._tail_radius(radius), self._weight.n
        nodes = self._words(radius - max(tail_radius, 0))
        if tail_radius < 0:
            nodes *= 1 + len(self.columns) // 4  # each is taken through its later zeros
        steps = self._words(radius) * int(1 + self._layout.bytes_read / 64) + nodes * (60 + 2 * n)
        return _STEPS_PER_ROUND + (steps << 64 * (radius > _LARGEST_RADIUS) >> self._symmetric)

    def search(self, radius: int, workers: Workers) -> Iterator[int]:
        """Yield now and then the least nonzero weight within a radius so far, or else 0."""
        this_round = _Round(
            self._coset, self._weight, self._symmetric, radius, self._tail_radius(radius)
        )
        stack = np.array([[*self._coset.shift, 0, 0]], dtype=np.uint32)
        steps = min(self.steps(radius), workers.task_steps(self.steps(radius), portable=True))
        while len(stack):
            count = min(len(stack), workers.breadth())
            tasks = ((steps, (stack[k::count], steps)) for k in range(count))
            weights, stacks = zip(*workers.map(this_round.run, tasks, portable=True), strict=True)
            # Shallow nodes go first, so that every task gets some and works on the deep ones.
            stack = np.concatenate(stacks)
            stack = stack[np.argsort(stack[:, -2], kind="stable")]
            yield min(filter(None, weights), default=0)
        self.radius = radius


def _pivots_first(code: HowellForm, preference: np.ndarray) -> np.ndarray:
    """Order the coordinates so that the Howell form has the fewest rows, or nearly."""
    chosen: list[int] = []
    rows, columns = code.rows[:, preference], preference
    while len(rows):
        gcds = np.gcd(np.gcd.reduce(rows, axis=0), code.q)
        order = np.argsort(gcds, kind="stable")
        form, columns = HowellForm(rows[:, order], code.q), columns[order]
        good = int(np.argmax([*(form.pivots != gcds.min()), True]))
        chosen += columns[form.columns[:good]].tolist()
        rows = form.rows[good:]
    return np.array(list(dict.fromkeys(chosen + preference.tolist())))


@lru_cache(maxsize=64)
def _tilted_sums(weight: Weight, pivots: tuple[int, ...]) -> np.ndarray:
    """Return rates r, and for the law exp(-r * weight) on the pivots, its log-sum and variance."""
    rates = np.geomspace(0.02 / weight.largest, 16, 48)
    sums = np.zeros((3, len(rates)))
    sums[0] = rates
    for pivot in set(pivots):
        weights = weight.of(np.arange(0, weight.q, pivot)).astype(np.float64)
        for k, rate in enumerate(rates):
            law = np.exp(-rate * weights)
            total = law.sum()
            variance = law @ (weights - law @ weights / total) ** 2 / total
            sums[1:, k] += pivots.count(pivot) * np.array([math.log(total), variance])
    return sums


class _Round:
    """The tables for one radius. They are built where they are used."""

    def __init__(
        self, coset: Coset, weight: Weight, symmetric: bool, radius: int, tail_radius: int
    ) -> None:
        self._arguments = coset, weight, symmetric, radius, tail_radius

    def __reduce__(self) -> tuple:
        return _Round, self._arguments

    @cached_property
    def _tables(self) -> tuple[np.ndarray, WordBlock, np.ndarray]:
        """The weights of the residues, the tails, and their lanes for each budget and row."""
        coset, weight, _, _, tail_radius = self._arguments
        code, weights = coset.code, weight.of(np.arange(weight.q))
        words, spent = np.zeros((1, code.n), dtype=np.int32), np.zeros(1, dtype=np.int64)
        ends = [1]  # from the last row up: how many words use no earlier row
        for row, pivot in zip(code.rows[::-1], code.pivots[::-1], strict=True):
            digits = 1 + np.flatnonzero(weights[pivot::pivot] <= tail_radius)
            added = weights[digits * pivot]
            which, later = np.nonzero(added[:, None] + spent <= tail_radius)
            multiples = (digits[:, None] * row % code.q).astype(np.int32)
            words = np.concatenate([words, (multiples[which] + words[later]) % code.q])
            spent = np.concatenate([spent, added[which] + spent[later]])
            ends.append(len(words))

        lists = [np.flatnonzero(spent <= budget) for budget in range(max(tail_radius, 0) + 1)]
        spans = np.empty((len(lists), len(ends), 2), dtype=np.intp)
        spans[..., 0] = np.cumsum([0, *map(len, lists[:-1])])[:, None]
        spans[..., 1] = spans[..., 0] + [np.searchsorted(each, ends[::-1]) for each in lists]
        words, symbols = words[np.concatenate(lists)], Symbols(0 * coset.leader, 1, code.q)
        if tail_radius < 0:
            return weights, listed_block(words, symbols, weight), spans
        varies = ~np.isin(np.arange(code.n), code.columns)
        return weights, tabled_block(words, symbols, weight, varies), spans

    def run(self, nodes: np.ndarray, steps: int) -> tuple[int, np.ndarray]:
        """Return the least nonzero weight found, or 0, and the nodes that are left."""
        coset, _, symmetric, radius, tail_radius = self._arguments
        code, (weights, tails, spans) = coset.code, self._tables
        room = len(code.rows) * np.count_nonzero(weights <= radius)
        stack = np.empty((len(nodes) + room, code.n + 2), dtype=np.uint32)
        stack[: len(nodes)] = nodes
        least, size = search(
            *(code.rows.astype(np.uint32), code.columns, weights, symmetric, radius),
            *(tails, spans, tail_radius, stack, len(nodes), steps, 30 + code.n),
        )
        return least, stack[:size].copy()
