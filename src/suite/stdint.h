/* A hosted compiler passes <stdint.h> on to the C library. This hands it back. */
#ifdef __clang__
#undef __STDC_HOSTED__
#define __STDC_HOSTED__ 0
#undef __CLANG_STDINT_H
#include <stdint.h>
#else
#include <stdint-gcc.h>
#endif
