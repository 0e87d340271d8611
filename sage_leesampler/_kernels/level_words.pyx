"""Step 1 by levels: a uniform lower word of some kind, then a top level with given weights."""

cimport cython
from cpython.exc cimport PyErr_CheckSignals
from libc.stdint cimport int32_t, int64_t, uint8_t, uint32_t, uint64_t

from .compiler cimport (
    four_copies, four_words, inlined, popcount, prefetch, trailing_zeros, vectorised
)
from .inversion cimport Bits, spare_word, uniform_below
from .planes cimport Chain, Planes, add_planes, aligned, eliminate, numbered_word, split
from .profile_words cimport Choice, WordSource

import numpy as np


# The parity checks of one lower word, in echelon form.
cdef struct Checks:
    Py_ssize_t on_free, count  # the first `on_free` have their pivots in free coordinates
    const uint64_t* rows
    const uint64_t* pivots


@cython.final
cdef class LevelWords(WordSource):
    """
    Class k has the lower words ``numbers[spans[k, 0]:][:spans[k, 1]]``, and in each group g,
    ``far_counts[k, g]`` coordinates in the far class.

    If ``arranged[k]``, those are placed at random until the parity checks hold. Otherwise top
    levels that pass the checks are drawn until the counts are right. With ``keep``, the checks of
    all lower words are prepared now, and not at each draw.
    """

    cdef Planes planes
    cdef const int64_t[::1] numbers
    cdef const int64_t[:, ::1] spans
    cdef const int32_t[:, ::1] far_counts
    cdef const uint8_t[::1] arranged
    cdef uint64_t[:, ::1] kept
    cdef Py_ssize_t record  # its length: the two counts of checks, planes, masks, checks and pivots

    def __init__(self, Planes planes, n, numbers, spans, far_counts, arranged, bint keep):
        self.planes, self.n, self.numbers = planes, n, numbers
        self.spans, self.far_counts, self.arranged = spans, far_counts, arranged
        cdef Chain c = planes.chain
        self.record = 2 + c.width * (c.levels + c.groups + 2 + 2 * c.checks)
        self.scratch = self.record + c.width * (4 * c.checks + 16) + (2 << c.levels) + n + 4
        self.kept = None
        if keep:
            self.keep()

    cdef int keep(self) except -1:
        cdef uint64_t[::1] scratch = np.empty(self.scratch, dtype=np.uint64)
        cdef Py_ssize_t i
        self.kept = np.empty((self.numbers.shape[0], self.record), dtype=np.uint64)
        for i in range(self.numbers.shape[0]):
            PyErr_CheckSignals()
            prepare(&self.planes.chain, self.numbers[i], &self.kept[i, 0], &scratch[0])
        return 0

    cdef int begin(self, Choice* choice, Bits* bits) except -1 nogil:
        cdef uint64_t rank = 0
        cdef Py_ssize_t line
        uniform_below(bits, self.spans[choice.which, 1], &rank)
        rank += self.spans[choice.which, 0]
        choice.number, choice.symmetry = &self.numbers[rank], 0
        if self.kept is None:
            prefetch(choice.number)
        else:
            for line in range(self.record // 8 + 1):
                prefetch(&self.kept[rank, 0] + 8 * line)
        return 0

    cdef int draw(self, const Choice* choice, uint32_t* word, Bits* bits) except -1 nogil:
        cdef const Chain* c = &self.planes.chain
        cdef Py_ssize_t i, w, level, width = c.width
        cdef const int32_t* far_counts = &self.far_counts[choice.which, 0]
        cdef uint64_t* record = <uint64_t*>(word + 2 * self.n)
        cdef uint64_t* far = record + self.record
        cdef uint64_t* rest = far + width
        if self.kept is None:
            prepare(c, choice.number[0], record, rest)
        else:
            record = &self.kept[choice.number - &self.numbers[0], 0]
        cdef const uint64_t* planes = record + 2
        cdef const uint64_t* masks = planes + c.levels * width
        cdef const uint64_t* free = masks + c.groups * width
        cdef const uint64_t* given = free + width  # one top level that the lower word allows
        cdef Checks checks = Checks(
            record[0], record[1], given + width, given + width + c.checks * width
        )
        cdef uint64_t random = 0
        cdef bint found = False

        if self.arranged[choice.which]:
            list_places(masks, c.groups, width, rest)
        while not found:
            if self.arranged[choice.which]:
                arrange(masks, c.groups, width, far_counts, rest, far, bits)
                passes(&checks, far, given, width, &found)
            else:
                for w in range(width):
                    spare_word(bits, far + w)
                solve(&checks, checks.on_free, checks.count, far, given, width)
                has_counts(masks, c.groups, width, far_counts, far, &found)
        for w in range(width):
            spare_word(bits, &random)
            far[w] ^= random & free[w]
        solve(&checks, 0, checks.on_free, far, given, width)

        for w in range(width):
            far[w] ^= given[w] ^ planes[(c.levels - 1) * width + w]  # now the top level itself
        for i in range(self.n):
            word[i] = 0
        for level in range(c.levels - 1):
            unpack(planes + level * width, level, word, self.n)
        unpack(far, c.levels - 1, word, self.n)
        return 0


cdef vectorised prepare(
    const Chain* c, uint64_t number, uint64_t* record, uint64_t* scratch
) noexcept nogil:
    if c.width == 1:  # the constant drops the inner loops
        prepare_word(c[0], number, record, scratch, 1)
    else:
        prepare_word(c[0], number, record, scratch, c.width)


cdef inline inlined prepare_word(
    Chain c, uint64_t number, uint64_t* record, uint64_t* scratch, Py_ssize_t width
) noexcept nogil:
    """Write the record of a lower word."""
    cdef uint64_t* planes = record + 2
    cdef uint64_t* masks = planes + c.levels * width
    cdef uint64_t* checks = masks + (c.groups + 2) * width
    cdef uint64_t* pivots = checks + c.checks * width
    cdef four_words* mask = aligned(scratch)
    cdef four_words* rows = mask + 3 * width
    cdef const uint64_t* among
    cdef uint64_t bits, none
    cdef Py_ssize_t side, i, w, kept, done = 0, left = c.checks
    numbered_word(&c, number, planes, width)
    add_planes(planes, c.shift, <uint64_t>-1, <uint64_t>-1, c.levels, width)
    split(&c, planes, masks, scratch, width)
    for i in range(left * width):
        rows[i] = four_copies(c.check[i])
    for side in range(2):
        among = c.valid if side else masks + c.groups * width
        for w in range(width):
            mask[w] = four_copies(among[w])
        eliminate(rows, left, mask, mask + width, width)
        kept = 0
        for i in range(left):  # rows with a pivot go to the checks, and the others go on
            none = <uint64_t>-1
            for w in range(width):
                rows[kept * width + w] = rows[i * width + w]
                checks[done * width + w] = (<uint64_t*>(rows + i * width + w))[0]
                bits = checks[done * width + w] & among[w]
                pivots[done * width + w] = bits & -bits & none
                none &= -<uint64_t>(not bits)
            kept += none & 1
            done += ~none & 1
        left, record[side] = kept, done


cdef vectorised solve(
    const Checks* checks, Py_ssize_t start, Py_ssize_t stop, uint64_t* far, const uint64_t* given,
    Py_ssize_t width,
) noexcept nogil:
    """Set the pivots of some checks so that these hold. No check has an earlier one's pivot."""
    cdef Py_ssize_t i, w
    cdef uint64_t ones, difference = far[0] ^ given[0]
    if width == 1:  # in a register, since each step waits for the last
        for i in reversed(range(start, stop)):
            difference ^= checks.pivots[i] & -<uint64_t>(popcount(checks.rows[i] & difference) & 1)
        far[0] = difference ^ given[0]
        return
    for i in reversed(range(start, stop)):
        ones = 0
        for w in range(width):
            ones += popcount(checks.rows[i * width + w] & (far[w] ^ given[w]))
        for w in range(width):
            far[w] ^= checks.pivots[i * width + w] & -(ones & 1)


cdef vectorised passes(
    const Checks* checks, const uint64_t* far, const uint64_t* given, Py_ssize_t width, bint* result
) noexcept nogil:
    """Whether the checks that miss the free coordinates hold."""
    cdef Py_ssize_t i, w
    cdef uint64_t ones, failed = 0
    for i in range(checks.on_free, checks.count):
        ones = 0
        for w in range(width):
            ones += popcount(checks.rows[i * width + w] & (far[w] ^ given[w]))
        failed |= ones
    result[0] = not failed & 1


cdef vectorised has_counts(
    const uint64_t* masks, Py_ssize_t groups, Py_ssize_t width, const int32_t* far_counts,
    const uint64_t* far, bint* result,
) noexcept nogil:
    cdef Py_ssize_t g, w
    cdef int32_t missing, wrong = 0
    for g in range(groups):
        missing = far_counts[g]
        for w in range(width):
            missing -= popcount(far[w] & masks[g * width + w])
        wrong |= missing
    result[0] = not wrong


cdef void list_places(
    const uint64_t* masks, Py_ssize_t groups, Py_ssize_t width, uint64_t* lists
) noexcept nogil:
    """Write for each group its size, and then its coordinates."""
    cdef Py_ssize_t g, w
    cdef uint64_t bits
    for g in range(groups):
        lists[0] = 0
        for w in range(width):
            bits = masks[g * width + w]
            while bits:
                lists[0] += 1
                lists[lists[0]] = 64 * w + trailing_zeros(bits)
                bits &= bits - 1
        lists += 1 + lists[0]


cdef inline int arrange(
    const uint64_t* masks, Py_ssize_t groups, Py_ssize_t width, const int32_t* far_counts,
    uint64_t* lists, uint64_t* far, Bits* bits,
) except -1 nogil:
    """Choose the far coordinates of each group, or the near ones if those are fewer."""
    cdef Py_ssize_t g, w, left, size
    cdef uint64_t place, pick = 0
    for w in range(width):
        far[w] = 0
    for g in range(groups):
        size, lists = lists[0], lists + 1
        for w in range(width if 2 * far_counts[g] > size else 0):
            far[w] |= masks[g * width + w]
        for left in range(size, max(far_counts[g], size - far_counts[g]), -1):
            uniform_below(bits, left, &pick)
            place = lists[pick]
            lists[pick] = lists[left - 1]
            lists[left - 1] = place
            far[place >> 6] ^= <uint64_t>1 << (place & 63)
        lists += size
    return 0


cdef vectorised unpack(
    const uint64_t* plane, int level, uint32_t* word, Py_ssize_t n
) noexcept nogil:
    cdef Py_ssize_t start = 0
    cdef uint32_t i, bits
    while start < n:
        bits = <uint32_t>(plane[start >> 6] >> (start & 32))
        for i in range(<uint32_t>min(n - start, <Py_ssize_t>32)):
            word[start + i] |= (bits >> i & 1) << level
        start += 32
