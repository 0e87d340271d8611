from libc.stdint cimport uint32_t, uint64_t

# Residues mod q: machine words for q <= 2^30, Python integers for any q.
ctypedef fused residue:
    uint32_t
    object


cdef inline int subtract(
    residue[:, ::1] rows, Py_ssize_t target, residue factor, Py_ssize_t source,
    Py_ssize_t start, residue q,
) except -1:
    """Do rows[target] -= factor * rows[source] mod q from column start on; 0 < factor <= q."""
    cdef Py_ssize_t j, n = rows.shape[1]
    cdef uint32_t negated, scaled, value
    cdef uint32_t* x
    cdef uint32_t* y
    if residue is object:
        for j in range(start, n):
            if rows[source, j]:
                rows[target, j] = (rows[target, j] - factor * rows[source, j]) % q
    else:
        # Shoup's product: the estimated quotient is short by at most 1, so value < 3q < 2^32.
        negated = q - factor
        scaled = (<uint64_t>negated << 32) // q
        x, y = &rows[source, 0], &rows[target, 0]
        for j in range(start, n):
            value = y[j] + negated * x[j] - <uint32_t>(<uint64_t>scaled * x[j] >> 32) * q
            value -= q if value >= q else 0
            y[j] = value - (q if value >= q else 0)
    return 0


cdef inline int eliminate(
    residue[:, ::1] rows, Py_ssize_t pivot, Py_ssize_t other, Py_ssize_t column,
    Py_ssize_t start, residue q,
) except -1:
    """
    Run Euclid's algorithm on two rows until one of them has 0 in the column.

    A 0 in the pivot row stands for q. Return 1 if the gcd ends up in the other row.
    """
    cdef residue a = rows[pivot, column], b = rows[other, column]
    if not a:
        a = q
    while True:
        if b >= a:
            subtract(rows, other, b // a, pivot, start, q)
            b %= a
        if not b:
            return 0
        subtract(rows, pivot, a // b, other, start, q)
        a %= b
        if not a:
            return 1
