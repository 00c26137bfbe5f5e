/* Strided reads from a tensor that gives only runs: the box is halved until its source fits in the
 * cache, and each piece is read in as few runs as possible and rearranged from there. */
#include "core/tensor/box.h"
#include "core/tensor/vectors.h"

#define SCRATCH_SIZE (2 * MOP_CHUNK_SIZE)
/* Reading this many unwanted bytes costs less than a system call. */
#define MAX_GAP 2048
/* Halving stops short of leaving fewer bytes than this together in the result. */
#define MIN_WRITE_SIZE 128
/* A short run of a scattered source takes a system call for each element, which is as slow as
 * reading some hundreds in a long run. So such a source is read through, gaps and all. */
#define THROUGH_LENGTH ((gint64)1 << 20)
#define MAX_READ_PER_WANTED 256

typedef struct
{
  MopTensor *source;
  gint64 size; /* of an element */
  MopBox *box;
  gboolean reads_through;
  guint8 order[MOP_MAX_BOX_AXES]; /* the axes by their stride in the source, smallest first */

  /* How the present piece is read. */
  MopBox staged; /* from the scratch to the result */
  MopBox runs;   /* from the source to the scratch */
  gint64 run_length;
  gint64 source_start, scratch_start; /* the lowest element, and the first one */

  guint8 *scratch;
  gint64 capacity;
} Reader;

static void
sort_axes (Reader *self)
{
  const MopBoxAxis *axes = self->box->axes;

  for (guint i = 0; i < self->box->n; i++)
    {
      guint at = i;

      for (; at > 0 && ABS (axes[self->order[at - 1]].from) > ABS (axes[i].from); at--)
        self->order[at] = self->order[at - 1];
      self->order[at] = i;
    }
}

/* Lays the box's source out in the scratch, and returns how many elements that takes. */
static gint64
plan (Reader *self)
{
  const MopLazy *source = MOP_LAZY (self->source);
  /* What is read in vain at several levels would multiply. */
  gint64 gap = source->scattered || source->skips ? 0 : MAX_GAP / self->size;
  gint64 total = self->run_length = 1;

  self->staged.n = self->box->n;
  self->runs.n = 0;
  self->source_start = self->scratch_start = 0;
  for (guint i = 0; i < self->box->n; i++)
    {
      MopBoxAxis axis = self->box->axes[self->order[i]];
      gint64 stride = ABS (axis.from), staged = stride;

      if (axis.size == 1 || self->reads_through || (self->runs.n == 0 && stride - gap <= total))
        total += (axis.size - 1) * stride;
      else
        {
          staged = total;
          total *= axis.size;
          self->runs.axes[self->runs.n++] = (MopBoxAxis){ axis.size, stride, staged };
        }
      if (self->runs.n == 0)
        self->run_length = total;
      if (axis.from < 0)
        {
          self->source_start -= (axis.size - 1) * stride;
          self->scratch_start += (axis.size - 1) * staged;
        }
      axis.from = axis.from < 0 ? -staged : staged;
      self->staged.axes[self->order[i]] = axis;
    }
  return total;
}

static gboolean
read_runs (MopTensor *source, const MopBoxAxis *axes, guint n, gint64 offset, gint64 length,
           guint8 *to, GError **error)
{
  MopBoxCursor run;

  mop_box_cursor_init (&run, n);
  do
    if (!mop_tensor_read (source, offset + run.from, length, to + run.to * MOP_LAZY (source)->size,
                          error))
      return FALSE;
  while (mop_box_cursor_next (&run, axes, n));
  return TRUE;
}

/* The axis whose halving shortens reads the least, sparing those that writes depend on. */
static MopBoxAxis *
choose_axis (Reader *self)
{
  MopBoxAxis *fallback = NULL;

  for (guint i = self->box->n; i-- > 0;)
    {
      MopBoxAxis *axis = &self->box->axes[self->order[i]];

      if (axis->size == 1 || axis->from == 0)
        continue;
      if (self->reads_through || axis->size * axis->to * self->size > MIN_WRITE_SIZE)
        return axis;
      fallback = fallback ? fallback : axis;
    }
  return fallback;
}

/* Each level halves the box, so there are at most about 63. */
static gboolean
read_piece (Reader *self, gint64 offset, guint8 *to, GError **error)
{
  gint64 total = plan (self);

  if (total > (self->reads_through ? THROUGH_LENGTH : SCRATCH_SIZE / self->size))
    {
      MopBoxAxis *axis = choose_axis (self), whole = *axis;
      gint64 half = whole.size > 32 ? (whole.size / 2 + 15) & ~15 : whole.size / 2;

      axis->size = half;
      gboolean ok = read_piece (self, offset, to, error);
      axis->size = whole.size - half;
      ok = ok
           && read_piece (self, offset + half * whole.from, to + half * whole.to * self->size,
                          error);
      *axis = whole;
      return ok;
    }

  if (total > self->capacity)
    {
      g_free (self->scratch);
      self->scratch = g_malloc (total * self->size + MOP_CACHE_LINE);
      self->capacity = total;
    }

  guint8 *scratch = mop_align_to_line (self->scratch);
  if (!read_runs (self->source, self->runs.axes, self->runs.n, offset + self->source_start,
                  self->run_length, scratch, error))
    return FALSE;
  mop_box_copy (&self->staged, self->size, scratch + self->scratch_start * self->size, to);
  return TRUE;
}

static gboolean
is_best_read_through (const MopBox *box, const MopLazy *source)
{
  gint64 wanted, span = mop_box_get_span (box, &wanted);

  return source->scattered && !source->skips && wanted < span
         && span / wanted <= MAX_READ_PER_WANTED;
}

gboolean
mop_box_read (MopBox *box, MopTensor *source, gint64 offset, guint8 *to, GError **error)
{
  const guint8 *data = mop_lazy_peek (source);
  const MopBoxAxis *last = &box->axes[box->n - 1];
  gint64 size = MOP_LAZY (source)->size;

  if (data)
    {
      mop_box_copy (box, size, data + offset * size, to);
      return TRUE;
    }

  Reader self;
  self.reads_through = is_best_read_through (box, MOP_LAZY (source));
  if (!self.reads_through && mop_box_has_long_rows (box, size))
    return read_runs (source, box->axes, box->n - 1, offset, last->size, to, error);

  self.source = source;
  self.size = size;
  self.box = box;
  self.scratch = NULL;
  self.capacity = 0;
  sort_axes (&self);

  gboolean ok = read_piece (&self, offset, to, error);
  g_free (self.scratch);
  return ok;
}
