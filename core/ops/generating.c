#include <math.h>

#include "core/ops/infer.h"

/* Broadcast and Tile */

static void
broadcast_infer (MopBuilder *b, MopNode *node)
{
  const MopValue *x = mop_input (node, 0);
  gboolean one_way = MOP_ATTRS (node, Broadcast)->mode == MOP_BROADCAST_NUMPY;
  MopShapeBuffer target, shape;

  if (!mop_check_rank (b, node, 1, 1, 1) || !mop_infer_sizes (b, node, 1, &target))
    return;
  if (!mop_shape_broadcast (x->shape, mop_shape_of_buffer (&target), &shape)
      || (one_way
          && !mop_shape_merge (mop_shape_of_buffer (&target), mop_shape_of_buffer (&shape),
                               &shape)))
    {
      g_autoptr (GString) text = g_string_new (NULL);

      mop_shape_append_to_string (mop_shape_of_buffer (&target), text);
      mop_infer_fail (b, node, "%s cannot be broadcast to [%s]", mop_type_text (b, x), text->str);
      return;
    }
  mop_infer_output (b, node, 0, x->dtype, mop_shape_of_buffer (one_way ? &target : &shape));
}

static MopTensor *
broadcast_fold (const MopNode *node, guint output)
{
  gint64 sizes[MOP_MAX_RANK];

  return mop_tensor_broadcast (mop_input (node, 0)->tensor, mop_output_sizes (node, 0, sizes));
}

/* Entry @index from the end of a list that is padded with leading 1s. */
static MopDim
from_end (MopShape list, gint index)
{
  return index <= list.rank ? list.dims[list.rank - index] : mop_dim (1);
}

static void
tile_infer (MopBuilder *b, MopNode *node)
{
  const MopValue *x = mop_input (node, 0);
  MopShapeBuffer repeats, shape;

  if (!mop_infer_sizes (b, node, 1, &repeats))
    return;
  shape.rank =
      MIN (mop_rank (x), repeats.rank) < 0 ? MOP_UNKNOWN_RANK : MAX (mop_rank (x), repeats.rank);
  for (gint i = 1; i <= shape.rank; i++)
    shape.dims[shape.rank - i] =
        mop_dim_multiply (from_end (x->shape, i), from_end (mop_shape_of_buffer (&repeats), i));
  mop_infer_output (b, node, 0, x->dtype, mop_shape_of_buffer (&shape));
}

/* Puts an axis of 1 before each axis, broadcasts those, and joins the pairs again. */
static MopTensor *
tile_fold (const MopNode *node, guint output)
{
  const MopValue *x = mop_input (node, 0);
  gint64 sizes[MOP_MAX_RANK], spaced[MOP_MAX_RANK], repeated[MOP_MAX_RANK];
  MopInts shape = mop_output_sizes (node, 0, sizes);

  if (2 * shape.n > MOP_MAX_RANK || x->tensor->count == 0)
    return NULL;
  for (gsize i = 0; i < shape.n; i++)
    {
      spaced[2 * i] = 1;
      spaced[2 * i + 1] = repeated[2 * i + 1] = from_end (x->shape, (gint)(shape.n - i)).min;
      repeated[2 * i] = sizes[i] / spaced[2 * i + 1];
    }

  g_autoptr (MopTensor) one = mop_tensor_reshape (x->tensor, (MopInts){ spaced, 2 * shape.n });
  g_autoptr (MopTensor) many = mop_tensor_broadcast (one, (MopInts){ repeated, 2 * shape.n });

  return mop_tensor_reshape (many, shape);
}

/* Range */

static MopDim
integer_range_length (const MopNode *node)
{
  MopDim start[MOP_SMALL_COUNT], stop[MOP_SMALL_COUNT], step[MOP_SMALL_COUNT];

  if (mop_value_get_elements (mop_input (node, 0), start) != 1
      || mop_value_get_elements (mop_input (node, 1), stop) != 1
      || mop_value_get_elements (mop_input (node, 2), step) != 1 || !mop_dim_is_static (*step)
      || step->min == G_MININT64)
    return mop_dim_any ();

  MopDim span = step->min > 0 ? mop_dim_subtract (*stop, *start) : mop_dim_subtract (*start, *stop);
  MopDim length = mop_dim_divide_up (mop_dim_maximum (span, mop_dim (0)), ABS (step->min));

  return mop_dim_is_fixed (*step) ? length : mop_dim_fresh (length);
}

static MopDim
real_range_length (const MopNode *node)
{
  gboolean constant = TRUE;
  gdouble numbers[3];

  for (guint i = 0; i < G_N_ELEMENTS (numbers); i++)
    {
      if (!mop_value_get_float (mop_input (node, i), &numbers[i]))
        return mop_dim_any ();
      constant &= mop_value_is_constant (mop_input (node, i));
    }

  gdouble count = fmax (ceil ((numbers[1] - numbers[0]) / numbers[2]), 0);
  MopDim length = mop_dim (count < 0x1p62 ? (gint64)count : MOP_UNBOUNDED);

  return constant ? length : mop_dim_fresh (length);
}

