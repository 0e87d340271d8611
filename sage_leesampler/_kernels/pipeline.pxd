from libc.stdint cimport int64_t, uint32_t

from .inversion cimport Bits

cdef enum:
    PADDING = 8  # handles are copied this many at a time


cdef struct Block:
    Py_ssize_t rows, n
    uint32_t* handles  # rows x (n + PADDING): which coset step 1 chose at each position
    uint32_t* states   # one word of scratch a row
    int64_t* points    # rows x n, from step 2


cdef class Stage:
    cdef readonly Py_ssize_t fixed_units  # 16-bit units that every row uses
    cdef readonly double spare_words      # a bound on the mean number of spare words a row

    cdef int run(self, Block* block, Bits* bits) except -1 nogil
