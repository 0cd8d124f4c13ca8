// One destination pixel, from the source's row `item` and column `y`.

#ifdef TILED
// Neighbouring items read along a row of the source, and later write along a row of the destination.
OUT_OF_LINE void BODY(TILE_PARAMETERS)
{
    local T *pixels = (local T *)tile;
    if (filling) {
        int turn = within.y * group.x + within.x;
        int row = item - within.x + turn / group.y, col = y - within.y + turn % group.y;
        if (row < cols && col < rows)
            STORE(CN, SOURCE(row, col), pixels + turn * CN);
    } else {
        WRITE(LOAD(CN, pixels + (within.x * group.y + within.y) * CN));
    }
}
#else
OUT_OF_LINE void BODY(PARAMETERS)
{
    WRITE(SOURCE(item, y));
}
#endif
