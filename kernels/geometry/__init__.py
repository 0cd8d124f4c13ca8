"""Operations that move pixels to other places: transposing, resizing, halving and warping."""
