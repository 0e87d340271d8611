"""
Step 2: draw each coordinate from the coset of modulus * Z that its symbol names.

Each such coset has a label, and its points are counted outwards from the centre.
``bases[label]`` is the last point at or below the centre, and outcome 2z + side lies z steps
below that point (side 0) or z + 1 steps above it (side 1).
"""

from libc.math cimport M_LN2
from libc.stdint cimport int64_t, uint8_t, uint16_t, uint32_t, uint64_t

from .inversion cimport (
    UNGUIDED, Bits, Table, Thresholds, choose, extend, is_above, is_below, spare_word
)
from .pipeline cimport PADDING, Block, Stage
from .weights cimport power_of_half


cdef struct Place:
    uint32_t position     # of the coordinate's symbol in a codeword
    uint32_t column       # of the coordinate in a point
    uint32_t first_label  # that of symbol 0


cdef inline int64_t steps_from_base(int64_t z, int64_t side) noexcept nogil:
    return -(z ^ -side)


cdef class Coordinates(Stage):
    """The coordinates of one modulus and width. ``places`` has a row, a Place, for each."""

    cdef readonly Table table
    cdef const uint8_t[:, ::1] guide
    cdef int guide_bits
    cdef const uint32_t[:, ::1] places
    cdef const int64_t[::1] bases
    cdef int64_t modulus

    def __init__(self, places, bases, modulus, Table table, guide_bits):
        self.places, self.bases, self.modulus = places, bases, modulus
        self.table, self.guide, self.guide_bits = table, table.guide(guide_bits), guide_bits


cdef class TabledCoordinates(Coordinates):
    """Invert the table's row for each label."""

    cdef int64_t[UNGUIDED] offsets

    def __init__(self, *layout):
        super().__init__(*layout)
        self.fixed_units = self.places.shape[0]
        self.spare_words = self.places.shape[0] * self.table.doubt
        cdef int64_t k
        for k in range(min(self.table.thresholds.outcomes, <Py_ssize_t>UNGUIDED)):
            self.offsets[k] = self.modulus * steps_from_base(k >> 1, k & 1)

    cdef int run(self, Block* block, Bits* bits) except -1 nogil:
        cdef const uint8_t* guide = &self.guide[0, 0]
        cdef const Place* places = <const Place*>&self.places[0, 0]
        cdef const int64_t* bases = &self.bases[0]
        cdef const uint16_t* uniforms = bits.fixed
        cdef const uint32_t* symbols = block.symbols
        cdef int64_t* point = block.points
        cdef Py_ssize_t _, i, k, label, count = self.places.shape[0]
        cdef int shift = 16 - self.guide_bits
        cdef int64_t offset
        bits.fixed += block.rows * count
        for _ in range(block.rows):
            for i in range(count):
                label = places[i].first_label + symbols[places[i].position]
                k = guide[(label << 16 | uniforms[i]) >> shift]
                if k != UNGUIDED:
                    offset = self.offsets[k]
                else:
                    k = choose(&self.table.thresholds, label, uniforms[i], bits)
                    offset = self.modulus * steps_from_base(k >> 1, k & 1)
                point[places[i].column] = bases[label] + offset
            uniforms += count
            symbols += block.n + PADDING
            point += block.n
        return 0


cdef struct WideLaw:
    # The weight at a distance of d steps is 2^(-rate d^2).
    double rate
    int low_bits
    const Thresholds* high  # of h >= 0, weighted as the distance h 2^low_bits
    const uint8_t* guide
    int guide_shift


