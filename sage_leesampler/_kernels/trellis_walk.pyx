"""Step 1 on a trellis: the forward walk through one section."""

from libc.stdint cimport uint16_t, uint32_t
from libc.string cimport memcpy, memset

from .inversion cimport Bits, Table, Thresholds, choose
from .pipeline cimport PADDING, Block, Stage

import numpy as np

LONGEST_SECTION = PADDING


cdef class SectionWalk(Stage):
    """
    Take each row along one edge out of its state, and write the edge's word from ``start`` on.

    Edge [state, k] is outcome k of row ``state`` of the table. It enters ``next_state[state, k]``
    and carries ``words[word[state, k]]``. Sections must run from left to right.
    """

    cdef readonly Table table
    cdef const uint32_t[:, ::1] next_state, word
    cdef const uint32_t[::1] words
    cdef Py_ssize_t start, length

    def __init__(self, Table table, next_state, word, words, start):
        self.table, self.next_state, self.word = table, next_state, word
        self.start, self.length = start, words.shape[1]
        self.words = np.append(words, np.zeros(PADDING, dtype=np.uint32))
        if table.thresholds.outcomes > 1:
            self.fixed_units, self.spare_words = 1, table.doubt

    cdef int run(self, Block* block, Bits* bits) except -1 nogil:
        cdef Thresholds table = self.table.thresholds
        cdef const uint32_t* next_state = &self.next_state[0, 0]
        cdef const uint32_t* word = &self.word[0, 0]
        cdef const uint32_t* words = &self.words[0]
        cdef const uint16_t* uniforms = bits.fixed
        cdef uint32_t* states = block.states
        cdef uint32_t* target = block.symbols + self.start
        cdef Py_ssize_t row, edge, length = self.length, stride = block.n + PADDING
        bits.fixed += block.rows * self.fixed_units
        if self.start == 0:
            memset(states, 0, 4 * block.rows)
        for row in range(block.rows):
            edge = states[row]
            if table.outcomes > 1:
                edge = edge * table.outcomes + choose(&table, edge, uniforms[row], bits)
            states[row] = next_state[edge]
            # A copy of fixed size is two moves; the next section overwrites the excess.
            memcpy(target, words + word[edge] * length, 4 * PADDING)
            target += stride
        return 0
