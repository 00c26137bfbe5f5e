/* Transposition by squares of vectors, written once for any width. Private to this folder.
 *
 * The file that includes this first defines SPECIALIZED, for functions that are inlined once per
 * element size; the type Vector; and zip (size, a, b, high), which takes elements in turn from the
 * low or the high halves of two vectors. */
#pragma once

#include "core/tensor/box.h"

/* Interleaves the square's halves log2(side) times. */
SPECIALIZED void
transpose_square (gint64 size, const guint8 *from, const gint64 *rows, guint8 *to, gint64 pitch)
{
  const gint64 side = (gint64)sizeof (Vector) / size;
  Vector v[sizeof (Vector)], zipped[sizeof (Vector)];

#pragma GCC unroll 32
  for (gint64 i = 0; i < side; i++)
    memcpy (&v[i], from + rows[i], sizeof (Vector));
#pragma GCC unroll 5
  for (int round = 0; round < __builtin_ctzll (side); round++)
    {
#pragma GCC unroll 16
      for (gint64 i = 0; i < side / 2; i++)
        {
          zipped[2 * i] = zip (size, v[i], v[i + side / 2], FALSE);
          zipped[2 * i + 1] = zip (size, v[i], v[i + side / 2], TRUE);
        }
#pragma GCC unroll 32
      for (gint64 i = 0; i < side; i++)
        v[i] = zipped[i];
    }
#pragma GCC unroll 32
  for (gint64 i = 0; i < side; i++)
    memcpy (to + i * pitch, &v[i], sizeof (Vector));
}

/* Returns FALSE, having done nothing, if no square fits. */
SPECIALIZED gboolean
transpose_by_squares (gint64 size, MopPlane plane)
{
  const gint64 side = (gint64)sizeof (Vector) / size;

  if (plane.n_rows < side || plane.n_columns < side)
    return FALSE;

  /* The last square of a ragged edge overlaps its neighbour. */
  for (gint64 column = 0; column < plane.n_columns; column += side)
    {
      gint64 c = MIN (column, plane.n_columns - side);

      for (gint64 row = 0; row < plane.n_rows; row += side)
        {
          gint64 r = MIN (row, plane.n_rows - side);

          transpose_square (size, plane.from + c * size, plane.rows + r,
                            plane.to + c * plane.pitch + r * size, plane.pitch);
        }
    }
  return TRUE;
}
