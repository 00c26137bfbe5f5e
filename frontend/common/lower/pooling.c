#include "frontend/common/lower/pooling.h"

static gboolean
complete (MopBuilder *b, MopPoolSpec *spec)
{
  if (!mop_window_complete (b, &spec->window, (gint)spec->kernel.n)
      || !mop_window_complete_list (b, "kernel sizes", &spec->kernel, (gint)spec->kernel.n, 1))
    return FALSE;
  if (spec->window.auto_pad != MOP_AUTO_PAD_EXPLICIT || mop_ints_all_are (spec->window.strides, 1))
    spec->rounding = MOP_ROUNDING_FLOOR;
  return TRUE;
}

/* The IR's "ceil_torch" pads x first, which spoils positions and counts. So the op just rounds
 * up, and drop_late_windows() does the rest. */
static MopRounding
native_rounding (const MopPoolSpec *spec)
{
  return spec->rounding == MOP_ROUNDING_FLOOR ? MOP_ROUNDING_FLOOR : MOP_ROUNDING_CEIL;
}

/* Removes from @y the windows that start past the end of @x. */
static MopValue *
drop_late_windows (MopBuilder *b, MopValue *y, MopValue *x, const MopPoolSpec *spec)
{
  const MopWindow *w = &spec->window;

  for (guint i = 0; i < spec->kernel.n && spec->rounding == MOP_ROUNDING_CEIL_TORCH; i++)
    {
      gint64 stride = w->strides.at[i];

      if (w->pads_end.at[i] + stride <= mop_window_span (w, i, spec->kernel.at[i]))
        continue;

      MopValue *reach = mop_add (b, mop_sizes (b, x, MOP_INTS (i + 2)),
                                 mop_index (b, w->pads_begin.at[i] + stride - 1));

      y = mop_slice (b, y, MOP_VECTOR (b, 0), mop_divide (b, reach, mop_index (b, stride)),
                     MOP_VECTOR (b, 1), MOP_VECTOR (b, i + 2));
    }
  return y;
}

/* The padding at the end under which rounding down gives the windows of rounding up. */
static MopInts
pad_for_rounding (const MopPoolSpec *spec, gint64 *pads)
{
  const MopWindow *w = &spec->window;

  for (guint i = 0; i < spec->kernel.n; i++)
    pads[i] = w->pads_end.at[i] + (spec->rounding ? w->strides.at[i] - 1 : 0);
  return (MopInts){ pads, spec->kernel.n };
}

/* Rounding up lets even the first window overhang, which the IR's pooling does not. */
static gboolean
first_may_overhang (const MopValue *x, const MopPoolSpec *spec)
{
  const MopWindow *w = &spec->window;

  for (guint i = 0; i < spec->kernel.n && spec->rounding; i++)
    if (mop_dim_of (x, i + 2).min
        < mop_window_span (w, i, spec->kernel.at[i]) - w->pads_begin.at[i] - w->pads_end.at[i])
      return TRUE;
  return FALSE;
}

/* Sums each window of every channel, as a convolution with ones. */
static MopValue *
sum_windows (MopBuilder *b, MopValue *x, const MopPoolSpec *spec)
{
  const MopWindow *w = &spec->window;
  guint n = spec->kernel.n;
  gint64 pads_end[MOP_MAX_SPATIAL];
  MopValue *ones = mop_full (
      b, MOP_CONCAT (b, 0, MOP_VECTOR (b, 1, 1), mop_vector (b, spec->kernel)), x->dtype, 1);
  MopValue *planes = mop_reshape (
      b, x, MOP_CONCAT (b, 0, MOP_VECTOR (b, -1, 1), mop_size_range (b, x, 2, n + 2)), FALSE);
  MopValue *sums = mop_convolution (b, planes, ones, w->strides, w->pads_begin,
                                    pad_for_rounding (spec, pads_end), w->auto_pad, w->dilations);

  return mop_reshape (
      b, sums, MOP_CONCAT (b, 0, mop_size_range (b, x, 0, 2), mop_size_range (b, sums, 2, n + 2)),
      FALSE);
}

static MopValue *
count_kernel (MopBuilder *b, const MopValue *x, const MopPoolSpec *spec)
{
  return mop_cast (b, mop_reduce_prod (b, mop_vector (b, spec->kernel), MOP_VECTOR (b, 0), FALSE),
                   x->dtype);
}

/* How many elements count in each window. */
static MopValue *
count_windows (MopBuilder *b, MopValue *x, const MopPoolSpec *spec)
{
  MopPoolSpec unpadded = *spec;
  MopWindow *w = &unpadded.window;
  MopValue *sizes = mop_size_range (b, x, 2, spec->kernel.n + 2);

  if (spec->count_padding && w->auto_pad != MOP_AUTO_PAD_EXPLICIT)
    return count_kernel (b, x, spec);
  if (spec->count_padding)
    {
      sizes = mop_add (b, sizes,
                       mop_add (b, mop_vector (b, w->pads_begin), mop_vector (b, w->pads_end)));
      w->pads_begin = w->pads_end = mop_repeat (b, 0, spec->kernel.n);
    }
  return sum_windows (b, mop_full (b, MOP_CONCAT (b, 0, MOP_VECTOR (b, 1, 1), sizes), x->dtype, 1),
                      &unpadded);
}

static gboolean
may_lie_in_padding (const MopPoolSpec *spec, MopInts pads_end)
{
  for (guint i = 0; i < spec->kernel.n; i++)
    if (pads_end.at[i] >= spec->kernel.at[i])
      return TRUE;
  return FALSE;
}

