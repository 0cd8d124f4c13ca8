// One destination pixel of an affine warp. The numbers are the matrix, a row at a time.

#ifdef CONSTANT_BORDER
#define PIXEL(place) (all((place) >= 0 && (place) < SOURCE_SIZE) ? AT(place) : LOAD(CN, SCALAR_AT(T, 0)))
#else
#define PIXEL(place) AT(place)
#endif

OUT_OF_LINE void BODY(PARAMETERS)
{
    WORK2 place = fma((WORK2)(NUMBER(0), NUMBER(3)), (WORK2)item,
                      fma((WORK2)(NUMBER(1), NUMBER(4)), (WORK2)y, (WORK2)(NUMBER(2), NUMBER(5))));
    // Nothing changes further out, and from here on nothing can overflow.
    place = clamp(place, (WORK2)(-2), PASTE(convert_, WORK2)(SOURCE_SIZE));

#ifdef NEAREST
    int2 nearest_pixel = convert_int2_rte(place);
    WRITE(PIXEL(nearest_pixel));
#else
    int2 first = convert_int2(floor(place));
    WORK2 after = place - floor(place);
    WORK_V corners[4];
    for (int i = 0; i < 4; i++) {
        int2 corner = first + (int2)(i % 2, i / 2);
        corners[i] = WIDENED(PIXEL(corner));
    }
    WORK_V upper = fma(corners[1] - corners[0], (WORK_V)after.x, corners[0]);
    WORK_V lower = fma(corners[3] - corners[2], (WORK_V)after.x, corners[2]);
    WRITE(TO_DST(fma(lower - upper, (WORK_V)after.y, upper)));
#endif
}

#undef PIXEL
