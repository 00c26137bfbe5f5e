#include "core/ops/checks.h"

typedef struct
{
  gboolean from_complex, to_complex;
} Fourier;

static MopDim
half_spectrum (MopDim size)
{
  return mop_dim_add (mop_dim_divide (size, mop_dim (2)), mop_dim (1));
}

/* Turns @shape, which has no axis for complex numbers, into that of the result. */
static gboolean
transform_shape (MopBuilder *b, const MopNode *node, MopShapeBuffer *shape)
{
  const Fourier *kind = mop_node_info (node)->data;
  MopShapeBuffer sizes = { .rank = MOP_UNKNOWN_RANK };
  MopInts axes;
  guint set;

  if (!mop_value_get_ints (mop_input (node, 1), &axes))
    {
      mop_shape_buffer_init_rank (shape, shape->rank);
      return TRUE;
    }
  if (!mop_check_axes (b, node, axes, shape->rank, &set) || !mop_check_size (b, node, 2, 0, axes.n)
      || !mop_check_count (b, node, "the number of axes", axes.n, 1)
      || (mop_input (node, 2) && !mop_infer_numbers (b, node, 2, &sizes)))
    return FALSE;

  for (guint i = 0; i < axes.n; i++)
    {
      MopDim *dim = &shape->dims[axes.at[i] + (axes.at[i] < 0 ? shape->rank : 0)];
      MopDim size =
          mop_input (node, 2) ? mop_shape_dim (mop_shape_of_buffer (&sizes), i) : mop_dim (-1);
      gboolean is_last = i == axes.n - 1;

      if (!mop_dim_is (size, -1) && size.max < 1)
        return mop_infer_fail (b, node, "a signal cannot have size %" G_GINT64_FORMAT, size.max);
      if (!mop_dim_is (size, -1))
        *dim = size.min >= 0 ? size : mop_dim_any ();
      else if (is_last && !kind->to_complex)
        *dim = mop_dim_multiply (
            mop_dim_maximum (mop_dim_subtract (*dim, mop_dim (1)), mop_dim (0)), mop_dim (2));
      if (is_last && !kind->from_complex)
        *dim = half_spectrum (*dim);
    }
  return TRUE;
}

static void
fourier_infer (MopBuilder *b, MopNode *node)
{
  const Fourier *kind = mop_node_info (node)->data;
  const MopValue *x = mop_input (node, 0);
  MopShapeBuffer shape;

  if (!mop_check_floats (b, node, 0)
      || !mop_check_rank (b, node, 0, kind->from_complex ? 2 : 1, MOP_MAX_RANK)
      || (kind->from_complex && !mop_check_size (b, node, 0, -1, 2))
      || !mop_check_integers (b, node, 1) || !mop_check_rank (b, node, 1, 1, 1)
      || !mop_check_rank (b, node, 2, 1, 1))
    return;

  mop_shape_buffer_init (&shape, x->shape);
  if (shape.rank != MOP_UNKNOWN_RANK)
    {
      shape.rank -= kind->from_complex;
      if (!transform_shape (b, node, &shape))
        return;
      if (kind->to_complex)
        mop_shape_buffer_append (&shape, mop_dim (2));
    }
  mop_infer_output (b, node, 0, x->dtype, mop_shape_of_buffer (&shape));
}

static void
stft_infer (MopBuilder *b, MopNode *node)
{
  MopShapeBuffer sizes, steps;

  if (!mop_check_ranks (b, node, "2100") || !mop_check_floats (b, node, 0)
      || !mop_check_same_dtype (b, node, 1, 0) || !mop_infer_sizes (b, node, 2, &sizes)
      || !mop_infer_sizes (b, node, 3, &steps))
    return;

  MopDim size = mop_shape_dim (mop_shape_of_buffer (&sizes), 0);
  MopDim step = mop_shape_dim (mop_shape_of_buffer (&steps), 0);
  MopDim spare = mop_dim_subtract (mop_input_dim (node, 0, 1), size);

  if (size.max < 1 || step.max < 1 || spare.max < 0 || mop_input_dim (node, 1, 0).min > size.max)
    {
      mop_infer_fail (b, node, "the frames do not fit the signal %s or the window %s",
                      mop_type_text (b, mop_input (node, 0)),
                      mop_type_text (b, mop_input (node, 1)));
      return;
    }
  spare.min = MAX (spare.min, 0);
  step.min = MAX (step.min, 1);

  MopDim frames = mop_dim_add (mop_dim_divide (spare, step), mop_dim (1));
  gboolean swap = MOP_ATTRS (node, STFT)->transpose_frames;

  mop_infer_output (b, node, 0, mop_input (node, 0)->dtype,
                    MOP_SHAPE (mop_input_dim (node, 0, 0), swap ? half_spectrum (size) : frames,
                               swap ? frames : half_spectrum (size), mop_dim (2)));
}

#include "core/ops/define.h"

#include "core/ops/signal.def"
