// A work item swaps two runs of LANES channels, and no other item touches them, so it works in place.

OUT_OF_LINE void BODY(IMAGE_PARAMETERS)
{
    int other_y = FLIP_ROWS ? rows - 1 - y : y;
    int other_item = FLIP_COLS ? cols - 1 - item : item;
    // A row that swaps with itself would otherwise have each pair swapped twice.
    if (other_y == y && other_item < item)
        return;

    global const T *from = (global const T *)(src + row_start(y, src_step, src_offset));
    global const T *other_from = (global const T *)(src + row_start(other_y, src_step, src_offset));
    global T *to = (global T *)(dst + row_start(y, dst_step, dst_offset));
    global T *other_to = (global T *)(dst + row_start(other_y, dst_step, dst_offset));

#ifdef VECTORS
    if ((item + 1) * LANES > cols * CN) {
        for (int i = item * LANES; i < cols * CN; i++) {
            T one = from[i], other = other_from[i];
            to[i] = other;
            other_to[i] = one;
        }
        return;
    }
#endif
    RUN_V one = LOAD(LANES, from + item * LANES), other = LOAD(LANES, other_from + other_item * LANES);
    STORE(LANES, other, to + item * LANES);
    STORE(LANES, one, other_to + other_item * LANES);
}
