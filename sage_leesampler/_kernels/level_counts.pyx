"""
Enumeration by levels: for each lower word, a sum over the top level or over its parity checks.

A word's key is that of its groups' near classes, plus a delta for each bit in a group's mask.
"""

from libc.stdint cimport int64_t, uint64_t
from libc.stdlib cimport qsort

from .compiler cimport four_copies, four_words, inlined, popcount, trailing_zeros, vectorised
from .planes cimport Chain, Planes, add_planes, eliminate, numbered_word, split
from .tally cimport Table, Tally, count_of

import numpy as np

cdef enum:
    ROUND = 8192  # words, for which the tally makes room at once


cdef struct Job:
    Chain chain
    const uint64_t* near    # a key for each group, and one for the free coordinates
    const uint64_t* deltas  # a key for each group
    const uint64_t* top     # generators of the top level, or NULL to sum over the checks
    Py_ssize_t dimension    # of the top level
    uint64_t number, inner, stop
    Table* table
    int64_t* bins           # for short keys, in place of the table
    int64_t* marks          # if sums are kept apart: each word's dimension and first term
    uint64_t* scratch


def count(
    Planes planes, const uint64_t[:, ::1] near, const uint64_t[:, ::1] deltas,
    const uint64_t[:, ::1] top, uint64_t number, uint64_t inner, uint64_t stop, int64_t fuel,
    Tally tally, int64_t[::1] bins, int64_t[:, ::1] marks,
):
    """
    Go on from term ``inner`` of the lower word ``number`` for about ``fuel`` terms.

    Without ``top``, the terms are the checks that vanish on the free coordinates, each with the
    sign that the word gives it. Return where to go on.
    """
    cdef Chain c = planes.chain
    cdef Job job = Job(c, &near[0, 0], &deltas[0, 0], NULL, 0, number, inner, stop, &tally.table,
                       NULL, NULL, NULL)
    if top is not None:
        job.top, job.dimension = &top[0, 0], top.shape[0]
    if bins is not None:
        job.bins = &bins[0]
    if marks is not None:
        job.marks = &marks[0, 0]
    cdef uint64_t[::1] scratch = np.empty(
        c.width * (2 * c.levels + 5 * (c.groups + c.checks + 4) + job.dimension)
        + (1 << c.levels) + c.groups + 2 * near.shape[1],
        dtype=np.uint64,
    )
    job.scratch = &scratch[0]
    with nogil:
        while job.number < stop and fuel > 0:
            tally.reserve(ROUND)
            run_round(&job)
            fuel -= ROUND
    return job.number, job.inner


cdef vectorised run_round(Job* job) noexcept nogil:
    if job.chain.width == 1 and job.table.key_words == 1:  # constants drop the inner loops
        visit_words(job, 1, 1)
    else:
        visit_words(job, job.chain.width, job.table.key_words)


cdef inline inlined visit_words(Job* job, Py_ssize_t width, Py_ssize_t key_words) noexcept nogil:
    cdef Chain c = job.chain
    cdef Py_ssize_t lane, i, w, dimension, room = ROUND, size = c.levels * width
    cdef Py_ssize_t planes = (c.groups + 2) * width
    cdef uint64_t* word = job.scratch
    cdef uint64_t* shifted = word + size
    cdef uint64_t* masks = shifted + size
    cdef uint64_t* rows = masks + 4 * planes
    cdef uint64_t* free = rows + 4 * c.checks * width
    cdef uint64_t* basis = free + 8 * width
    cdef uint64_t* rest = basis + (c.checks + job.dimension + 1) * width
    cdef uint64_t meets

    numbered_word(&c, job.number, word, width)
    while True:
        for lane in range(4):
            for i in range(size):
                shifted[i] = word[i]
            add_planes(shifted, c.shift, <uint64_t>-1, <uint64_t>-1, c.levels, width)
            split(&c, shifted, masks + lane * planes, rest, width)
            for w in range(width):
                free[4 * w + lane] = masks[lane * planes + c.groups * width + w]
            if job.number + lane + 1 < job.stop:
                i = trailing_zeros(job.number + lane + 1)
                add_planes(word, c.steps + i * size, <uint64_t>-1, c.carries, c.levels, width)
        if not job.top:
            for i in range(c.checks * width):
                (<four_words*>rows)[i] = four_copies(c.check[i])
            eliminate(
                <four_words*>rows, c.checks, <four_words*>free, <four_words*>free + width, width
            )

        for lane in range(4):
            dimension = job.dimension
            for i in range(0 if job.top else c.checks):
                meets = 0
                for w in range(width):
                    basis[dimension * width + w] = rows[4 * (i * width + w) + lane]
                    meets |= rows[4 * (i * width + w) + lane] & free[4 * w + lane]
                dimension += not meets
            if job.marks and not job.inner:
                job.table.first = job.table.size
                job.marks[0], job.marks[1] = dimension, job.table.size
                job.marks += 2
            visit_terms(
                job, job.top if job.top else basis, dimension, masks + lane * planes, rest, &room,
                width, key_words,
            )
            if job.inner >> dimension:
                job.number, job.inner = job.number + 1, 0
            room -= 16  # the elimination takes about as long as this many terms
            if room <= 0 or job.number == job.stop:
                return


