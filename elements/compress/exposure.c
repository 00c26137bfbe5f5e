/* Which weights could have a tiny channel that matters.
 *
 * Training leaves many channels with tiny weights that add nothing to the result. Such a channel
 * counts only if its input is huge, or if something magnifies or shows its output. Between ordinary
 * layers, neither can happen. */
#include "elements/compress/compress.h"

static gboolean
is_weighted (const MopNode *node)
{
  switch (node->op)
    {
    case MOP_OP_MatMul:
    case MOP_OP_Convolution:
    case MOP_OP_GroupConvolution:
    case MOP_OP_ConvolutionBackpropData:
    case MOP_OP_GroupConvolutionBackpropData:
      return mop_value_is (mop_input (node, 1), MOP_OP_Const)
             && mop_input (node, 1)->tensor->count >= MOP_MIN_WEIGHT_COUNT;
    default:
      return FALSE;
    }
}

/* Whether what is negligible before the node is so after it. */
static gboolean
keeps_scale (const MopNode *node)
{
  switch (node->op)
    {
    case MOP_OP_Multiply:
      return !mop_value_is_constant (mop_input (node, 0))
             && !mop_value_is_constant (mop_input (node, 1));
    case MOP_OP_Const:
    case MOP_OP_ShapeOf:
    case MOP_OP_Add:
    case MOP_OP_Pad:
    case MOP_OP_Relu:
    case MOP_OP_PRelu:
    case MOP_OP_Clamp:
    case MOP_OP_Elu:
    case MOP_OP_Gelu:
    case MOP_OP_Mish:
    case MOP_OP_Swish:
    case MOP_OP_HSwish:
    case MOP_OP_Sigmoid:
    case MOP_OP_HSigmoid:
    case MOP_OP_HardSigmoid:
    case MOP_OP_Tanh:
    case MOP_OP_MaxPool:
    case MOP_OP_AvgPool:
    case MOP_OP_AdaptiveAvgPool:
    case MOP_OP_ReduceMean:
    case MOP_OP_Interpolate:
      return TRUE;
    default:
      return mop_node_has (node, MOP_MOVES);
    }
}

gboolean *
mop_find_exposed (MopNodes nodes)
{
  g_autofree gboolean *upstream = g_new0 (gboolean, nodes.n);
  gboolean *downstream = g_new0 (gboolean, nodes.n + 1);

  for (guint i = 0; i < nodes.n; i++)
    if (!is_weighted (nodes.at[i]) && mop_dtype_is_float (nodes.at[i]->outputs->dtype))
      {
        upstream[i] = !keeps_scale (nodes.at[i]);
        for (guint j = 0; j < nodes.at[i]->n_inputs; j++)
          upstream[i] |= upstream[mop_input (nodes.at[i], j)->node->id];
      }
  for (guint i = nodes.n; i-- > 0;)
    {
      const MopNode *node = nodes.at[i];

      if (is_weighted (node))
        downstream[mop_input (node, 1)->node->id] |=
            downstream[i] || upstream[mop_input (node, 0)->node->id];
      else if (node->op != MOP_OP_ShapeOf && (downstream[i] || !keeps_scale (node)))
        for (guint j = 0; j < node->n_inputs; j++)
          downstream[mop_input (node, j)->node->id] = TRUE;
    }
  return downstream;
}
