/* The kernels of plain.py, which documents them, in C for GCC and Clang.
 *
 * Every index is checked, so bad arguments raise an error and never touch other memory.
 */

#define NPY_NO_DEPRECATED_API NPY_2_0_API_VERSION
#define PY_SSIZE_T_CLEAN
#include <Python.h>
#include <numpy/arrayobject.h>
#include <stdint.h>
#include <string.h>

#define MOST_SLOTS 63
/* match() works on so many elements at a time, which then stay in the processor's first cache. */
#define BLOCK 64

/* ---- Arguments and results */

/* A contiguous array. One that is declared with ARRAY is let go of when its scope ends. */
typedef struct {
    PyArrayObject *object;
    npy_intp size;
    union {
        int64_t *ints;
        uint64_t *bits;
        int16_t *shorts;
        npy_bool *bools;
    };
} Array;

static void release(Array *array) { Py_XDECREF((PyObject *)array->object); }

#define ARRAY(name) __attribute__((cleanup(release))) Array name = {0}

static int hold(Array *array, PyObject *object) {
    if (!object) return 0;
    array->object = (PyArrayObject *)object;
    array->size = PyArray_SIZE(array->object);
    array->ints = PyArray_DATA(array->object);
    return 1;
}

static int as_ints(PyObject *given, Array *array) {
    return hold(array, PyArray_FROMANY(given, NPY_INT64, 1, 1, NPY_ARRAY_IN_ARRAY));
}

static int as_bits(PyObject *given, Array *array) {
    return hold(array, PyArray_FROMANY(given, NPY_UINT64, 1, 1, NPY_ARRAY_IN_ARRAY));
}

static int as_table(PyObject *given, Array *array) {
    return hold(array, PyArray_FROMANY(given, NPY_INT16, 2, 2, NPY_ARRAY_IN_ARRAY));
}

/* Integers of any sign and width, or just one, as the 64 bits that they spell. */
static int as_words(PyObject *given, Array *array) {
    int is_signed = PyArray_Check(given) && PyArray_TYPE((PyArrayObject *)given) == NPY_INT64;
    int flags = NPY_ARRAY_IN_ARRAY | NPY_ARRAY_FORCECAST;
    return hold(array, PyArray_FROMANY(given, is_signed ? NPY_INT64 : NPY_UINT64, 0, 1, flags));
}

static int make(Array *array, npy_intp size, int type) {
    return hold(array, PyArray_EMPTY(1, &size, type, 0));
}

static int make_zeros(Array *array, npy_intp size, int type) {
    return hold(array, PyArray_ZEROS(1, &size, type, 0));
}

static PyObject *result(Array *array) { return Py_NewRef((PyObject *)array->object); }

static PyObject *out_of_range(void) {
    return PyErr_Format(PyExc_IndexError, "an index is out of range");
}

static PyObject *misfit(void) {
    return PyErr_Format(PyExc_ValueError, "the arguments do not fit each other in size");
}

static inline int within(int64_t index, int64_t size) { return (uint64_t)index < (uint64_t)size; }

/* Counts a negative index from the end, and tells whether it is then in range. */
static inline int wrapped(int64_t *index, int64_t size) {
    if (*index < 0) *index += size;
    return within(*index, size);
}

/* ---- Text */

typedef struct {
    uint32_t hash, start, size, place; /* The place counts from 1, so that 0 is a free cell. */
} Cell;

static void release_cells(Cell **cells) { PyMem_Free(*cells); }

/* The cell of a chunk, or the free one where it belongs. `mask` is the number of cells less 1. */
static Cell *cell_of(Cell *cells, size_t mask, const char *text, Cell chunk) {
    for (size_t at = chunk.hash & mask;; at = (at + 1) & mask) {
        Cell *cell = cells + at;
        if (!cell->place || (cell->hash == chunk.hash && cell->size == chunk.size &&
                             !memcmp(text + cell->start, text + chunk.start, chunk.size)))
            return cell;
    }
}

/* Moves the cells into a table of four times the size. */
static int grow(Cell **cells, size_t *mask, const char *text) {
    size_t wider = 4 * *mask + 3;
    Cell *more = PyMem_Calloc(wider + 1, sizeof(Cell));
    if (!more) return 0;
    for (size_t at = 0; *cells && at <= *mask; at++)
        if ((*cells)[at].place) *cell_of(more, wider, text, (*cells)[at]) = (*cells)[at];
    PyMem_Free(*cells);
    *cells = more, *mask = wider;
    return 1;
}

