// Moves one pixel's channels.

OUT_OF_LINE void BODY(global uchar **row, constant uchar *params, int x)
{
#if defined SPLIT
    T channels[CN];
    STORE(CN, LOAD(CN, (global const T *)row[0] + x * CN), channels);
    for (int c = 0; c < CN; c++)
        ((global T *)row[1 + c])[x] = channels[c];
#elif defined MERGE
    T channels[DCN];
    for (int c = 0; c < DCN; c++)
        channels[c] = ((global const T *)row[c])[x];
    STORE(DCN, LOAD(DCN, channels), (global T *)row[DCN] + x * DCN);
#else
    PASTE(T, CN) pixel = LOAD(CN, (global const T *)row[0] + x * CN);
    STORE(DCN, REORDERED, (global T *)row[1] + x * DCN);
#endif
}
