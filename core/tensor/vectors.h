/* What loops over weights need to run in wide vectors. */
#pragma once

#include <glib.h>

#define MOP_CACHE_LINE 64

/* The first cache line of a block that has MOP_CACHE_LINE bytes to spare. The C library's own
 * aligned blocks would be mapped afresh each time. */
static inline gpointer
mop_align_to_line (gpointer block)
{
  return (guint8 *)block + -GPOINTER_TO_SIZE (block) % MOP_CACHE_LINE;
}

/* Compiles a loop for wider vectors too, and lets the loader pick. */
#if defined(__x86_64__) && defined(__GLIBC__) && !defined(__SANITIZE_THREAD__)
#define MOP_VECTORIZED __attribute__ ((target_clones ("avx512f", "avx2", "default")))
#else
#define MOP_VECTORIZED
#endif
