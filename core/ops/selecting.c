#include "core/ops/checks.h"

/* The size that an operand of one element holds. */
static gboolean
read_size (MopBuilder *b, const MopNode *node, guint index, MopDim *size)
{
  MopShapeBuffer sizes;

  if (!mop_check_size (b, node, index, 0, 1) || !mop_infer_sizes (b, node, index, &sizes))
    return FALSE;
  *size = mop_shape_dim (mop_shape_of_buffer (&sizes), 0);
  return TRUE;
}

static void
top_k_infer (MopBuilder *b, MopNode *node)
{
  const MopTopKAttrs *attrs = node->attrs;
  const MopValue *x = mop_input (node, 0);
  MopShapeBuffer shape;
  MopDim k;

  if (!mop_check_rank (b, node, 1, 0, 0) || !read_size (b, node, 1, &k)
      || !mop_check_index_type (b, node, attrs->index_element_type))
    return;
  mop_shape_buffer_init (&shape, x->shape);
  if (shape.rank != MOP_UNKNOWN_RANK)
    shape.dims[attrs->axis] = mop_dim_minimum (shape.dims[attrs->axis], k);
  mop_infer_output (b, node, 0, x->dtype, mop_shape_of_buffer (&shape));
  mop_infer_output (b, node, 1, attrs->index_element_type, node->outputs[0].shape);
}

static void
non_zero_infer (MopBuilder *b, MopNode *node)
{
  const MopValue *x = mop_input (node, 0);
  MopDType dtype = MOP_ATTRS (node, NonZero)->output_type;
  MopDim rank = mop_rank (x) > 0 ? mop_dim (mop_rank (x)) : mop_dim_range (0, MOP_MAX_RANK);

  if (mop_check_index_type (b, node, dtype))
    mop_infer_output (b, node, 0, dtype,
                      MOP_SHAPE (rank, mop_dim_up_to (mop_shape_count (x->shape))));
}

static void
unique_infer (MopBuilder *b, MopNode *node)
{
  const MopUniqueAttrs *attrs = node->attrs;
  const MopValue *x = mop_input (node, 0);
  MopShapeBuffer shape;
  gint64 axis = 0;

  if (!mop_check_index_type (b, node, attrs->index_element_type)
      || !mop_check_index_type (b, node, attrs->count_element_type)
      || !mop_check_integers (b, node, 1) || !mop_check_rank (b, node, 1, 0, 1)
      || !mop_check_size (b, node, 1, 0, 1))
    return;
  if (mop_input (node, 1) && !mop_value_get_int (mop_input (node, 1), &axis))
    {
      mop_infer_fail (b, node, "the axis must be a constant");
      return;
    }

  mop_shape_buffer_init (&shape,
                         mop_input (node, 1) ? x->shape : MOP_SHAPE (mop_shape_count (x->shape)));
  if (shape.rank != MOP_UNKNOWN_RANK && !mop_check_axis (b, node, &axis, shape.rank))
    return;

  MopDim all = mop_shape_dim (mop_shape_of_buffer (&shape), axis), distinct = mop_dim_up_to (all);

  if (shape.rank != MOP_UNKNOWN_RANK)
    shape.dims[axis] = distinct;
  mop_infer_output (b, node, 0, x->dtype, mop_shape_of_buffer (&shape));
  mop_infer_output (b, node, 1, attrs->index_element_type, MOP_SHAPE (distinct));
  mop_infer_output (b, node, 2, attrs->index_element_type, MOP_SHAPE (all));
  mop_infer_output (b, node, 3, attrs->count_element_type, MOP_SHAPE (distinct));
}

static void
bucketize_infer (MopBuilder *b, MopNode *node)
{
  MopDType dtype = MOP_ATTRS (node, Bucketize)->output_type;

  if (mop_check_rank (b, node, 1, 1, 1) && mop_check_index_type (b, node, dtype))
    mop_infer_output (b, node, 0, dtype, mop_input (node, 0)->shape);
}

static void
multinomial_infer (MopBuilder *b, MopNode *node)
{
  MopDType dtype = MOP_ATTRS (node, Multinomial)->convert_type;
  MopDim n_samples;

  if (mop_check_ranks (b, node, "2") && mop_check_floats (b, node, 0)
      && read_size (b, node, 1, &n_samples) && mop_check_index_type (b, node, dtype))
    mop_infer_output (b, node, 0, dtype, MOP_SHAPE (mop_input_dim (node, 0, 0), n_samples));
}

static void
segments_sum_infer (MopBuilder *b, MopNode *node)
{
  const MopValue *table = mop_input (node, 0);
  MopDim n_indices = mop_input_dim (node, 1, 0), n_segments;
  MopShapeBuffer shape;

  if (!mop_check_rank (b, node, 0, 1, MOP_MAX_RANK) || !mop_check_same_dtype (b, node, 5, 0)
      || !mop_check_integers (b, node, 1) || !read_size (b, node, 3, &n_segments)
      || !mop_check_dim (b, node, 2, 0, &n_indices) || !mop_check_dim (b, node, 5, 0, &n_indices))
    return;
  for (guint i = 1; i <= 4; i++)
    if (!mop_check_rank (b, node, i, i <= 2, i <= 2) || !mop_check_same_dtype (b, node, i, 1))
      return;

  mop_shape_buffer_init (&shape, table->shape);
  shape.dims[0] = n_segments;
  mop_infer_output (b, node, 0, table->dtype, mop_shape_of_buffer (&shape));
}

static void
gather_tree_infer (MopBuilder *b, MopNode *node)
{
  MopDim dims[3];

  if (!mop_check_ranks (b, node, "3310"))
    return;
  for (guint i = 0; i < 3; i++)
    {
      dims[i] = mop_input_dim (node, 0, i);
      if (!mop_check_dim (b, node, 1, i, &dims[i]) || !mop_check_same_dtype (b, node, i + 1, 0))
        return;
    }
  if (mop_check_dim (b, node, 2, 0, &dims[1]))
    mop_infer_output (b, node, 0, mop_input (node, 0)->dtype, (MopShape){ dims, 3 });
}

#include "core/ops/define.h"

#include "core/ops/selecting.def"