static PyObject *chunks(PyObject *module, PyObject *args) {
    __attribute__((cleanup(release_cells))) Cell *cells = NULL;
    ARRAY(places);
    const char *text;
    Py_ssize_t size, count = 1;
    size_t mask = 255;
    if (!PyArg_ParseTuple(args, "y#", &text, &size)) return NULL;
    if (size > INT32_MAX) return misfit();
    for (Py_ssize_t at = 0; at < size; at++) count += text[at] == ' ';
    if (!make(&places, count, NPY_INT64)) return NULL;
    if (!grow(&cells, &mask, text)) return PyErr_NoMemory();

    uint32_t distinct = 0;
    for (Py_ssize_t n = 0, at = 0; n < count; n++, at++) {
        Cell chunk = {.start = at};
        uint64_t hash = 1;
        for (; at < size && text[at] != ' '; at++)
            hash = (hash ^ (unsigned char)text[at]) * 0x9E3779B97F4A7C15u;
        chunk.hash = hash >> 32, chunk.size = at - chunk.start;
        Cell *cell = cell_of(cells, mask, text, chunk);
        if (!cell->place) chunk.place = ++distinct, *cell = chunk;
        places.ints[n] = cell->place - 1;
        if (distinct > mask / 2 && !grow(&cells, &mask, text)) return PyErr_NoMemory();
    }

    PyObject *found = PyList_New(distinct);
    for (size_t at = 0; found && at <= mask; at++) {
        if (!cells[at].place) continue;
        PyObject *bytes = PyBytes_FromStringAndSize(text + cells[at].start, cells[at].size);
        if (!bytes || PyList_SetItem(found, cells[at].place - 1, bytes)) Py_CLEAR(found);
    }
    return found ? Py_BuildValue("ON", places.object, found) : NULL;
}

/* ---- Gathering and adding up */

static PyObject *ranges(PyObject *module, PyObject *args) {
    ARRAY(starts); ARRAY(counts); ARRAY(all);
    if (!PyArg_ParseTuple(args, "O&O&", as_ints, &starts, as_ints, &counts)) return NULL;
    if (starts.size != counts.size) return misfit();
    npy_intp total = 0;
    for (npy_intp n = 0; n < counts.size; n++)
        if (counts.ints[n] < 0 || __builtin_add_overflow(total, counts.ints[n], &total))
            return misfit();
    if (!make(&all, total, NPY_INT64)) return NULL;
    for (npy_intp n = 0, done = 0; n < counts.size; n++)
        for (int64_t step = 0; step < counts.ints[n]; step++)
            all.bits[done++] = starts.bits[n] + step;
    return result(&all);
}

static PyObject *pick(PyObject *module, PyObject *args) {
    ARRAY(values); ARRAY(places); ARRAY(at); ARRAY(picked);
    if (!PyArg_ParseTuple(args, "O&O&O&", as_ints, &values, as_ints, &places, as_ints, &at) ||
        !make(&picked, at.size, NPY_INT64))
        return NULL;
    for (npy_intp n = 0; n < at.size; n++) {
        int64_t index = at.ints[n];
        if (!wrapped(&index, places.size)) return out_of_range();
        index = places.ints[index];
        if (!wrapped(&index, values.size)) return out_of_range();
        picked.ints[n] = values.ints[index];
    }
    return result(&picked);
}

static PyObject *tally(PyObject *module, PyObject *args) {
    ARRAY(groups); ARRAY(at); ARRAY(counts);
    Py_ssize_t size;
    if (!PyArg_ParseTuple(args, "O&O&n", as_ints, &groups, as_ints, &at, &size) ||
        !make_zeros(&counts, size, NPY_INT64))
        return NULL;
    for (npy_intp n = 0; n < at.size; n++) {
        int64_t index = at.ints[n];
        if (!wrapped(&index, groups.size) || !within(groups.ints[index], counts.size))
            return out_of_range();
        counts.ints[groups.ints[index]]++;
    }
    return result(&counts);
}

static PyObject *sum_rows(PyObject *module, PyObject *args) {
    ARRAY(table); ARRAY(bounds); ARRAY(sums);
    PyObject *all;
    if (!PyArg_ParseTuple(args, "O&O!O&", as_table, &table, &PyTuple_Type, &all, as_ints, &bounds))
        return NULL;
    npy_intp rows = PyArray_DIM(table.object, 0), width = PyArray_DIM(table.object, 1);
    if (!hold(&sums, PyArray_ZEROS(2, ((npy_intp[]){bounds.size - 1, width}), NPY_INT64, 0)))
        return NULL;
    for (Py_ssize_t each = 0; each < PyTuple_Size(all); each++) {
        ARRAY(slots);
        if (!as_ints(PyTuple_GetItem(all, each), &slots)) return NULL;
        for (npy_intp group = 0; group < bounds.size - 1; group++) {
            int64_t start = bounds.ints[group], end = bounds.ints[group + 1];
            if (start < 0 || end > slots.size) return out_of_range();
            for (int64_t n = start, *sum = sums.ints + group * width; n < end; n++) {
                int64_t slot = slots.ints[n];
                if (!wrapped(&slot, rows)) return out_of_range();
                for (npy_intp column = 0; column < width; column++)
                    sum[column] += table.shorts[slot * width + column];
            }
        }
    }
    return result(&sums);
}

