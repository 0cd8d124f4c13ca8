// Oclgrind includes this before each program but a probe's. It replaces the built-ins that Oclgrind gets wrong on
// ordinary values, for which a right kernel would be blamed. Oclgrind prefers a definition to its own built-in.
// Each name here is reserved or is one of OpenCL C's own, so that no -D option of a user's changes it by accident.
#ifndef CLCONFORM_AS_IS

#define __DEFINED __attribute__((overloadable))
#define __EACH_VECTOR(F, T) F(T, 2) F(T, 3) F(T, 4) F(T, 8) F(T, 16)
#define __EACH_WIDTH(F, T) F(T, ) __EACH_VECTOR(F, T)
#define __EACH_INTEGER(EACH, F) \
    EACH(F, char) EACH(F, uchar) EACH(F, short) EACH(F, ushort) EACH(F, int) EACH(F, uint) EACH(F, long) EACH(F, ulong)

// A scalar integer beside a vector serves only the first lane.
#ifndef min
#define __MIN(T, N) __DEFINED T##N min(T##N __x, T __y) { return min(__x, (T##N)__y); }
__EACH_INTEGER(__EACH_VECTOR, __MIN)
#endif
#ifndef max
#define __MAX(T, N) __DEFINED T##N max(T##N __x, T __y) { return max(__x, (T##N)__y); }
__EACH_INTEGER(__EACH_VECTOR, __MAX)
#endif
#ifndef clamp
#define __CLAMP(T, N) __DEFINED T##N clamp(T##N __x, T __y, T __z) { return clamp(__x, (T##N)__y, (T##N)__z); }
__EACH_INTEGER(__EACH_VECTOR, __CLAMP)
#endif
#define __LDEXP(T, N) __DEFINED T##N ldexp(T##N __x, int __n) { return ldexp(__x, (int##N)__n); }
__EACH_VECTOR(__LDEXP, float)
__EACH_VECTOR(__LDEXP, double)

// Unless the conversion saturates, a negative number is rounded the wrong way.
#define __ROUNDED(FROM, T, N) \
    __DEFINED T##N convert_##T##N##_rtn(FROM##N __x) { return convert_##T##N(floor(__x)); } \
    __DEFINED T##N convert_##T##N##_rtp(FROM##N __x) { return convert_##T##N(ceil(__x)); }
#define __CONVERT(T, N) __ROUNDED(float, T, N) __ROUNDED(double, T, N)
__EACH_INTEGER(__EACH_WIDTH, __CONVERT)

// The linear filter gives 0 with no addressing mode. Inside the image, where alone that mode is defined, all agree.
#undef CLK_ADDRESS_NONE
#define CLK_ADDRESS_NONE CLK_ADDRESS_CLAMP_TO_EDGE

#endif
