"""Step 2 at wide widths: the integer sampler whose one table row serves every centre."""

cimport cython
from libc.math cimport M_LN2
from libc.stdint cimport int64_t, uint16_t, uint32_t, uint64_t

from .coordinates cimport Coordinates, Row, next_row, steps_from_base
from .inversion cimport Bits, choose, extend, is_above, is_below, spare_word, unlikely
from .pipeline cimport Block
from .weights cimport power_of_half

import numpy as np

cdef enum:
    GUIDE_BITS = 13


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
    cdef const uint16_t[::1] guide
    cdef const uint16_t[::1] sure  # by h: 15-bit uniforms below this accept whatever low is
    cdef double rate
    cdef int low_bits
    cdef Py_ssize_t units

    def __init__(self, *layout, fractions, rate, low_bits, acceptance):
        super().__init__(*layout)
        self.fractions, self.acceptance = fractions, acceptance
        self.rate, self.low_bits = rate, low_bits
        self.guide = self.table.guide(GUIDE_BITS, settled=True)[0]
        # exp(-y) >= 1 - y. Here and below, a slack of 2^-15 covers all rounding.
        high_rate = rate * M_LN2 * 4.0**low_bits
        sure = 32768 * (1 - high_rate * (2 * np.arange(self.table.thresholds.outcomes) + 1)) - 1
        self.sure = np.append(sure.clip(0), 0).astype(np.uint16)

        self.units = 2 + (low_bits + 15) // 16
        self.fixed_units = self.places.shape[0] * self.units
        # There are 2^low_bits / width rejections a draw. Each takes a word or two, a few one more.
        rejections = (high_rate / np.pi) ** 0.5
        self.spare_words = self.places.shape[0] * (
            rejections * (1.1 + (low_bits > 32) + 4 * rejections) + 2 * self.table.doubt
        )

    cdef int run(self, Block* block, Bits* bits) except -1 nogil:
        cdef Row row = self.first_row(block, bits)
        cdef const uint16_t* guide = &self.guide[0]
        cdef const uint16_t* sure = &self.sure[0]
        cdef const uint16_t* u
        cdef Py_ssize_t _, i, label, units = self.units, count = self.places.shape[0]
        cdef int64_t h, stride = <int64_t>1 << self.low_bits
        cdef int64_t* x
        for _ in range(block.rows):
            # First the steps from the base, then the points: one loop would run out of registers.
            u = row.uniforms
            for i in range(count):
                x = &row.point[row.places[i].column]
                h = guide[u[0] >> (16 - GUIDE_BITS)]
                if unlikely(u[1] >> 1 >= sure[h]):
                    self.persist(row.handles[row.places[i].position], u, bits, x)
                else:
                    x[0] = steps_from_base(h * stride + (joined(u + 2) & (stride - 1)), u[1] & 1)
                u += units
            for i in range(count):
                x = &row.point[row.places[i].column]
                label = row.handles[row.places[i].position]
                x[0] = row.origins[i] + self.bases[label] + self.modulus * x[0]
            next_row(&row, block.n, self.fixed_units)
        return 0

    cdef int persist(
        self, Py_ssize_t label, const uint16_t* u, Bits* bits, int64_t* steps
    ) except -1 nogil:
        """Judge a proposal in full, and make new ones until one is accepted."""
        cdef uint32_t for_h = u[0], for_test = u[1]
        cdef uint64_t word = joined(u + 2)
        cdef int64_t h, low, side
        while True:
            h = self.guide[for_h >> (16 - GUIDE_BITS)]
            if h == self.table.thresholds.outcomes:
                h = choose(&self.table.thresholds, 0, for_h, bits)
            low, side = word & ((<uint64_t>1 << self.low_bits) - 1), for_test & 1
            if self.accepts(label, h << self.low_bits, low, side, for_test >> 1, bits):
                steps[0] = steps_from_base((h << self.low_bits) + low, side)
                return 0
            spare_word(bits, &word)
            for_h, for_test = word >> 48, word >> 32 & 0xffff
            if self.low_bits > 32:
                spare_word(bits, &word)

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


cdef inline uint64_t joined(const uint16_t* units) noexcept nogil:
    """Join four units, the first lowest; callers drop the bits past their own. It is one load."""
    return units[0] | <uint64_t>units[1] << 16 | <uint64_t>units[2] << 32 | <uint64_t>units[3] << 48
