// One pixel of a filter. A pixel is read as CN channels of T, worked on as a WORK vector, and stored as DT.
// The paths differ only in where the window's pixels come from.

// The source's pixel at any position, inside the image or out.
OUT_OF_LINE WORK PASTE(BODY, _pixel)(IMAGES, int8 window, int row, int col)
{
#ifndef SAMPLER_MAKES_BORDER
    if ((uint)row >= (uint)SRC_ROWS || (uint)col >= (uint)SRC_COLS) {
#ifdef EXTEND
        row = EXTEND(row, SRC_ROWS);
        col = EXTEND(col, SRC_COLS);
#else
        return (WORK)(NEUTRAL);
#endif
    }
#endif
#ifdef IMAGE_OBJECTS
    return TO_WORK(READ_IMAGE(src, sampler, (int2)(col, row)).LANES);
#else
    return TO_WORK(LOAD(CN, (global const T *)(src + row_start(row, src_step, src_offset)) + col * CN));
#endif
}

#define SOURCE(row, col) PASTE(BODY, _pixel)(IMAGE_ARGUMENTS, window, FIRST_ROW + (row), FIRST_COL + (col))
#define SUMS(row) ((global WORK1 *)(sums + row_start(row, sums_step, sums_offset)) + x * CN)
#define TILE(row, col) ((local WORK1 *)tile + ((row) * TILE_COLS + (col)) * CN)

// The work-group's pixels and their halo. Each item loads one pixel in each group-sized part of the tile.
OUT_OF_LINE void PASTE(BODY, _load)(PARAMETERS)
{
#ifdef TILED
    for (int row = local_y; row < TILE_ROWS; row += GROUP_ROWS)
        for (int col = local_x; col < TILE_COLS; col += GROUP_COLS)
            STORE(CN, SOURCE(y - local_y + row, x - local_x + col), TILE(row, col));
#endif
}

#if defined TILED
#define TAP(j, i) LOAD(CN, TILE(local_y + (j), local_x + (i)))
#elif defined SEPARABLE
// The first pass has a window of one row, and keeps its results in `sums`. The second has one of one column.
#define TAP(j, i) ((WORK)(pass == 0 ? SOURCE(y, x + (i)) : LOAD(CN, SUMS(y + (j)))))
#else
#define TAP(j, i) SOURCE(y + (j), x + (i))
#endif

OUT_OF_LINE void BODY(PARAMETERS)
{
#ifdef MEDIAN
    WORK pixels[LARGEST_MEDIAN];
    int count = 0;
    for (int j = 0; j < WINDOW_ROWS; j++)
        for (int i = 0; i < WINDOW_COLS; i++)
            pixels[count++] = TAP(j, i);
    // Each round takes the least of the pixels that remain. The round in the middle takes the median.
    WORK result = pixels[0];
    for (int first = 0; first <= count / 2; first++) {
        result = pixels[first];
        for (int i = first + 1; i < count; i++) {
            WORK other = pixels[i];
            pixels[i] = GREATER(result, other);
            result = LESSER(result, other);
        }
    }
#else
    WORK result = (WORK)(NEUTRAL);
    for (int j = 0; j < WINDOW_ROWS; j++) {
        for (int i = 0; i < WINDOW_COLS; i++) {
            NUMBER weight = WEIGHT(j * WINDOW_COLS + i);
#ifdef EXTREME
            if (weight)
                result = EXTREME(result, TAP(j, i));
#else
            result += weight * TAP(j, i);
#endif
        }
    }
#endif

#ifdef SEPARABLE
    if (pass == 0) {
        STORE(CN, result, SUMS(y));
        return;
    }
#endif
#ifdef ADDS_DELTA
    result += DELTA;
#endif
#ifdef IMAGE_OBJECTS
    WRITE_IMAGE(dst, (int2)(x, y), TO_IMAGE(TO_DST(result)));
#else
    STORE(CN, TO_DST(result), (global DT *)(dst + row_start(y, dst_step, dst_offset)) + x * CN);
#endif
}

#undef SOURCE
#undef SUMS
#undef TILE
#undef TAP
