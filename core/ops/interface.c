#include "core/ops/infer.h"

/* Every size of an input can be changed by reshaping the model, so each gets a symbol. */
static void
parameter_infer (MopBuilder *b, MopNode *node)
{
  MopParameterAttrs *attrs = (MopParameterAttrs *)node->attrs;
  MopShapeBuffer shape;

  mop_shape_buffer_init (&shape, attrs->shape);
  for (gint i = 0; i < MIN (shape.rank, MOP_MAX_RANK); i++)
    if (shape.dims[i].symbol == 0)
      shape.dims[i] = mop_dim_fresh (shape.dims[i]);
  mop_infer_output (b, node, 0, attrs->element_type, mop_shape_of_buffer (&shape));
  attrs->shape = node->outputs[0].shape;
}

static void
const_infer (MopBuilder *b, MopNode *node)
{
  const MopTensor *tensor = MOP_ATTRS (node, Const)->value;
  MopShapeBuffer shape;

  mop_shape_buffer_init_sizes (&shape, tensor->shape);
  mop_infer_output (b, node, 0, tensor->dtype, mop_shape_of_buffer (&shape));
}

static MopTensor *
const_fold (const MopNode *node, guint output)
{
  return mop_tensor_ref (MOP_ATTRS (node, Const)->value);
}

static void
read_value_infer (MopBuilder *b, MopNode *node)
{
  const MopReadValueAttrs *attrs = MOP_ATTRS (node, ReadValue);

  mop_infer_output (b, node, 0, attrs->variable_type, attrs->variable_shape);
}

#include "core/ops/define.h"

#include "core/ops/interface.def"
