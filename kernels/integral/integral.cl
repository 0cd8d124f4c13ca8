// The steps of an integral image, which entry.cl puts together. Each `totals` has room for four SUM_T.

OUT_OF_LINE void PASTE(BODY, _piece)(local void *totals, global const uchar *row, int first, int end)
{
    for (int c = 0; c < CN; c++) {
        SUM_T sum = 0;
        for (int x = first; x < end; x++)
            sum += ((global const T *)row)[x * CN + c];
        ((local SUM_T *)totals)[c] = sum;
    }
}

// Running sums along part of a row. They start from the totals of the `earlier` pieces, which lie to its left.
OUT_OF_LINE void PASTE(BODY, _along)(local const void *totals, int earlier, global const uchar *row,
                                     global uchar *dst_row, int first, int end)
{
    global SUM_T *sums = (global SUM_T *)dst_row;
    for (int c = 0; c < CN; c++) {
        SUM_T sum = 0;
        for (int piece = 0; piece < earlier; piece++)
            sum += ((local const SUM_T *)((local const int4 *)totals + 2 * piece))[c];
        if (first == 0)
            sums[c] = 0;
        for (int x = first; x < end; x++) {
            sum += ((global const T *)row)[x * CN + c];
            sums[(x + 1) * CN + c] = sum;
        }
    }
}

// Running sums, in place, down one channel of one column.
OUT_OF_LINE void PASTE(BODY, _down)(global uchar *dst, int dst_step, int element, int rows, int cols)
{
    if (element >= (cols + 1) * CN)
        return;
    SUM_T sum = 0;
    for (int y = 0; y <= rows; y++) {
        global SUM_T *place = (global SUM_T *)(dst + row_start(y, dst_step, 0)) + element;
        *place = sum = y ? sum + *place : 0;
    }
}
