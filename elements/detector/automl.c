/* AutoML's EfficientDet. It gives each box one class, lets all classes compete and may suppress
 * softly, none of which DetectionOutput does. So the graph goes on choosing the detections. */
#include "elements/detector/detector.h"

/* The columns of its output. Corners are in pixels of the input, and labels start at 1. */
enum
{
  Y1 = 1,
  X1,
  Y2,
  X2,
  SCORE,
  LABEL,
  N_COLUMNS,
};

/* Early releases subtract the corners of the boxes that they have chosen. */
static gboolean
gives_sizes (MopGraph *graph)
{
  g_autoptr (GPtrArray) all = mop_find_in_scope (graph, MOP_OP_NonMaxSuppression, "");

  if (all->len == 0)
    return FALSE;

  MopNode *first = all->pdata[0];
  g_autoptr (GHashTable) later = mop_find_followers (first);

  MOP_FOREACH_NODE (node, first->graph)
    if (node->op == MOP_OP_Subtract && mop_dtype_is_float (node->outputs->dtype)
        && g_hash_table_contains (later, mop_input (node, 0)->node)
        && g_hash_table_contains (later, mop_input (node, 1)->node))
      return TRUE;
  return FALSE;
}

/* Older releases give only the rows that were found. */
static MopValue *
fill_rows (MopBuilder *b, MopValue *rows, gint64 batch)
{
  g_autoptr (GPtrArray) all =
      mop_find_in_scope (mop_builder_get_graph (b), MOP_OP_NonMaxSuppression, "");
  gint64 most;

  if (mop_shape_is_static (rows->shape))
    return rows;
  if (all->len == 0 || !mop_read_limit (mop_input (all->pdata[0], 2), &most))
    return mop_refuse (b, "the model's limit on all detections is not a constant");

  MopValue *shape = MOP_VECTOR (b, batch, most, N_COLUMNS);
  MopValue *filled = MOP_CONCAT (b, 1, rows, mop_full (b, shape, rows->dtype, 0));

  return mop_reshape (b, mop_narrow (b, filled, 1, 0, most), shape, FALSE);
}

void
mop_replace_automl (MopBuilder *b)
{
  MopGraph *graph = mop_builder_get_graph (b);
  MopNodes inputs = mop_graph_get_parameters (graph);
  const MopNode *result = mop_find_port (mop_graph_get_results (graph), "detections");
  MopValue *rows = result ? mop_input (result, 0) : NULL;
  MopValue *logits = mop_find_named (graph, "concat");

  if (inputs.n == 1 && !mop_shape_is_static (inputs.at[0]->outputs->shape))
    mop_refuse (b, "an EfficientDet needs a static shape; give one with `input-shape`");
  else if (inputs.n != 1 || mop_rank (inputs.at[0]->outputs) != 4 || !rows || mop_rank (rows) != 3
           || mop_size_of (rows, 2) != N_COLUMNS || !logits || mop_rank (logits) != 3
           || mop_size_of (logits, 2) <= 0)
    mop_refuse (b, "the model is not an EfficientDet of AutoML, or it was cut: it needs one image, "
                   "the node 'concat' and the output 'detections'");
  else if (gives_sizes (graph))
    mop_refuse (
        b, "the model gives the height and width of each box in place of its second corner, as "
           "AutoML did before May 2020: export it with a later release, or convert it as it is");
  else if (mop_size_of (rows, 0) != mop_size_of (inputs.at[0]->outputs, 0))
    mop_refuse (b, "the model was exported for a batch of %" G_GINT64_FORMAT,
                mop_size_of (rows, 0));
  if (mop_builder_failed (b))
    return;

  MopValue *image = inputs.at[0]->outputs;

  mop_drop_idle_resizes (b, "ResizeBilinear");
  mop_builder_set_origin (b, "detections", NULL);
  rows = fill_rows (b, rows, mop_size_of (image, 0));

  MopValue *sizes = mop_cast (b, mop_sizes (b, image, MOP_INTS (2, 1, 2, 1)), rows->dtype);
  const MopFound found = {
    mop_divide (b, mop_take (b, rows, MOP_VECTOR (b, X1, Y1, X2, Y2), 2), sizes),
    mop_take (b, rows, mop_index (b, SCORE), 2),
    mop_affine (b, mop_take (b, rows, mop_index (b, LABEL), 2), 1, -1),
    mop_size_of (logits, 2),
  };

  mop_end_with_rows (b, mop_list_found (b, &found, MOP_CLIPS_NEVER), mop_port_names (result));
}
