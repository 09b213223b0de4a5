/* For host loops that must keep up with memory. */
#pragma once
#include <stdint.h>

/* An inner loop of this fixed length is vectorised at -O2. */
enum { CP_VECTORISED_BLOCK = 32 };

#if defined __x86_64__ && defined __GLIBC__ && __has_attribute(target_clones)
#define CP_VECTORISED __attribute__((target_clones("avx2", "default")))
#else
#define CP_VECTORISED
#endif
