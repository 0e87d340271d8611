"""
The keys of one word plus each word of a fixed block.

Words hold symbols below some modulus. The key of the sum a + b of two symbols at coordinate i is
the row ``values[offsets[i] + a + b]``, and the keys of a word's coordinates add up.
"""

cimport cython
from libc.stdint cimport uint8_t

from .compiler cimport vectorised

import numpy as np

cdef enum:
    STRIP = 128  # bytes of lanes that stay in registers while the rows are added

TABLE_PADDING = STRIP


cdef class WordBlock:
    """Subclasses define ``fill``, which writes the keys of some lanes at the start of scratch."""

    cdef void fill(
        self, const uint32_t* word, Py_ssize_t start, Py_ssize_t count, uint64_t* scratch
    ) noexcept nogil:
        pass


@cython.final
cdef class ListedBlock(WordBlock):
    """Look up each coordinate of each word. ``symbols`` has the block's words as columns."""

    cdef const uint32_t[:, ::1] symbols

    def __init__(self, values, offsets, symbols):
        self.values, self.offsets, self.symbols = values, offsets, symbols
        self.lanes, self.key_words, self.lane_size = symbols.shape[1], values.shape[1], 8
        self.scratch_words = self.lanes * self.key_words

    cdef void fill(
        self, const uint32_t* word, Py_ssize_t start, Py_ssize_t count, uint64_t* scratch
    ) noexcept nogil:
        cdef Py_ssize_t i, j, w, words = self.key_words
        cdef const uint64_t* values
        cdef const uint32_t* symbols
        for j in range(count * words):
            scratch[j] = 0
        for i in range(self.symbols.shape[0]):
            values, symbols = &self.values[self.offsets[i] + word[i], 0], &self.symbols[i, start]
            if words == 1:
                for j in range(count):
                    scratch[j] += values[symbols[j]]
            else:
                for j in range(count):
                    for w in range(words):
                        scratch[j * words + w] += values[symbols[j] * words + w]


@cython.final
cdef class TabledBlock(WordBlock):
    """
    Add one row of ``table`` for each group of coordinates, a whole vector of lanes at a time.

    The symbols of the word in the columns ``groups[g]``, times ``strides[g]``, count the rows from
    ``firsts[g]``. The ``still`` columns are 0 all through the block; their keys go to every lane,
    times ``repeat``. The table ends with ``TABLE_PADDING`` spare bytes.
    """

    cdef const uint8_t[::1] table
    cdef const uint32_t[:, ::1] groups, strides
    cdef const uint32_t[::1] firsts, still
    cdef uint64_t repeat

    def __init__(self, values, offsets, table, lanes, groups, strides, firsts, still, repeat):
        self.values, self.offsets, self.table = values, offsets, table.view(np.uint8)
        self.lanes, self.key_words, self.lane_size = lanes, 1, table.itemsize
        self.groups, self.strides, self.firsts = groups, strides, firsts
        self.still, self.repeat = still, repeat
        self.scratch_words = (lanes * table.itemsize + STRIP) // 8 + 1 + len(firsts)

    cdef void fill(
        self, const uint32_t* word, Py_ssize_t start, Py_ssize_t count, uint64_t* scratch
    ) noexcept nogil:
        cdef Py_ssize_t g, i, row, groups = self.firsts.shape[0]
        cdef uint64_t* places = scratch + self.scratch_words - groups
        cdef const uint8_t* table = &self.table[start * self.lane_size]
        cdef uint64_t key = 0
        for i in range(self.still.shape[0]):
            key += self.values[self.offsets[self.still[i]] + word[self.still[i]], 0]
        key *= self.repeat
        for g in range(groups):
            row = self.firsts[g]
            for i in range(self.groups.shape[1]):
                row += word[self.groups[g, i]] * self.strides[g, i]
            places[g] = row * self.lanes
        if self.lane_size == 2:
            add_rows(<uint16_t*>scratch, count, <uint16_t>key, <uint16_t*>table, places, groups)
        elif self.lane_size == 4:
            add_rows(<uint32_t*>scratch, count, <uint32_t>key, <uint32_t*>table, places, groups)
        else:
            add_rows(scratch, count, key, <uint64_t*>table, places, groups)


cdef vectorised add_rows(
    lane* keys, Py_ssize_t count, lane key, const lane* table, const uint64_t* places,
    Py_ssize_t groups,
) noexcept nogil:
    cdef lane[STRIP] sums
    cdef const lane* row
    cdef size_t j, strip = STRIP // sizeof(lane)
    cdef Py_ssize_t g, done = 0
    while done < count:
        for j in range(strip):
            sums[j] = key
        for g in range(groups):
            row = table + places[g] + done
            for j in range(strip):
                sums[j] += row[j]
        for j in range(strip):
            keys[done + j] = sums[j]
        done += strip
