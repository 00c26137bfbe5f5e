/* The IR holds 64-bit numbers, but OpenVINO computes them in 32 bits. That is often enough, and
 * only the model's inputs can tell, so it is no cause for a refusal. */
#include "frontend/common/driver/driver.h"

/* Other ops take such a number for "very large", as a Slice does its end, and that it stays. */
static gboolean
needs_every_bit (MopOp op)
{
  return op == MOP_OP_Multiply || op == MOP_OP_Mod || op == MOP_OP_FloorMod
         || op == MOP_OP_BitwiseAnd || op == MOP_OP_BitwiseOr || op == MOP_OP_BitwiseXor;
}

static gboolean
has_wide_constant (const MopNode *node)
{
  for (guint i = 0; i < node->n_inputs; i++)
    {
      const MopValue *operand = mop_input (node, i);
      MopInts numbers;

      if (mop_dtype_is_integer (operand->dtype) && mop_value_count_elements (operand) > 0
          && mop_value_get_ints (operand, &numbers))
        for (guint k = 0; k < numbers.n; k++)
          if (numbers.at[k] < G_MININT32 || numbers.at[k] > G_MAXINT32)
            return TRUE;
    }
  return FALSE;
}

static const char *
find_excess (const MopNode *node)
{
  if (node->n_outputs == 0 || node->outputs->tensor)
    return NULL;
  if (node->outputs->dtype == MOP_F64)
    return "works in f64, which OpenVINO computes as f32";
  if (needs_every_bit (node->op) && has_wide_constant (node))
    return "works with an integer beyond 32 bits, which OpenVINO cuts down to those";
  return NULL;
}

void
mop_raw_check_precision (MopRawModel *self, MopGraph *graph)
{
  MopNodes nodes = mop_graph_get_nodes (graph);

  for (guint i = 0; i < nodes.n; i++)
    {
      const char *excess = find_excess (nodes.at[i]);

      if (excess)
        {
          g_autofree char *place = mop_node_describe (nodes.at[i]);

          mop_raw_warn (self, "%s %s", place, excess);
          return;
        }
    }
}
