"""Step 1 on a trellis: the forward walk through one section."""

from libc.stdint cimport uint16_t, uint32_t
from libc.string cimport memcpy, memset

from .inversion cimport LOOKAHEAD, Bits, Table, choose, unlikely
from .pipeline cimport PADDING, Block, Stage

import numpy as np

LONGEST_SECTION = PADDING


cdef class SectionWalk(Stage):
    """
    Take each row along one edge out of its state, and write the edge's word from ``start`` on.

    Edge [state, k] is outcome k of row ``state`` of the table. It enters the state
    ``edges[state, k, 0]`` and carries ``words[edges[state, k, 1]]``. Sections must run from left
    to right.
    """

    cdef readonly Table table
    cdef const uint16_t[:, ::1] guide
    cdef const uint32_t[:, :, ::1] edges
    cdef const uint32_t[::1] words
    cdef Py_ssize_t start, length
    cdef int guide_bits

    def __init__(self, Table table, edges, words, start):
        self.table, self.edges = table, edges
        self.start, self.length = start, words.shape[1]
        self.words = np.append(words, np.zeros(PADDING, dtype=np.uint32))
        # With two to four cells an outcome, the lookahead nearly always reaches the right one.
        self.guide_bits = min((edges.shape[1] - 1).bit_length() + 1, 16)
        self.guide = table.guide(self.guide_bits, settled=False)
        if edges.shape[1] > 1:
            self.fixed_units, self.spare_words = 1, table.doubt

    cdef int run(self, Block* block, Bits* bits) except -1 nogil:
        cdef const uint16_t* coarse = self.table.thresholds.coarse
        cdef const uint16_t* guide = &self.guide[0, 0]
        cdef const uint16_t* uniforms = bits.fixed
        cdef const uint16_t* starts
        cdef const uint32_t* edge
        cdef uint32_t* states = block.states
        cdef uint32_t* target = block.handles + self.start
        cdef uint32_t u
        cdef Py_ssize_t row, state, k = 0, branches = self.edges.shape[1]
        bits.fixed += block.rows * self.fixed_units
        if self.start == 0:
            memset(states, 0, 4 * block.rows)
        for row in range(block.rows):
            state = states[row]
            if branches > 1:
                u = uniforms[row]
                k = guide[(state << 16 | u) >> (16 - self.guide_bits)]
                starts = coarse + state * (branches + LOOKAHEAD)
                if unlikely(starts[k + LOOKAHEAD] <= u):
                    k = self.search(state, u, bits)
                else:
                    k += (starts[k + 1] <= u) + (starts[k + 2] <= u)
                    if unlikely(u - starts[k] < self.table.thresholds.margin):
                        k = self.search(state, u, bits)
            edge = &self.edges[0, 0, 0] + 2 * (state * branches + k)
            states[row] = edge[0]
            # A copy of fixed size is two moves; the next section overwrites the excess.
            memcpy(target, &self.words[edge[1] * self.length], 4 * PADDING)
            target += block.n + PADDING
        return 0

    cdef Py_ssize_t search(self, Py_ssize_t state, uint32_t u, Bits* bits) except -1 nogil:
        return choose(&self.table.thresholds, state, u, bits)
