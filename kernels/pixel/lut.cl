// Looks up one pixel's channels. The table has one row, whatever the pixel's is.

OUT_OF_LINE void BODY(global uchar **row, constant uchar *params, int x)
{
    global const DT *table = (global const DT *)row[1];
    for (int c = 0; c < CN; c++)
        ((global DT *)row[2])[x * CN + c] = table[row[0][x * CN + c] * TABLE_CN + c % TABLE_CN];
}
