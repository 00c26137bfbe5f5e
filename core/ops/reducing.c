#include "core/ops/infer.h"

typedef struct
{
  MopDim (*combine) (MopDim a, MopDim b);
} Reduction;

static void
reduce_infer (MopBuilder *b, MopNode *node)
{
  const MopValue *x = mop_input (node, 0);
  gboolean keep_dims = MOP_ATTRS (node, Reduce)->keep_dims;
  MopShapeBuffer shape = { .rank = 0 };
  MopInts axes;
  guint set;

  if (!mop_check_integers (b, node, 1) || !mop_check_rank (b, node, 1, 0, 1))
    return;
  if (mop_rank (x) == MOP_UNKNOWN_RANK || !mop_value_get_ints (mop_input (node, 1), &axes))
    {
      gint n_dropped = keep_dims ? 0 : mop_value_count_elements (mop_input (node, 1));

      mop_shape_buffer_init_rank (
          &shape, mop_rank (x) < 0 || n_dropped < 0 ? MOP_UNKNOWN_RANK : mop_rank (x) - n_dropped);
    }
  else if (mop_check_axes (b, node, axes, mop_rank (x), &set))
    for (gint i = 0; i < mop_rank (x); i++)
      if (!(set & 1U << i) || keep_dims)
        mop_shape_buffer_append (&shape, set & 1U << i ? mop_dim (1) : mop_dim_of (x, i));
  mop_infer_output (b, node, 0, x->dtype, mop_shape_of_buffer (&shape));
}

static gboolean
reduce_track (const MopNode *node, guint output, MopDim *elements, gint count)
{
  const Reduction *reduction = mop_node_info (node)->data;
  MopDType dtype = node->outputs[0].dtype;
  gint n = mop_track_operand (node, 0, elements);

  if (!reduction->combine || count != 1 || n < 1
      || (dtype != MOP_I64 && dtype != MOP_I32 && dtype != MOP_BOOLEAN))
    return FALSE;
  for (gint i = 1; i < n; i++)
    elements[0] = reduction->combine (elements[0], elements[i]);
  return TRUE;
}

#include "core/ops/define.h"

#include "core/ops/reducing.def"
