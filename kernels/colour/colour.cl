// One pixel's colour conversion. Integers work in fixed point, with 14 fraction bits (15 for gray).

#ifdef IS_FLOAT
#define WORK float
#define WEIGH(x, weight, sum) ((x) * weight##f + (sum))
#define DESCALE(x) (x)
#define ROUNDING 0.0f
#else
#define WORK int
#define WEIGH(x, weight, sum) mad24(x, (int)(weight##f * 16384 + (weight##f < 0 ? -0.5f : 0.5f)), sum)
#define DESCALE(x) ((x) >> 14)
#define ROUNDING (1 << 13)
#endif
#define APPLY(x, weight, sum) WEIGH(x, weight, sum)

OUT_OF_LINE void BODY(ROW_PARAMETERS)
{
    PIXEL_V pixel = LOAD(CN, (global const T *)a_row + item * CN);

#ifdef FROM_GRAY
    PASTE(T, 3) result = (PASTE(T, 3))(pixel);
#elif defined DECODE
    WORK y = pixel.x, u = (WORK)pixel.FROM_BLUE - HALF, v = (WORK)pixel.FROM_RED - HALF;
    PASTE(WORK, 3) colour = (PASTE(WORK, 3))(APPLY(u, U_TO_B, ROUNDING),
                                             APPLY(u, U_TO_G, APPLY(v, V_TO_G, ROUNDING)),
                                             APPLY(v, V_TO_R, ROUNDING));
    PASTE(T, 3) result = TO_DST((DESCALE(colour) + y).BGR);
#else
    PASTE(WORK, 3) bgr = PASTE(convert_, PASTE(WORK, 3))(pixel.BGR);
#if DCN == 1 && !defined IS_FLOAT
    T result = mad24(bgr.z, 9798, mad24(bgr.y, 19235, mad24(bgr.x, 3735, 1 << 14))) >> 15;
#else
    WORK y = DESCALE(WEIGH(bgr.z, 0.299, WEIGH(bgr.y, 0.587, WEIGH(bgr.x, 0.114, ROUNDING))));
#if DCN == 1
    T result = y;
#else
    PASTE(WORK, 3) coded = y;
    coded.FROM_BLUE = DESCALE(APPLY(bgr.x - y, B_TO_U, ROUNDING)) + HALF;
    coded.FROM_RED = DESCALE(APPLY(bgr.z - y, R_TO_V, ROUNDING)) + HALF;
    PASTE(T, 3) result = TO_DST(coded);
#endif
#endif
#endif

    global T *dst = (global T *)dst_row + item * DCN;
#if DCN == 4
    vstore4((PASTE(T, 4))(result, (T)OPAQUE), 0, dst);
#else
    STORE(DCN, result, dst);
#endif
}

#undef WORK
#undef WEIGH
#undef DESCALE
#undef ROUNDING
#undef APPLY
