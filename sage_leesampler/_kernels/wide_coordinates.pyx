"""Step 2 at wide widths: the integer sampler whose one table row serves every centre."""

cimport cython
from libc.math cimport M_LN2
from libc.stdint cimport int64_t, uint16_t, uint32_t, uint64_t

from .coordinates cimport Coordinates, Row, next_row, steps_from_base
from .compiler cimport unlikely
from .inversion cimport Bits, choose, extend, is_above, is_below, spare_word
from .pipeline cimport Block
from .weights cimport power_of_half

import numpy as np

cdef enum:
    GUIDE_BITS = 14


cdef struct Shortcut:
    const uint16_t* guide  # pairs: h, and the 16 bits below which it is accepted whatever low is
    const int64_t* bases
    int64_t modulus, stride
    Py_ssize_t units


@cython.final
cdef class WideCoordinates(Coordinates):
    """
    Rejection sampling, where a distance of d steps has the weight 2^(-rate d^2).

    A proposal is a side and z = h 2^low_bits + low. Here low is uniform, and the table gives
    h >= 0 the weight of the distance h 2^low_bits. It is accepted with the weight of its point
    over the weight of h. The centre lies ``fractions[label]`` steps above the base. The refiner
    gets the true probability of acceptance from ``acceptance``, in the context (label, z, side).
    """

    cdef readonly object acceptance
    cdef const double[::1] fractions
    cdef const uint16_t[:, ::1] guide
    cdef double rate
    cdef int low_bits
    cdef Py_ssize_t units

    def __init__(self, *layout, fractions, rate, low_bits, acceptance):
        super().__init__(*layout)
        self.fractions, self.acceptance = fractions, acceptance
        self.rate, self.low_bits = rate, low_bits
        h = self.table.guide(GUIDE_BITS, settled=True)[0]
        # exp(-y) >= 1 - y. Here and below, a slack of 2^-15 covers all rounding.
        high_rate = rate * M_LN2 * 4.0**low_bits
        sure = (32768 * (1 - high_rate * (2 * h + 1.0)) - 1).clip(0).astype(np.uint16)
        self.guide = np.column_stack([h, 2 * sure * (h < self.table.thresholds.outcomes)])

        self.units = 2 + (low_bits + 15) // 16
        self.fixed_units = self.places.shape[0] * self.units
        # There are 2^low_bits / width rejections a draw. Each takes a word or two, a few one more.
        rejections = (high_rate / np.pi) ** 0.5
        self.spare_words = self.places.shape[0] * (
            rejections * (1.1 + (low_bits > 32) + 4 * rejections) + 2 * self.table.doubt
        )

    cdef int run(self, Block* block, Bits* bits) except -1 nogil:
        cdef Row row = self.first_row(block, bits)
        cdef Shortcut shortcut = Shortcut(
            &self.guide[0, 0], &self.bases[0], self.modulus, <int64_t>1 << self.low_bits, self.units
        )
        cdef Py_ssize_t _, i, count = self.places.shape[0]
        for _ in range(block.rows):
            i = 0
            while True:
                # The constant lets the compiler drop the indirection in the usual case.
                if self.scattered:
                    i = accept_from(row, i, count, shortcut, True)
                else:
                    i = accept_from(row, i, count, shortcut, False)
                if not unlikely(i < count):
                    break
                self.persist(row, i, bits)
                i += 1
            next_row(&row, block.n, self.fixed_units)
        return 0

    cdef int persist(self, Row row, Py_ssize_t i, Bits* bits) except -1 nogil:
        """Judge a proposal in full, and make new ones until one is accepted."""
        cdef const uint16_t* u = row.uniforms + i * self.units
        cdef Py_ssize_t label = row.handles[row.places[i].position]
        cdef uint32_t for_h = u[0], for_test = u[1]
        cdef uint64_t word = joined(u + 2)
        cdef int64_t high, low, side
        while True:
            high = self.guide[for_h >> (16 - GUIDE_BITS), 0]
            if high == self.table.thresholds.outcomes:
                high = choose(&self.table.thresholds, 0, for_h, bits)
            high <<= self.low_bits
            low, side = word & ((<uint64_t>1 << self.low_bits) - 1), for_test & 1
            if self.accepts(label, high, low, side, for_test >> 1, bits):
                break
            spare_word(bits, &word)
            for_h, for_test = word >> 48, word >> 32 & 0xffff
            if self.low_bits > 32:
                spare_word(bits, &word)
        self.store(row, i, label, steps_from_base(high + low, side))
        return 0

    cdef int accepts(
        self, Py_ssize_t label, int64_t high, int64_t low, int64_t side, uint64_t prefix, Bits* bits
    ) except -1 nogil:
        """Test a proposal against the uniform that starts with the 15 bits of prefix."""
        cdef double excess = low + (side + (1 - 2 * side) * self.fractions[label])
        cdef double x = self.rate * excess * (excess + 2 * high), y = x * M_LN2
        if prefix + 2 <= 32768 * (1 - y):
            return 1
        if prefix >= 32768 * (1 - y + y * y / 2) + 1:
            return 0
        # A rounded fraction moves x in proportion to rate * z, which is large only in the tail.
        cdef double error = self.table.error * (1 + self.rate * (high + low))
        cdef double probability = power_of_half(x)
        extend(bits, &prefix, 15)
        if is_above(prefix, probability, error):
            return 0
        if is_below(prefix, probability, error):
            return 1
        return self.refine(label, high + low, side, prefix, bits)

    cdef int refine(
        self, Py_ssize_t label, int64_t z, int64_t side, uint64_t prefix, Bits* bits
    ) except -1 with gil:
        return (<object>bits.refiner).invert(self.acceptance, (label, z, side), prefix) == 0


cdef inline Py_ssize_t accept_from(
    Row row, Py_ssize_t i, Py_ssize_t count, Shortcut s, bint scattered
) noexcept nogil:
    """Draw coordinates from i on, and return the first whose proposal is in doubt, or count."""
    cdef const uint16_t* u = row.uniforms + i * s.units
    cdef const uint16_t* cell
    cdef int64_t z
    while i < count:
        cell = s.guide + 2 * (<size_t>u[0] >> (16 - GUIDE_BITS))
        if unlikely(u[1] >= cell[1]):
            break
        z = cell[0] * s.stride + (joined(u + 2) & (s.stride - 1))
        row.point[row.places[i].column if scattered else i] = (
            row.origins[i] + s.bases[row.handles[row.places[i].position if scattered else i]]
            + s.modulus * steps_from_base(z, u[1] & 1)
        )
        u += s.units
        i += 1
    return i


cdef inline uint64_t joined(const uint16_t* units) noexcept nogil:
    """Join four units, the first lowest; callers drop the bits past their own. It is one load."""
    return units[0] | <uint64_t>units[1] << 16 | <uint64_t>units[2] << 32 | <uint64_t>units[3] << 48
