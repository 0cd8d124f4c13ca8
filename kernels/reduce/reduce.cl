// The steps of one reduction, which entry.cl puts together. A STATE stands for some of the pixels: their
// sum or count in each channel, or with EXTREMES their least and greatest value and where those lie.

#define STATE PASTE(BODY, _state)
#define MERGED PASTE(BODY, _merged)

#ifdef EXTREMES
typedef struct { WORK_T least, greatest; int least_at, greatest_at; } STATE;
#define EMPTY {0, 0, INT_MAX, INT_MAX}

// Of two equal values the earlier wins, so the order of merging does not matter.
STATE MERGED(STATE one, STATE other)
{
    if (one.least_at == INT_MAX || other.least_at == INT_MAX)
        return one.least_at == INT_MAX ? other : one;
    if (other.least < one.least || (other.least == one.least && other.least_at < one.least_at)) {
        one.least = other.least;
        one.least_at = other.least_at;
    }
    if (other.greatest > one.greatest || (other.greatest == one.greatest && other.greatest_at < one.greatest_at)) {
        one.greatest = other.greatest;
        one.greatest_at = other.greatest_at;
    }
    return one;
}
#else
typedef struct { WORK_T total[CN]; } STATE;
#define EMPTY {{0}}

STATE MERGED(STATE one, STATE other)
{
    for (int c = 0; c < CN; c++)
        one.total[c] += other.total[c];
    return one;
}
#endif

// Takes in every `stride`th pixel from `first` up to `end`, or the partial results if there is no image.
OUT_OF_LINE void PASTE(BODY, _gather)(local void *result, global const uchar *a, int a_step,
                                      global const uchar *mask, int mask_step, global const uchar *partials,
                                      int cols, int first, int end, int stride)
{
    STATE state = EMPTY;
    for (int i = first; i < end; i += stride) {
        if (!cols) {
            state = MERGED(state, ((global const STATE *)partials)[i]);
            continue;
        }
        int y = i / cols, x = i - y * cols;
        if (MASKED && !mask[row_start(y, mask_step, x)])
            continue;
        global const T *pixel = (global const T *)(a + row_start(y, a_step, 0)) + x * CN;
#ifdef EXTREMES
        if (IS_NAN(*pixel))
            continue;
        STATE own = {*pixel, *pixel, i, i};
#else
        STATE own;
        for (int c = 0; c < CN; c++)
            own.total[c] = TERM(pixel[c]);
#endif
        state = MERGED(state, own);
    }
    *(local STATE *)result = state;
}

OUT_OF_LINE void PASTE(BODY, _merge)(local void *result, local const void *other)
{
    *(local STATE *)result = MERGED(*(local STATE *)result, *(local const STATE *)other);
}

// Hands on a work-group's result: as partial result number `group`, or if that is negative as the answer.
OUT_OF_LINE void PASTE(BODY, _store)(local const void *result, global uchar *dst, global uchar *places,
                                     global uchar *partials, int group, int cols)
{
    STATE state = *(local const STATE *)result;
#ifdef ATOMIC
    atomic_add((global int *)dst, state.total[0]);
#else
    if (group >= 0) {
        ((global STATE *)partials)[group] = state;
        return;
    }
#ifdef EXTREMES
    ((global T *)dst)[0] = state.least;
    ((global T *)dst)[1] = state.greatest;
    int4 at = (int4)(state.least_at % cols, state.least_at / cols, state.greatest_at % cols, state.greatest_at / cols);
    vstore4(state.least_at == INT_MAX ? (int4)-1 : at, 0, (global int *)places);
#else
    for (int c = 0; c < CN; c++)
        ((global WORK_T *)dst)[c] = state.total[c];
#endif
#endif
}

#undef STATE
#undef MERGED
#undef EMPTY
