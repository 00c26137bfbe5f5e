/* Transposition in squares that are a cache line wide, so that each line is touched once. Narrower
 * squares come back to a line after rows of a power of two in length have pushed it out. */
#include "core/tensor/box.h"

#ifdef __x86_64__

#include <immintrin.h>

#define WIDE __attribute__ ((target ("avx512bw")))
#define SPECIALIZED WIDE static inline __attribute__ ((always_inline))

typedef __m512i Vector;

SPECIALIZED Vector
zip (gint64 size, Vector a, Vector b, gboolean high)
{
  static const gint32 of_4[] = { 0, 16, 1, 17, 2, 18, 3, 19, 4, 20, 5, 21, 6, 22, 7, 23 };
  static const gint16 of_2[] = { 0, 32, 1, 33, 2,  34, 3,  35, 4,  36, 5,  37, 6,  38, 7,  39,
                                 8, 40, 9, 41, 10, 42, 11, 43, 12, 44, 13, 45, 14, 46, 15, 47 };

  if (size == 4)
    return _mm512_permutex2var_epi32 (
        a, _mm512_add_epi32 (_mm512_loadu_si512 (of_4), _mm512_set1_epi32 (high ? 8 : 0)), b);
  return _mm512_permutex2var_epi16 (
      a, _mm512_add_epi16 (_mm512_loadu_si512 (of_2), _mm512_set1_epi16 (high ? 16 : 0)), b);
}

#include "core/tensor/squares.h"

WIDE static gboolean
transpose (gint64 size, const MopPlane *plane)
{
  return size == 4 ? transpose_by_squares (4, *plane)
                   : size == 2 && transpose_by_squares (2, *plane);
}

gboolean
mop_transpose_wide (gint64 size, const MopPlane *plane)
{
  return __builtin_cpu_supports ("avx512bw") && transpose (size, plane);
}

#else

gboolean
mop_transpose_wide (gint64 size, const MopPlane *plane)
{
  return FALSE;
}

#endif
