/* OpenVINO caches a prepared filter under its address and shape. When a convolution and a
 * transposed one have the same square filter, as in an autoencoder with tied weights, the second
 * gets the first one's arrangement. So the transposed one's is stored with its channel axes
 * swapped, and a Transpose puts them back as the model loads. */
#include "elements/guards/guard.h"

/* Equal filters get one address in the file even if they are two nodes. This tells most others
 * apart without reading them; untying one too many does no harm. NULL if it is not square. */
static GBytes *
fingerprint (const MopNode *node)
{
  const MopValue *filter = mop_input (node, 1);
  gint first = mop_rank (filter) - mop_rank (&node->outputs[0]);
  gdouble numbers[MOP_SMALL_COUNT] = { 0 };

  if (filter->knowledge != MOP_STORABLE || first < 0 || mop_size_of (filter, first) < 2
      || mop_size_of (filter, first) != mop_size_of (filter, first + 1))
    return NULL;
  /* An unreadable filter is the sink's to report. */
  mop_tensor_read_as (filter->tensor, MOP_F64, 0, MIN (filter->tensor->count, MOP_SMALL_COUNT),
                      numbers, NULL);
  return g_bytes_new (numbers, sizeof numbers);
}

static void
untie (MopBuilder *b, MopNode *node)
{
  MopValue *filter = mop_input (node, 1);
  gint64 order[MOP_MAX_RANK], first = node->op == MOP_OP_GroupConvolutionBackpropData;

  for (gint i = 0; i < mop_rank (filter); i++)
    order[i] = i == first ? i + 1 : i == first + 1 ? i - 1 : i;
  mop_builder_continue_from (b, node);

  MopValue *swap = mop_vector (b, (MopInts){ order, mop_rank (filter) });
  MopValue *stored = mop_transpose (b, filter, swap);

  mop_builder_set_folding (b, FALSE);
  mop_set_input (b, node, 1, mop_transpose (b, stored, swap));
  mop_builder_set_folding (b, TRUE);
}

static void
guard (MopBuilder *b, MopPassRun *run)
{
  g_autoptr (GHashTable) forward =
      g_hash_table_new_full (g_bytes_hash, g_bytes_equal, (GDestroyNotify)g_bytes_unref, NULL);
  GBytes *key;

  MOP_FOREACH_NODE (node, mop_builder_get_graph (b))
    if ((node->op == MOP_OP_Convolution || node->op == MOP_OP_GroupConvolution)
        && (key = fingerprint (node)))
      g_hash_table_add (forward, key);

  MOP_FOREACH_NODE (node, mop_builder_get_graph (b))
    if ((node->op == MOP_OP_ConvolutionBackpropData
         || node->op == MOP_OP_GroupConvolutionBackpropData)
        && (key = fingerprint (node)))
      {
        if (g_hash_table_contains (forward, key))
          untie (b, node);
        g_bytes_unref (key);
      }
}

static gboolean
has_transposed_convolution (MopGraph *graph)
{
  return mop_graph_count (graph, MOP_OP_ConvolutionBackpropData) > 0
         || mop_graph_count (graph, MOP_OP_GroupConvolutionBackpropData) > 0;
}

MOP_DEFINE_GUARD (
    tied_filters, "guard-tied-filters",
    "Keep OpenVINO from confusing a filter that a convolution and its transpose share",
    MOP_FAULT (
        "A transposed convolution reuses the memory layout of a convolution's equal filter."),
    .condition = has_transposed_convolution, .function = guard);
