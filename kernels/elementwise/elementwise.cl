// dst = FORMULA(a, b), lane by lane. A work item handles one pixel, or with VECTORS a run of LANES
// channels whose ends may be ragged. With ALIGNED the runs start where the destination is aligned.
// LOAD_HALVES is defined if the sources are 16F, and STORE_HALVES if the destination is.

OUT_OF_LINE void BODY(ROW_PARAMETERS)
{
    global DST_T *dst = (global DST_T *)dst_row;
    int first = item * LANES;

#ifdef VECTORS
    int total = cols * CN;
#ifdef ALIGNED
    first -= (size_t)dst / sizeof(DST_T) % LANES;
#endif
    bool whole = first >= 0 && first + LANES <= total;
#define READ(name, type, row)                                                                     \
    if (whole) name = LOAD(LANES, (global const type *)row + first);                              \
    else load_ragged((private uchar *)&name, row, first * (int)sizeof(type), sizeof(name), total * (int)sizeof(type))
#define WRITE(name, row)                                                                          \
    if (whole) STORE(LANES, name, (global DST_T *)row + first);                                   \
    else store_ragged((private uchar *)&name, row, first * (int)sizeof(DST_T), sizeof(name), total * (int)sizeof(DST_T))
#else
#define READ(name, type, row) name = LOAD(LANES, (global const type *)row + first)
#define WRITE(name, row) STORE(LANES, name, (global DST_T *)row + first)
#ifdef MASKED
    if (!mask_row[item])
        return;
#endif
#endif

#ifndef LOAD_HALVES
#define READ_SOURCE READ
#elif defined VECTORS
#define READ_SOURCE(name, type, row)                                                              \
    if (whole) name = TO_WORK(LOAD_HALVES(0, (global const half *)(row + 2 * first)));            \
    else {                                                                                        \
        ushort halves[LANES];                                                                     \
        load_ragged((private uchar *)halves, row, 2 * first, 2 * LANES, 2 * total);               \
        name = TO_WORK(LOAD_HALVES(0, (private const half *)halves));                             \
    }
#else
#define READ_SOURCE(name, type, row) name = TO_WORK(LOAD_HALVES(0, (global const half *)(row + 2 * first)))
#endif

    A_V a_in;
    READ_SOURCE(a_in, A_T, a_row);
    WORK_V a = TO_WORK(a_in);
#ifdef B_T
    B_V b_in;
    READ_SOURCE(b_in, B_T, b_row);
    WORK_V b = TO_WORK(b_in);
#elif defined SCALAR && defined VECTORS
    WORK_V b = LOAD(LANES, SCALAR_AT(WORK_T, (uint)(first + LANES * CN) % CN));
#elif defined SCALAR
    WORK_V b = LOAD(LANES, SCALAR_AT(WORK_T, 0));
#endif

    DST_V result = TO_DST(FORMULA);

#if defined STORE_HALVES && defined VECTORS
#ifndef MASKED
    if (whole) {
        STORE_HALVES(result, 0, (global half *)(dst_row + 2 * first));
        return;
    }
#endif
    // A NaN may change on its way to a float and back, so lanes that are masked off are not stored at all.
    ushort halves[LANES];
    STORE_HALVES(result, 0, (private half *)halves);
    for (int i = 0; i < min(LANES, total - first); i++)
#ifdef MASKED
        if (mask_row[(first + i) / CN])
#endif
            store_ragged((private uchar *)(halves + i), dst_row, 2 * (first + i), 2, 2 * total);
#elif defined STORE_HALVES
    STORE_HALVES(result, 0, (global half *)(dst_row + 2 * first));
#else

#if defined MASKED && defined VECTORS
    PASTE(uchar, LANES) mask;
    if (whole && CN == 1)
        mask = LOAD(LANES, mask_row + first);
    else
        load_mask((private uchar *)&mask, mask_row, first, LANES, total, CN);
    DST_V old;
    READ(old, DST_T, dst_row);
    result = select(old, result, TO_SELECTOR(mask != (uchar)0));
#endif

#ifdef FORMULA2
    DST_V result2 = TO_DST(FORMULA2);
    WRITE(result2, dst2_row);
#endif
#ifdef ALIGNED
    if (whole) {
        *(global DST_V *)(dst + first) = result;
        return;
    }
#endif
    WRITE(result, dst_row);
#endif
}

#undef READ
#undef READ_SOURCE
#undef WRITE
