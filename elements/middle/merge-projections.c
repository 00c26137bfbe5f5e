/* The query, key and value of an attention are FullyConnected layers on one input. One wide layer
 * does their work, and a Split hands out the parts. */

#include "core/rewrite/ancestry.h"
#include "elements/middle/common/layers.h"

/* Whether it is a layer whose outputs are cut into heads, and used for nothing else. */
static gboolean
is_projection (const MopNode *node)
{
  const MopValue *y = node->outputs, *bias = mop_input (node, 2);

  return node->op == MOP_OP_FullyConnected && mop_value_is (mop_input (node, 1), MOP_OP_Const)
         && mop_dtype_is_float (y->dtype)
         && (bias == NULL
             || (mop_value_is (bias, MOP_OP_Const) && mop_rank (bias) == 1
                 && mop_size_of (bias, 0) == mop_size_of (y, -1)))
         && y->n_uses == 1 && y->uses->user->op == MOP_OP_Reshape
         && mop_rank (y->uses->user->outputs) == mop_rank (y) + 1;
}

/* Layers that repeat with the same weights, as ALBERT's do, are all merged alike. Weights that are
 * used unequally often would be stored both merged and alone. */
static gboolean
are_shared_alike (MopNode **layers, guint n)
{
  for (guint i = 1; i < n; i++)
    if (mop_input (layers[i], 1)->n_uses != mop_input (layers[0], 1)->n_uses)
      return FALSE;
  return TRUE;
}

static gint
compare_ids (gconstpointer a, gconstpointer b)
{
  return (gint)(*(MopNode **)a)->id - (gint)(*(MopNode **)b)->id;
}

static void
merge (MopBuilder *b, MopValue *x, MopNode **layers, guint n)
{
  g_autofree MopValue **weights = g_new (MopValue *, n), **biases = g_new (MopValue *, n);
  g_autofree gint64 *sizes = g_new (gint64, n);
  gboolean has_bias = FALSE;

  mop_builder_continue_from (b, layers[0]);
  for (guint i = 0; i < n; i++)
    {
      sizes[i] = MOP_ATTRS (layers[i], FullyConnected)->out_size;
      weights[i] = mop_input (layers[i], 1);
      biases[i] = mop_input (layers[i], 2);
      has_bias |= biases[i] != NULL;
      if (biases[i] == NULL)
        biases[i] = mop_materialize (b, mop_full (b, MOP_VECTOR (b, sizes[i]), x->dtype, 0));
    }

  MopValue *all = mop_concat (b, weights, n, 0);
  MopValue *wide = mop_fully_connected (b, x, all, has_bias ? mop_concat (b, biases, n, 0) : NULL,
                                        mop_size_of (all, 0));
  MopValue *parts =
      mop_variadic_split (b, wide, mop_index (b, -1), mop_vector (b, (MopInts){ sizes, n }));

  for (guint i = 0; i < n; i++)
    mop_replace (b, layers[i]->outputs, mop_sibling (b, parts, i));
}

static void
merge_projections (MopBuilder *b, MopPassRun *run)
{
  g_autoptr (GPtrArray) layers = g_ptr_array_new ();

  MOP_FOREACH_NODE (node, mop_builder_get_graph (b))
    for (MopValue *x = node->outputs; x < node->outputs + node->n_outputs; x++)
      {
        g_ptr_array_set_size (layers, 0);
        MOP_FOREACH_USE (use, x)
          if (mop_use_index (use) == 0 && is_projection (use->user))
            g_ptr_array_add (layers, use->user);
        g_ptr_array_sort (layers, compare_ids);
        if (layers->len > 1 && are_shared_alike ((MopNode **)layers->pdata, layers->len)
            && !mop_follows_from_constants (x) && mop_pass_run_may_edit (run, layers->pdata[0]))
          merge (b, x, (MopNode **)layers->pdata, layers->len);
      }
}

static gboolean
has_layers (MopGraph *graph)
{
  return mop_graph_count (graph, MOP_OP_FullyConnected) > 1;
}

MOP_DEFINE_PASS (merge_projections, "merge-projections",
                 "Compute an attention's query, key and value with one FullyConnected",
                 .run_after = MOP_PASSES ("fold-output-scale"),
                 .run_before = MOP_PASSES ("fold-input-scale"), .condition = has_layers,
                 .function = merge_projections);
