/* dw_mult.h includes a header of this name, and uses nothing from it. */
