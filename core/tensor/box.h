/* Strided boxes of elements: what a view comes down to. Private to this folder. */
#pragma once

#include "core/tensor/kind.h"

/* No axis of a view has size 1, and a count fits in 63 bits. */
#define MOP_MAX_BOX_AXES 64

typedef struct
{
  gint64 size;
  gint64 from; /* the stride in the source, in elements: may be 0 or negative */
  gint64 to;   /* the stride in the result, which is 1 for the last axis */
} MopBoxAxis;

typedef struct
{
  guint n; /* at least 1 */
  MopBoxAxis axes[MOP_MAX_BOX_AXES];
} MopBox;

/* Whether its rows are dense in the source, and long enough to be read straight into place. */
static inline gboolean
mop_box_has_long_rows (const MopBox *self, gint64 size)
{
  const MopBoxAxis *last = &self->axes[self->n - 1];

  return last->from == 1 && (self->n == 1 || last->size * size >= 4096);
}

/* How many elements of the source it reaches across, and how many of those it takes. */
static inline gint64
mop_box_get_span (const MopBox *self, gint64 *distinct)
{
  gint64 span = 1;

  *distinct = 1;
  for (guint i = 0; i < self->n; i++)
    {
      *distinct *= self->axes[i].from != 0 ? self->axes[i].size : 1;
      span += (self->axes[i].size - 1) * ABS (self->axes[i].from);
    }
  return span;
}

/* A position among some axes. It starts as all zeros. */
typedef struct
{
  gint64 from, to;
  gint64 index[MOP_MAX_BOX_AXES];
} MopBoxCursor;

static inline void
mop_box_cursor_init (MopBoxCursor *cursor, guint n)
{
  cursor->from = cursor->to = 0;
  memset (cursor->index, 0, n * sizeof *cursor->index);
}

/* Steps in row-major order. Returns FALSE after the last position, and is then back at the first.
 */
static inline gboolean
mop_box_cursor_next (MopBoxCursor *cursor, const MopBoxAxis *axes, guint n)
{
  for (guint i = n; i-- > 0;)
    {
      cursor->from += axes[i].from;
      cursor->to += axes[i].to;
      if (++cursor->index[i] < axes[i].size)
        return TRUE;
      cursor->from -= axes[i].from * axes[i].size;
      cursor->to -= axes[i].to * axes[i].size;
      cursor->index[i] = 0;
    }
  return FALSE;
}

/* Column c of the source's rows is to become the row at @to + c * @pitch. */
typedef struct
{
  const guint8 *from;
  const gint64 *rows; /* where each starts, in bytes */
  gint64 n_rows, n_columns;
  guint8 *to;
  gint64 pitch;
} MopPlane;

/* Returns FALSE, having done nothing, unless the processor and the plane suit the widest vectors.
 */
gboolean mop_transpose_wide (gint64 size, const MopPlane *plane);

/* Copies elements of @size bytes. Both pointers are to the box's first element. */
void mop_box_copy (const MopBox *box, gsize size, const guint8 *from, guint8 *to);

/* The same from a tensor, in which the first element is at @offset. Borrows @box as scratch. */
gboolean mop_box_read (MopBox *box, MopTensor *source, gint64 offset, guint8 *to, GError **error);
