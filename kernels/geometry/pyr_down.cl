// One pixel of the next level: five sums down the columns round the source's (2 * item, 2 * y), then one across them.

#define BINOMIAL(a, b, c, d, e) (((a) + (e)) * (WORK)0.0625f + ((b) + (d)) * (WORK)0.25f + (c) * (WORK)0.375f)
#define TAP(row, col) WIDENED(SOURCE(EXTEND(2 * y + (row), SOURCE_SIZE.s1), col))
#define COLUMN(col) BINOMIAL(TAP(-2, col), TAP(-1, col), TAP(0, col), TAP(1, col), TAP(2, col))

#ifdef TILED
// Each row of the work-group shares its column sums. It needs three more of them than twice its width.
OUT_OF_LINE void BODY(TILE_PARAMETERS)
{
    int width = 2 * group.x + 3;
    local WORK *sums = (local WORK *)tile + within.y * width * CN;
    if (filling) {
        for (int i = within.x; i < width; i += group.x) {
            int col = EXTEND(2 * (item - within.x) + i - 2, SOURCE_SIZE.s0);
            STORE(CN, COLUMN(col), sums + i * CN);
        }
    } else {
#define SUM(i) LOAD(CN, sums + (2 * within.x + (i)) * CN)
        WRITE(TO_DST(BINOMIAL(SUM(0), SUM(1), SUM(2), SUM(3), SUM(4))));
#undef SUM
    }
}
#else
OUT_OF_LINE void BODY(PARAMETERS)
{
    WORK_V sums[5];
    for (int i = 0; i < 5; i++) {
        int col = EXTEND(2 * item + i - 2, SOURCE_SIZE.s0);
        sums[i] = COLUMN(col);
    }
    WRITE(TO_DST(BINOMIAL(sums[0], sums[1], sums[2], sums[3], sums[4])));
}
#endif

#undef BINOMIAL
#undef TAP
#undef COLUMN