cdef inline inlined visit_terms(
    Job* job, const uint64_t* basis, Py_ssize_t dimension, const uint64_t* masks,
    uint64_t* scratch, Py_ssize_t* room, Py_ssize_t width, Py_ssize_t key_words,
) noexcept nogil:
    """Take the span of a basis in Gray order, for as long as there is room."""
    cdef Py_ssize_t g, k, w, i, ones, used = 0, groups = job.chain.groups
    cdef const uint64_t* far = masks + (groups + 1) * width
    cdef const uint64_t* deltas = job.deltas
    cdef uint64_t one_word[3]
    cdef bint small = width == 1 and key_words == 1, signs = not job.top
    cdef uint64_t* occupied = scratch
    cdef uint64_t* y = &one_word[0] if small else scratch + groups
    cdef uint64_t* base = y + width
    cdef uint64_t* key = base + key_words
    cdef uint64_t inner = job.inner, stop = min(<uint64_t>1 << dimension, inner + room[0])
    cdef int64_t* bins = job.bins
    cdef Table table = job.table[0]

    for k in range(key_words):
        base[k] = 0
    for g in range(groups + 1):
        ones = 0
        for w in range(width):
            ones += popcount(masks[g * width + w])
        for k in range(key_words):
            base[k] += ones * job.near[g * key_words + k]
        if g < groups:
            occupied[used] = g
            used += ones > 0
    for w in range(width):
        y[w] = 0 if signs else far[w]
        for i in range(dimension if inner else 0):
            y[w] ^= basis[i * width + w] & -((inner ^ inner >> 1) >> i & 1)

    room[0] -= stop - inner
    while True:
        for k in range(key_words):
            key[k] = base[k]
        for i in range(used):
            g, ones = occupied[i], 0
            for w in range(width):
                ones += popcount(y[w] & masks[g * width + w])
            for k in range(key_words):
                key[k] += ones * deltas[g * key_words + k]
        ones = 0
        for w in range(width):
            ones += popcount(y[w] & far[w])
        if bins:
            bins[key[0]] += 1 - 2 * (ones & signs)
        else:
            count_of(&table, key, key_words, key_words + 1)[0] += 1 - 2 * (ones & signs)
        inner += 1
        if inner == stop:
            break
        for w in range(width):
            y[w] ^= basis[trailing_zeros(inner) * width + w]
    job.inner, job.table.size = inner, table.size


def classify(Tally trie, uint64_t[:, ::1] terms, const int64_t[:, ::1] marks):
    """
    Return a node of the trie for each word. Words share one only if their sums are the same.

    The key of a node is the number of its parent, and a term. Roots have the parent -1, and the
    dimension in the term's first word.
    """
    cdef Py_ssize_t i, k, w, stop, width = terms.shape[1]
    nodes = np.empty(marks.shape[0], dtype=np.int64)
    cdef int64_t[::1] node = nodes
    cdef uint64_t[::1] key = np.empty(width + 1, dtype=np.uint64)
    with nogil:
        for i in range(marks.shape[0]):
            stop = marks[i + 1, 1] if i + 1 < marks.shape[0] else terms.shape[0]
            qsort(&terms[marks[i, 1], 0], stop - marks[i, 1], 8 * width, by_first_word)
            trie.reserve(1 + stop - marks[i, 1])
            for w in range(width):
                key[w + 1] = 0
            key[0], key[1] = <uint64_t>-1, marks[i, 0]
            descend(&trie.table, &key[0])
            for k in range(marks[i, 1], stop):
                if terms[k, width - 1]:
                    for w in range(width):
                        key[w + 1] = terms[k, w]
                    descend(&trie.table, &key[0])
            node[i] = key[0]
    return nodes


cdef inline void descend(Table* trie, uint64_t* key) noexcept nogil:
    key[0] = (count_of(trie, key, trie.key_words, trie.width) - trie.rows - 1) // trie.width


cdef int by_first_word(const void* a, const void* b) noexcept nogil:
    cdef uint64_t x = (<const uint64_t*>a)[0], y = (<const uint64_t*>b)[0]
    return (x > y) - (x < y)
