// Counts every `stride`th pixel from `first` up to `end`, in the work-group's own bins or in the destination's.

OUT_OF_LINE void BODY(global const uchar *a, int a_step, global const uchar *mask, int mask_step,
                      local int *own, global int *totals, bool use_own, int cols, int first, int end, int stride,
                      int channel, int bins, float low, float high, float scale)
{
    for (int i = first; i < end; i += stride) {
        int y = i / cols, x = i - y * cols;
        if (MASKED && !mask[row_start(y, mask_step, x)])
            continue;
        float value = ((global const T *)(a + row_start(y, a_step, 0)))[x * CN + channel];
        if (!(value >= low && value < high))
            continue;
        // Rounding can carry a value just below `high` past the last bin.
        int bin = min(convert_int((value - low) * scale), bins - 1);
        if (use_own)
            atomic_inc(own + bin);
        else
            atomic_inc(totals + bin);
    }
}
