/* Strided copies within memory. */
#include "core/tensor/box.h"

#define VECTOR 16
#define ROWS_AT_ONCE 128

/* Each function below is inlined once per element size, where it becomes straight vector code. */
#define SPECIALIZED static inline __attribute__ ((always_inline))

typedef guint8 Vector __attribute__ ((vector_size (VECTOR)));

#if __has_builtin(__builtin_shufflevector)
#define SHUFFLE(a, b, ...) __builtin_shufflevector (a, b, __VA_ARGS__)
#else
#define SHUFFLE(a, b, ...) __builtin_shuffle (a, b, (Vector){ __VA_ARGS__ })
#endif

/* Which byte of two vectors lands at @i, when elements from @start on are taken from each in turn.
 */
#define ZIP_1(size, start, i)                                                                      \
  ((start) + (i) / (size) % 2 * VECTOR + (i) / (size) / 2 * (size) + (i) % (size))
#define ZIP_4(size, start, i)                                                                      \
  ZIP_1 (size, start, i), ZIP_1 (size, start, (i) + 1), ZIP_1 (size, start, (i) + 2),              \
      ZIP_1 (size, start, (i) + 3)
#define ZIP(a, b, size, start)                                                                     \
  SHUFFLE (a, b, ZIP_4 (size, start, 0), ZIP_4 (size, start, 4), ZIP_4 (size, start, 8),           \
           ZIP_4 (size, start, 12))
#define ZIP_HALF(a, b, size, high) ((high) ? ZIP (a, b, size, VECTOR / 2) : ZIP (a, b, size, 0))

SPECIALIZED Vector
zip (gint64 size, Vector a, Vector b, gboolean high)
{
  return size == 1   ? ZIP_HALF (a, b, 1, high)
         : size == 2 ? ZIP_HALF (a, b, 2, high)
         : size == 4 ? ZIP_HALF (a, b, 4, high)
                     : ZIP_HALF (a, b, 8, high);
}

#include "core/tensor/squares.h"

SPECIALIZED void
transpose (gint64 size, MopPlane plane)
{
  if (mop_transpose_wide (size, &plane) || transpose_by_squares (size, plane))
    return;
  for (gint64 c = 0; c < plane.n_columns; c++)
    for (gint64 r = 0; r < plane.n_rows; r++)
      memcpy (plane.to + c * plane.pitch + r * size, plane.from + plane.rows[r] + c * size, size);
}

/* For a last axis that is strided in the source. The trailing axes that are dense in the result are
 * the rows, however they lie in the source; the axis that is dense there gives the columns. */
SPECIALIZED void
copy_across (const MopBox *box, gint64 size, const guint8 *from, guint8 *to)
{
  MopBoxAxis outer[MOP_MAX_BOX_AXES], columns = { 1, 1, 0 };
  guint first_inner = box->n, n_outer = 0;
  gint64 n_rows = 1;

  while (first_inner > 0 && box->axes[first_inner - 1].from != 1
         && box->axes[first_inner - 1].to == n_rows)
    n_rows *= box->axes[--first_inner].size;
  for (guint i = 0; i < first_inner; i++)
    if (box->axes[i].from == 1 && columns.size == 1)
      columns = box->axes[i];
    else
      outer[n_outer++] = box->axes[i];

  MopBoxCursor row, plane;
  mop_box_cursor_init (&row, box->n - first_inner);
  mop_box_cursor_init (&plane, n_outer);
  for (gint64 done = 0; done < n_rows; done += ROWS_AT_ONCE)
    {
      gint64 rows[ROWS_AT_ONCE], n = MIN (ROWS_AT_ONCE, n_rows - done);

      for (gint64 r = 0; r < n; r++)
        {
          rows[r] = row.from * size;
          mop_box_cursor_next (&row, box->axes + first_inner, box->n - first_inner);
        }
      do
        transpose (size, (MopPlane){ from + plane.from * size, rows, n, columns.size,
                                     to + (plane.to + done) * size, columns.to * size });
      while (mop_box_cursor_next (&plane, outer, n_outer));
    }
}

SPECIALIZED void
fill (gint64 size, const guint8 *restrict element, guint8 *restrict to, gint64 count)
{
  guint64 word = 0;

  if (count * size < VECTOR)
    {
      for (gint64 i = 0; i < count; i++)
        memcpy (to + i * size, element, size);
      return;
    }

  memcpy (&word, element, size);
  word *= G_MAXUINT64 / (G_MAXUINT64 >> (64 - 8 * size));

  guint64 pattern __attribute__ ((vector_size (VECTOR))) = { word, word };
  for (gint64 at = 0; at < count * size - VECTOR; at += VECTOR)
    memcpy (to + at, &pattern, VECTOR);
  memcpy (to + count * size - VECTOR, &pattern, VECTOR);
}

SPECIALIZED void
copy (const MopBox *box, gint64 size, const guint8 *from, guint8 *to)
{
  const MopBoxAxis last = box->axes[box->n - 1];
  MopBoxCursor row;

  if (last.from != 0 && last.from != 1)
    {
      copy_across (box, size, from, to);
      return;
    }

  mop_box_cursor_init (&row, box->n - 1);
  do
    if (last.from == 1)
      memcpy (to + row.to * size, from + row.from * size, last.size * size);
    else
      fill (size, from + row.from * size, to + row.to * size, last.size);
  while (mop_box_cursor_next (&row, box->axes, box->n - 1));
}

void
mop_box_copy (const MopBox *box, gsize size, const guint8 *from, guint8 *to)
{
  switch (size)
    {
    case 1:
      copy (box, 1, from, to);
      break;
    case 2:
      copy (box, 2, from, to);
      break;
    case 4:
      copy (box, 4, from, to);
      break;
    default:
      copy (box, 8, from, to);
    }
}