static PyObject *mix(PyObject *module, PyObject *args) {
    ARRAY(values); ARRAY(salt); ARRAY(hashes);
    if (!PyArg_ParseTuple(args, "O&O&", as_words, &values, as_words, &salt) ||
        !make(&hashes, values.size, NPY_UINT64))
        return NULL;
    if (salt.size != 1 && salt.size != values.size) return misfit();
    for (npy_intp n = 0, step = salt.size != 1; n < values.size; n++) {
        uint64_t mixed = values.bits[n] * 0x9E3779B97F4A7C15u + salt.bits[n * step];
        mixed = (mixed ^ mixed >> 31) * 0xBF58476D1CE4E5B9u;
        hashes.bits[n] = mixed ^ mixed >> 29;
    }
    return result(&hashes);
}

/* ---- Sets of tokens */

static PyObject *positions_in(const Array *bits) {
    ARRAY(found);
    npy_intp count = 0;
    for (npy_intp e = 0; e < bits->size; e++)
        if (bits->bits[e]) count += __builtin_popcountll(bits->bits[e]);
    if (!make(&found, count, NPY_INT64)) return NULL;
    for (npy_intp e = 0, n = 0; n < count; e++)
        for (uint64_t left = bits->bits[e]; left; left &= left - 1)
            found.ints[n++] = 64 * e + __builtin_ctzll(left);
    return result(&found);
}

static PyObject *positions(PyObject *module, PyObject *given) {
    ARRAY(bits);
    return as_bits(given, &bits) ? positions_in(&bits) : NULL;
}

static PyObject *are_set(PyObject *module, PyObject *args) {
    ARRAY(bits); ARRAY(at); ARRAY(flags);
    Py_ssize_t length;
    if (!PyArg_ParseTuple(args, "O&O&n", as_bits, &bits, as_ints, &at, &length) ||
        !make(&flags, at.size, NPY_BOOL))
        return NULL;
    if (length < 1 || !within((length - 1) >> 6, bits.size)) return misfit();
    for (npy_intp n = 0; n < at.size; n++) {
        int64_t index = at.ints[n] < 0 ? 0 : at.ints[n] < length ? at.ints[n] : length - 1;
        flags.bools[n] = bits.bits[index >> 6] >> (index & 63) & 1;
    }
    return result(&flags);
}

static PyObject *bits_of_keys(PyObject *module, PyObject *args) {
    ARRAY(order); ARRAY(bounds); ARRAY(keys); ARRAY(bits);
    if (!PyArg_ParseTuple(args, "O&O&O&", as_ints, &order, as_ints, &bounds, as_ints, &keys) ||
        !make_zeros(&bits, order.size / 64 + 2, NPY_UINT64))
        return NULL;
    for (npy_intp n = 0; n < keys.size; n++) {
        int64_t key = keys.ints[n];
        if (key < 0 || key >= bounds.size - 1) return out_of_range();
        int64_t start = bounds.ints[key], end = bounds.ints[key + 1];
        if (start < 0 || end > order.size) return out_of_range();
        for (int64_t place = start; place < end; place++) {
            int64_t token = order.ints[place];
            if (!within(token, order.size)) return out_of_range();
            bits.bits[token >> 6] |= (uint64_t)1 << (token & 63);
        }
    }
    return result(&bits);
}

/* ---- Phrases and patterns */

/* Where a value is in a sorted array, or -1. */
static npy_intp index_of(const Array *sorted, int64_t value) {
    npy_intp low = 0;
    for (npy_intp size = sorted->size; size > 1; size -= size / 2)
        low += sorted->ints[low + size / 2] <= value ? size / 2 : 0;
    return sorted->size && sorted->ints[low] == value ? low : -1;
}

static PyObject *walk(PyObject *module, PyObject *args) {
    ARRAY(moves); ARRAY(targets); ARRAY(keys); ARRAY(starts); ARRAY(lasts);
    if (!PyArg_ParseTuple(args, "O&O&O&O&", as_ints, &moves, as_ints, &targets, as_ints, &keys,
                          as_ints, &starts) ||
        !make(&lasts, starts.size, NPY_INT64))
        return NULL;
    if (targets.size != moves.size) return misfit();
    for (npy_intp n = 0; n < starts.size; n++) {
        uint64_t state = 0;
        lasts.ints[n] = -1;
        for (int64_t at = starts.ints[n]; within(at, keys.size); at++) {
            npy_intp move = index_of(&moves, state << 32 | keys.bits[at]);
            if (move < 0) break;
            if (targets.bits[move] & 1) lasts.ints[n] = at;
            state = targets.bits[move] >> 1;
        }
    }
    return result(&lasts);
}

