/* AlignOperand is a consumer's request for its operand in another shape. */

#include "core/rewrite/pass.h"

/* The Reshape target that gives @shape, with -1 for a size that may vary. FALSE if several may. */
static gboolean
get_target (MopShape shape, gint64 *target)
{
  guint n_open = 0, n_empty = 0;

  for (gint i = 0; i < shape.rank; i++)
    {
      target[i] = mop_dim_is_fixed (shape.dims[i]) ? shape.dims[i].min : -1;
      n_open += target[i] == -1;
      n_empty += target[i] == 0;
    }
  return shape.rank != MOP_UNKNOWN_RANK && (n_open == 0 || (n_open == 1 && n_empty == 0));
}

static MopValue *
make (MopBuilder *b, const MopNode *request)
{
  MopValue *x = mop_input (request, 0);
  MopShape shape = request->outputs->shape;
  gint64 target[MOP_MAX_RANK];

  if (mop_rank (x) == MOP_ATTRS (request, AlignOperand)->rank)
    return x;
  if (get_target (shape, target))
    return mop_reshape (b, x, mop_vector (b, (MopInts){ target, shape.rank }), FALSE);
  return mop_node_info (request)->lower (b, request);
}

/* The same for all requests that one operand answers with one shape. */
static char *
describe (const MopNode *request)
{
  const MopAlignOperandAttrs *attrs = request->attrs;
  const MopValue *x = mop_input (request, 0);
  gboolean any_axis = mop_dim_same (mop_shape_count (x->shape), mop_dim (1));

  return g_strdup_printf ("%p %" G_GINT64_FORMAT " %" G_GINT64_FORMAT, (gconstpointer)x,
                          any_axis ? 0 : attrs->axis, attrs->rank);
}

static void
reshape_operands (MopBuilder *b, MopPassRun *run)
{
  g_autoptr (GHashTable) made = g_hash_table_new_full (g_str_hash, g_str_equal, g_free, NULL);

  MOP_FOREACH_NODE (node, mop_builder_get_graph (b))
    if (node->op == MOP_OP_AlignOperand && mop_pass_run_may_edit (run, node))
      {
        char *key = describe (node);
        MopValue *shaped = g_hash_table_lookup (made, key);

        mop_builder_continue_from (b, node);
        if (shaped == NULL)
          shaped = make (b, node);
        g_hash_table_insert (made, key, shaped);
        mop_replace (b, node->outputs, shaped);
      }
}

static gboolean
has_requests (MopGraph *graph)
{
  return mop_graph_count (graph, MOP_OP_AlignOperand) > 0;
}

MOP_DEFINE_PASS (eltwise_input_reshape, "eltwise-input-reshape",
                 "Reshape the operands of elementwise ops for broadcasting, once for each shape",
                 .condition = has_requests, .function = reshape_operands);
