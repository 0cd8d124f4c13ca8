// One destination pixel of copyMakeBorder. The host has already grown the ROI into its parent.

OUT_OF_LINE void BODY(IMAGE_PARAMETERS)
{
    int src_y = y - PARAMETER(int, 0), src_x = item - PARAMETER(int, 1);
    int src_rows = PARAMETER(int, 2), src_cols = PARAMETER(int, 3);
    global T *to = (global T *)(dst + row_start(y, dst_step, dst_offset)) + item * CN;

#ifdef EXTEND
    src_y = EXTEND(src_y, src_rows);
    src_x = EXTEND(src_x, src_cols);
#else
    if (src_y < 0 || src_y >= src_rows || src_x < 0 || src_x >= src_cols) {
        STORE(CN, LOAD(CN, SCALAR_AT(T, 0)), to);
        return;
    }
#endif
    STORE(CN, LOAD(CN, (global const T *)(src + row_start(src_y, src_step, src_offset)) + src_x * CN), to);
}