typedef struct {
    Array steps[MOST_SLOTS];
    int count;
    unsigned long long optional, reported;
} Slots;

static void release_slots(Slots *slots) {
    for (int slot = 0; slot < MOST_SLOTS; slot++) release(&slots->steps[slot]);
}

/* Adds to `found` what the matches report that lie wholly in `size` elements from `start` on. */
static void match_block(const Slots *slots, const uint64_t *every, const uint64_t *inner,
                        npy_intp start, int size, uint64_t *found) {
    /* A zero stands before each row of `takes` and after `reached`, for the shifts to read. */
    uint64_t takes[MOST_SLOTS][BLOCK + 1], reached[BLOCK + 1];
    memcpy(reached, every + start, size * sizeof *reached);
    reached[size] = 0;

    /* Forward: the tokens that each slot can take, given the slots before it. */
    for (int slot = 0; slot < slots->count; slot++) {
        const uint64_t *step = slots->steps[slot].bits + start;
        const uint64_t *allowed = (slot ? inner : every) + start;
        uint64_t *taken = takes[slot] + 1, may_skip = -(slots->optional >> slot & 1), any = 0;
        taken[-1] = 0;
        for (int e = 0; e < size; e++) any |= taken[e] = reached[e] & step[e] & allowed[e];
        if (!(any | may_skip)) return;
        for (int e = 0; e < size; e++)
            reached[e] = taken[e] << 1 | taken[e - 1] >> 63 | (reached[e] & may_skip);
    }
    /* Backward: keep those from which the rest of the pattern can be finished. */
    for (int slot = slots->count - 1; slot >= __builtin_ctzll(slots->reported); slot--) {
        uint64_t *taken = takes[slot] + 1, may_skip = -(slots->optional >> slot & 1);
        for (int e = 0; e < size; e++) taken[e] &= reached[e] >> 1 | reached[e + 1] << 63;
        for (int e = 0; e < size; e++) reached[e] = taken[e] | (reached[e] & may_skip);
        if (slots->reported >> slot & 1)
            for (int e = 0; e < size; e++) found[start + e] |= taken[e];
    }
}

static PyObject *match(PyObject *module, PyObject *args) {
    __attribute__((cleanup(release_slots))) Slots slots = {0};
    ARRAY(every); ARRAY(inner); ARRAY(found);
    PyObject *steps;
    if (!PyArg_ParseTuple(args, "O!KKO&O&", &PyTuple_Type, &steps, &slots.optional,
                          &slots.reported, as_bits, &every, as_bits, &inner) ||
        !make_zeros(&found, every.size, NPY_UINT64))
        return NULL;
    if (PyTuple_Size(steps) > MOST_SLOTS || !slots.reported || inner.size != every.size)
        return misfit();
    slots.count = (int)PyTuple_Size(steps);
    for (int slot = 0; slot < slots.count; slot++) {
        if (!as_bits(PyTuple_GetItem(steps, slot), &slots.steps[slot])) return NULL;
        if (slots.steps[slot].size != every.size) return misfit();
    }
    /* A match and the token after it span two elements at most, so blocks overlap by one. */
    for (npy_intp start = 0; start < every.size; start += BLOCK - 1) {
        int size = every.size - start < BLOCK ? (int)(every.size - start) : BLOCK;
        match_block(&slots, every.bits, inner.bits, start, size, found.bits);
    }
    return positions_in(&found);
}

static PyMethodDef functions[] = {
    {"are_set", are_set, METH_VARARGS},
    {"bits_of_keys", bits_of_keys, METH_VARARGS},
    {"chunks", chunks, METH_VARARGS},
    {"match", match, METH_VARARGS},
    {"mix", mix, METH_VARARGS},
    {"pick", pick, METH_VARARGS},
    {"positions", positions, METH_O},
    {"ranges", ranges, METH_VARARGS},
    {"sum_rows", sum_rows, METH_VARARGS},
    {"tally", tally, METH_VARARGS},
    {"walk", walk, METH_VARARGS},
    {NULL},
};

static PyModuleDef definition = {PyModuleDef_HEAD_INIT, "compiled", .m_methods = functions};

PyMODINIT_FUNC PyInit_compiled(void) {
    import_array();
    return PyModule_Create(&definition);
}