cdef class WideCoordinates(Coordinates):
    """
    The integer sampler for wide widths, whose one table row serves every centre.

    It proposes a side and z = h 2^low_bits + low, with h from the table and low uniform, and
    accepts with the weight of the point over the weight of h. The centre of a label lies
    ``fractions[label]`` steps above its base. The refiner gets the true probability of
    acceptance from ``acceptance``, in the context (label, z, side).
    """

    cdef WideLaw law
    cdef const double[::1] fractions
    cdef readonly object acceptance
    cdef Py_ssize_t units

    def __init__(self, *layout, fractions, rate, low_bits, acceptance):
        super().__init__(*layout)
        self.fractions, self.acceptance = fractions, acceptance
        self.law = WideLaw(
            rate, low_bits, &self.table.thresholds, &self.guide[0, 0], 16 - self.guide_bits
        )
        self.units = 2 + (low_bits + 15) // 16
        self.fixed_units = self.places.shape[0] * self.units
        # A proposal fails with probability below 2^low_bits / width, at a cost of three words.
        failure = 2.0**low_bits * (rate * M_LN2 / 3.14)**0.5
        self.spare_words = self.places.shape[0] * (4 * failure + 2 * self.table.doubt)

    cdef int run(self, Block* block, Bits* bits) except -1 nogil:
        cdef WideLaw law = self.law
        cdef const Place* places = <const Place*>&self.places[0, 0]
        cdef const uint16_t* uniforms = bits.fixed
        cdef const uint32_t* symbols = block.symbols
        cdef int64_t* point = block.points
        cdef Py_ssize_t _, i, label
        cdef uint32_t for_high, for_test
        cdef uint64_t low, retry = 0, low_mask = (<uint64_t>1 << law.low_bits) - 1
        cdef int64_t high, side, z
        cdef double excess, x
        bits.fixed += block.rows * self.fixed_units
        for _ in range(block.rows):
            for i in range(self.places.shape[0]):
                label = places[i].first_label + symbols[places[i].position]
                for_high, for_test = uniforms[0], uniforms[1]
                low = little_endian(uniforms + 2)  # may reach into bits that the mask drops
                uniforms += self.units
                while True:
                    high = law.guide[for_high >> law.guide_shift]
                    if high == UNGUIDED:
                        high = choose(law.high, 0, for_high, bits)
                    high <<= law.low_bits
                    side = for_test & 1
                    low &= low_mask
                    z = high + <int64_t>low
                    excess = <int64_t>low + (side + (1 - 2 * side) * self.fractions[label])
                    x = law.rate * excess * (excess + 2 * high)
                    # 2^-x >= 1 - x log(2), and the slack of 2^-15 covers all rounding.
                    if (for_test >> 1) + 2 <= 32768 - x * (32768 * M_LN2):
                        break
                    if self.accepts(x, for_test >> 1, label, z, side, bits):
                        break
                    spare_word(bits, &retry)
                    for_high, for_test = retry >> 48, retry >> 32 & 0xffff
                    spare_word(bits, &retry)
                    low = retry
                z = steps_from_base(z, side)
                point[places[i].column] = self.bases[label] + self.modulus * z
            symbols += block.n + PADDING
            point += block.n
        return 0

    cdef int accepts(
        self, double x, uint64_t prefix, Py_ssize_t label, int64_t z, int64_t side, Bits* bits
    ) except -1 nogil:
        """Whether the uniform that starts with the 15 bits of prefix is below 2^-x."""
        cdef double probability = power_of_half(x)
        # A rounded fraction moves x in proportion to rate * z, which is large only in the tail.
        cdef double error = self.table.error * (1 + self.law.rate * z)
        extend(bits, &prefix, 15)
        if is_above(prefix, probability, error):
            return 0
        if is_below(prefix, probability, error):
            return 1
        return self.refine(prefix, label, z, side, bits)

    cdef int refine(
        self, uint64_t prefix, Py_ssize_t label, int64_t z, int64_t side, Bits* bits
    ) except -1 with gil:
        return (<object>bits.refiner).invert(self.acceptance, (label, z, side), prefix) == 0


cdef inline uint64_t little_endian(const uint16_t* units) noexcept nogil:
    """Join four units, the first lowest, on any byte order. Compilers make this one load."""
    return units[0] | <uint64_t>units[1] << 16 | <uint64_t>units[2] << 32 | <uint64_t>units[3] << 48
