// One destination pixel of a resize. The numbers are the scales, source / destination, across and down.

OUT_OF_LINE void BODY(PARAMETERS)
{
    WORK2 scale = (WORK2)(NUMBER(0), NUMBER(1)), corner = (WORK2)(item, y);

#if defined NEAREST
    WRITE(AT(corner * scale));
#elif defined LINEAR
    WORK2 place = fmax((corner + (WORK)0.5f) * scale - (WORK)0.5f, (WORK)0), before = floor(place);
    WORK2 after = place - before, rest = 1 - after;
    int2 first = convert_int2(before);
    WORK_V upper = WIDENED(AT(first)) * rest.x + WIDENED(AT(first + (int2)(1, 0))) * after.x;
    WORK_V lower = WIDENED(AT(first + (int2)(0, 1))) * rest.x + WIDENED(AT(first + 1)) * after.x;
    WRITE(TO_DST(upper * rest.y + lower * after.y));
#else
    WORK2 start = corner * scale, end = (corner + 1) * scale;
    WORK_V sum = 0;
    for (int row = (int)start.y; row < end.y; row++) {
        WORK_V across = 0;
        for (int col = (int)start.x; col < end.x; col++)
            across += WIDENED(AT((int2)(col, row))) * (fmin((WORK)(col + 1), end.x) - fmax((WORK)col, start.x));
        sum += across * (fmin((WORK)(row + 1), end.y) - fmax((WORK)row, start.y));
    }
    WRITE(TO_DST(sum / (scale.x * scale.y)));
#endif
}
