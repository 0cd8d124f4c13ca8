// Compares one pixel with the lower bounds, which are followed in `params` by the upper ones.

OUT_OF_LINE void BODY(global uchar **row, constant uchar *params, int x)
{
    WORK_V pixel = PASTE(convert_, WORK_V)(LOAD(CN, (global const T *)row[0] + x * CN));
    WORK_V lower = LOAD(CN, (constant WORK *)params), upper = LOAD(CN, (constant WORK *)params + CN);
#if CN == 1
    row[1][x] = pixel >= lower && pixel <= upper ? 255 : 0;
#else
    row[1][x] = all(pixel >= lower && pixel <= upper) ? 255 : 0;
#endif
}