static MopValue *
average_windows (MopBuilder *b, MopValue *x, const MopPoolSpec *spec)
{
  const MopWindow *w = &spec->window;
  gboolean counts_padding =
      spec->count_padding
      && (w->auto_pad != MOP_AUTO_PAD_EXPLICIT || !mop_ints_all_are (w->pads_begin, 0)
          || !mop_ints_all_are (w->pads_end, 0));
  gint64 pads[MOP_MAX_SPATIAL];
  gboolean pads_more = first_may_overhang (x, spec);
  MopInts pads_end = pads_more ? pad_for_rounding (spec, pads) : w->pads_end;

  /* AvgPool has no dilations, and if it counts the padding it counts the overhang too. */
  if (!mop_ints_all_are (w->dilations, 1) || (counts_padding && spec->rounding)
      || (pads_more && may_lie_in_padding (spec, pads_end)))
    return mop_divide (b, sum_windows (b, x, spec), count_windows (b, x, spec));
  return mop_avg_pool (b, x, w->strides, w->pads_begin, pads_end, w->auto_pad, spec->kernel,
                       pads_more ? MOP_ROUNDING_FLOOR : native_rounding (spec), !counts_padding);
}

/* AvgPool is the faster way to sums, if every window is whole. */
static MopValue *
total_windows (MopBuilder *b, MopValue *x, const MopPoolSpec *spec)
{
  MopPoolSpec padded = *spec;

  if (spec->rounding || !mop_ints_all_are (spec->window.dilations, 1)
      || may_lie_in_padding (spec, spec->window.pads_end))
    return sum_windows (b, x, spec);
  padded.count_padding = TRUE;
  return mop_multiply (b, average_windows (b, x, &padded), count_kernel (b, x, spec));
}

static MopValue *
pool_windows (MopBuilder *b, MopValue *x, const MopPoolSpec *spec)
{
  const MopWindow *w = &spec->window;
  gint64 pads_end[MOP_MAX_SPATIAL];

  if (spec->kind == MOP_POOL_MAX && first_may_overhang (x, spec))
    return mop_max_pool (b, x, w->strides, w->pads_begin, pad_for_rounding (spec, pads_end),
                         w->auto_pad, w->dilations, spec->kernel, MOP_ROUNDING_FLOOR, MOP_I64, 0);
  if (spec->kind == MOP_POOL_MAX)
    return mop_max_pool (b, x, w->strides, w->pads_begin, w->pads_end, w->auto_pad, w->dilations,
                         spec->kernel, native_rounding (spec), MOP_I64, 0);
  return spec->kind == MOP_POOL_AVERAGE ? average_windows (b, x, spec) : total_windows (b, x, spec);
}

static MopValue *
pool_whole (MopBuilder *b, MopValue *x, MopPoolKind kind)
{
  MopValue *axes = mop_axes_from (b, x, 2);

  if (kind == MOP_POOL_MAX)
    return mop_reduce_max (b, x, axes, TRUE);
  return (kind == MOP_POOL_AVERAGE ? mop_reduce_mean : mop_reduce_sum) (b, x, axes, TRUE);
}

MopValue *
mop_lower_pool (MopBuilder *b, MopValue *x, const MopPoolSpec *spec)
{
  MopPoolSpec full = *spec;
  gboolean whole = full.kernel.n == 0;
  gint rank = whole ? mop_rank (x) : (gint)full.kernel.n + 2;

  if (!whole && !complete (b, &full))
    return mop_fail (b, "the pooling is malformed");
  if (full.kind == MOP_POOL_NORM && !(full.power > 0))
    return mop_fail (b, "the power of a norm must be positive, not %g", full.power);

  x = mop_enter_layout (b, x, rank, full.window.channels_last);
  if (full.kind == MOP_POOL_NORM)
    x = mop_power (b, mop_abs (b, x), mop_scalar_like (b, x, full.power));

  MopValue *y = whole ? pool_whole (b, x, full.kind)
                      : drop_late_windows (b, pool_windows (b, x, &full), x, &full);

  if (full.kind == MOP_POOL_NORM)
    y = mop_power (b, y, mop_scalar_like (b, y, 1 / full.power));
  return mop_leave_layout (b, y, rank, full.window.channels_last);
}

MopValue *
mop_lower_max_pool (MopBuilder *b, MopValue *x, const MopPoolSpec *spec, MopValue **positions)
{
  MopPoolSpec full = *spec;
  gboolean channels_last = full.window.channels_last;
  gint rank = (gint)full.kernel.n + 2;

  if (!complete (b, &full))
    return *positions = mop_fail (b, "the pooling is malformed");
  x = mop_enter_layout (b, x, rank, channels_last);

  MopValue *y = pool_windows (b, x, &full);

  *positions = drop_late_windows (b, mop_sibling (b, y, 1), x, &full);
  if (channels_last)
    {
      gint64 order[] = { 0, 2, 3, 4, 1 };

      order[rank - 1] = 1;
      *positions = mop_transpose_positions (b, *positions, x, (MopInts){ order, rank });
      *positions = mop_leave_layout (b, *positions, rank, TRUE);
    }
  return mop_leave_layout (b, drop_late_windows (b, y, x, &full), rank, channels_last);
}

MopValue *
mop_lower_adaptive_pool (MopBuilder *b, MopValue *x, MopValue *sizes, MopPoolKind kind,
                         MopValue **positions)
{
  gint64 size;

  if (!positions && mop_value_is_constant (sizes) && mop_value_get_int (sizes, &size) && size == 1)
    return pool_whole (b, x, kind);

  x = kind == MOP_POOL_AVERAGE ? mop_adaptive_avg_pool (b, x, sizes)
                               : mop_adaptive_max_pool (b, x, sizes, MOP_I32);
  if (positions)
    *positions = mop_sibling (b, x, 1);
  return x;
}
