// One 2 x 2 block of NV12, in fixed point with 20 fraction bits. The U, V rows follow the Y rows.

OUT_OF_LINE void BODY(IMAGE_PARAMETERS)
{
    int2 chroma = convert_int2(vload2(item, src + row_start(rows + y, src_step, src_offset))) - 128;
    int3 tint = mad24((int3)chroma.x, (int3)(2116026, -409993, 0),
                      mad24((int3)chroma.y, (int3)(0, -852492, 1673527), (int3)(1 << 19)));

    for (int i = 0; i < 4; i++) {
        int row = 2 * y + i / 2, col = 2 * item + i % 2;
        int luma = mul24(max(src[row_start(row, src_step, src_offset) + col] - 16, 0), 1220542);
        uchar3 colour = convert_uchar3_sat((tint + luma) >> 20).BGR;
        global uchar *dst_row = dst + row_start(row, dst_step, dst_offset);
#if DCN == 4
        vstore4((uchar4)(colour, (uchar)255), col, dst_row);
#else
        vstore3(colour, col, dst_row);
#endif
    }
}
