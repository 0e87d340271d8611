"""
Step 2: draw each coordinate from the coset of modulus * Z that step 1 chose for it.

Coordinate i is drawn relative to ``origins[i]``. So placed, a coset has a label, and
``bases[label]`` is its last point at or below the centre. Its points are counted outwards:
outcome 2z + side lies z steps below the base (side 0) or z + 1 steps above it (side 1).
"""

from libc.stdint cimport int8_t, int16_t, uint8_t, uint16_t, uint64_t

from .inversion cimport Bits, choose, unlikely
from .pipeline cimport PADDING, Block

import numpy as np

# A guide holds points in the narrowest type that fits, whose least value marks a miss.
ctypedef fused cell:
    int8_t
    int16_t
    int64_t

cdef enum:
    GUIDE_CELLS = 1 << 17  # for all labels together


cdef class Coordinates(Stage):
    """The coordinates of one modulus and width. ``places`` has a row, a Place, for each."""

    def __init__(self, places, origins, bases, modulus, Table table):
        self.places, self.origins, self.bases = places, origins, bases
        self.modulus, self.table = modulus, table


cdef class TabledCoordinates(Coordinates):
    """Invert the table's row for the label; a guide turns most uniforms straight into points."""

    cdef const uint8_t[::1] guide
    cdef int cell_size
    cdef bint scattered

    def __init__(self, places, origins, bases, modulus, Table table):
        super().__init__(places, origins, bases, modulus, table)
        self.fixed_units = len(places)
        self.spare_words = len(places) * table.doubt
        self.scattered = (places != np.arange(len(places))[:, None]).any()

        labels, outcomes = table.fine.shape
        self.handle_shift = min(max((GUIDE_CELLS // labels).bit_length() - 1, 6), 12)
        self.handle_shift = min(self.handle_shift, 32 - labels.bit_length())
        steps = np.array([steps_from_base(k >> 1, k & 1) for k in range(outcomes + 1)])
        points = bases[:, None] + modulus * steps
        reach = abs(points).max()
        points = points.astype(np.int8 if reach < 2**7 else np.int16 if reach < 2**15 else np.int64)
        points[:, outcomes] = np.iinfo(points.dtype).min
        guide = np.take_along_axis(points, table.guide(self.handle_shift, settled=True), axis=1)
        self.guide, self.cell_size = guide.ravel().view(np.uint8), guide.itemsize

    cdef int run(self, Block* block, Bits* bits) except -1 nogil:
        if self.cell_size == 1:
            return look_up(self, <const int8_t*>&self.guide[0], block, bits)
        if self.cell_size == 2:
            return look_up(self, <const int16_t*>&self.guide[0], block, bits)
        return look_up(self, <const int64_t*>&self.guide[0], block, bits)

    cdef int search(self, uint32_t handle, uint32_t u, Bits* bits, int64_t* point) except -1 nogil:
        cdef Py_ssize_t label = handle >> self.handle_shift
        cdef Py_ssize_t k = choose(&self.table.thresholds, label, u, bits)
        point[0] = self.bases[label] + self.modulus * steps_from_base(k >> 1, k & 1)
        return 0


cdef int look_up(
    TabledCoordinates self, const cell* guide, Block* block, Bits* bits
) except -1 nogil:
    cdef const Place* places = <const Place*>&self.places[0, 0]
    cdef const int64_t* origins = &self.origins[0]
    cdef const uint16_t* uniforms = bits.fixed
    cdef const uint32_t* handles = block.handles
    cdef int64_t* point = block.points
    cdef Py_ssize_t _, i, count = self.places.shape[0]
    cdef uint32_t handle
    cdef int shift = 16 - self.handle_shift
    cdef int64_t value, found = 0, miss = <cell>(<uint64_t>1 << (8 * sizeof(cell) - 1))
    cdef bint scattered = self.scattered  # compilers make a loop for each case
    bits.fixed += block.rows * count
    for _ in range(block.rows):
        for i in range(count):
            handle = handles[places[i].position if scattered else i]
            value = guide[handle + (uniforms[i] >> shift)]
            if unlikely(value == miss):
                self.search(handle, uniforms[i], bits, &found)
                value = found
            point[places[i].column if scattered else i] = origins[i] + value
        uniforms += count
        handles += block.n + PADDING
        point += block.n
    return 0