static void
range_infer (MopBuilder *b, MopNode *node)
{
  MopDType dtype = MOP_ATTRS (node, Range)->output_type;
  gboolean integers = TRUE;
  gdouble step;

  for (guint i = 0; i < node->n_inputs; i++)
    {
      if (!mop_check_rank (b, node, i, 0, 0))
        return;
      integers &= mop_dtype_is_integer (mop_input (node, i)->dtype);
    }
  if (mop_value_get_float (mop_input (node, 2), &step) && step == 0)
    mop_infer_fail (b, node, "the step is 0");
  else if (integers || mop_dtype_is_float (dtype))
    mop_infer_output (
        b, node, 0, dtype,
        MOP_SHAPE (integers ? integer_range_length (node) : real_range_length (node)));
  else
    mop_infer_output (b, node, 0, dtype, MOP_SHAPE (mop_dim_any ()));
}

typedef struct
{
  gboolean is_real;
  gint64 start, step;
  gdouble real_start, real_step;
} Progression;

static gboolean
read_progression (gpointer data, gint64 first, gint64 count, gpointer out, GError **error)
{
  const Progression *p = data;

  for (gint64 i = 0; i < count; i++)
    if (p->is_real)
      ((gdouble *)out)[i] = p->real_start + (gdouble)(first + i) * p->real_step;
    else
      ((gint64 *)out)[i] = p->start + (first + i) * p->step;
  return TRUE;
}

static MopTensor *
range_fold (const MopNode *node, guint output)
{
  const MopValue *start = mop_input (node, 0), *step = mop_input (node, 2),
                 *range = &node->outputs[0];
  Progression p = { .is_real = mop_dtype_is_float (range->dtype) };

  if (!mop_value_get_int (start, &p.start) || !mop_value_get_int (step, &p.step)
      || !mop_value_get_float (start, &p.real_start) || !mop_value_get_float (step, &p.real_step))
    return NULL;

  g_autoptr (MopTensor) wide =
      mop_tensor_new_computed (p.is_real ? MOP_F64 : MOP_I64, MOP_INTS (mop_size_of (range, 0)),
                               read_progression, g_memdup2 (&p, sizeof p), g_free);

  return mop_tensor_cast (wide, range->dtype);
}

/* The rest */

/* Appends the one size that operand @index holds. */
static gboolean
append_size (MopBuilder *b, const MopNode *node, guint index, MopShapeBuffer *shape)
{
  MopShapeBuffer size;

  if (!mop_infer_sizes (b, node, index, &size))
    return FALSE;
  mop_shape_buffer_append (shape, size.rank == 1 ? size.dims[0] : mop_dim_any ());
  return TRUE;
}

static void
one_hot_infer (MopBuilder *b, MopNode *node)
{
  MopShape indices = mop_input (node, 0)->shape;
  gint64 axis = MOP_ATTRS (node, OneHot)->axis;
  MopShapeBuffer shape = { .rank = MOP_UNKNOWN_RANK };

  if (!mop_check_integers (b, node, 0) || !mop_check_same_dtype (b, node, 3, 2))
    return;
  if (indices.rank >= 0)
    {
      if (!mop_check_axis (b, node, &axis, indices.rank + 1))
        return;
      mop_shape_buffer_init (&shape, mop_shape_slice (indices, 0, (gint)axis));
      append_size (b, node, 1, &shape);
      mop_shape_buffer_extend (&shape, mop_shape_slice (indices, (gint)axis, indices.rank));
    }
  mop_infer_output (b, node, 0, mop_input (node, 2)->dtype, mop_shape_of_buffer (&shape));
}

static void
eye_infer (MopBuilder *b, MopNode *node)
{
  MopShapeBuffer shape = { .rank = 0 };

  if ((node->n_inputs < 4 || mop_infer_sizes (b, node, 3, &shape))
      && append_size (b, node, 0, &shape) && append_size (b, node, 1, &shape))
    mop_infer_output (b, node, 0, MOP_ATTRS (node, Eye)->output_type, mop_shape_of_buffer (&shape));
}

static void
random_uniform_infer (MopBuilder *b, MopNode *node)
{
  MopShapeBuffer shape;

  if (mop_infer_sizes (b, node, 0, &shape) && mop_check_same_dtype (b, node, 2, 1))
    mop_infer_output (b, node, 0, MOP_ATTRS (node, RandomUniform)->output_type,
                      mop_shape_of_buffer (&shape));
}

#include "core/ops/define.h"

#include "core/ops/generating.def"
