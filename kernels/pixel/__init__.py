"""Operations on whole pixels that move their channels about or mix them."""
