/* The elements of a list that ends up concatenated may differ in length, so a loop must collect
 * them in another way. That has to be known before the loop is translated. */
#include "frontend/tf/regions.h"

/* More than well-formed nesting needs; a damaged file may hold a ring. */
#define MAX_STEPS (8 * MOP_MAX_NESTING)

/* What @tensor was before the node that gives it, or NULL if that node made it. */
static MopRawTensor *
step_back (const MopRawTensor *tensor)
{
  const MopRawNode *node = tensor->producer;
  MopTfRole role = mop_tf_get_role (node);

  if (role == MOP_TF_LOOP_MERGE)
    return mop_tf_get_merged (node, FALSE);
  if (role != MOP_TF_PLAIN || (node->n_inputs == 1 && g_str_equal (node->op, "Identity")))
    return node->inputs[0];
  if (mop_is_among (node->op, "While StatelessWhile"))
    for (guint i = 0; i < MIN (node->n_inputs, node->n_outputs); i++)
      if (node->outputs[i] == tensor)
        return node->inputs[i];
  return NULL;
}

void
mop_tf_note_joins (MopRawGraph *graph)
{
  for (guint i = 0; i < graph->nodes->len; i++)
    {
      const MopRawNode *node = graph->nodes->pdata[i];
      MopRawTensor *list, *earlier;

      if (node->n_inputs == 0
          || !mop_is_among (node->op, "TensorArrayConcatV3 TensorListConcat TensorListConcatV2"))
        continue;
      list = node->inputs[0];
      for (guint k = 0; k < MAX_STEPS && list->producer && (earlier = step_back (list)); k++)
        list = earlier;
      if (list->producer)
        mop_raw_add_ints (graph->model, &list->producer->attrs, "_joined", MOP_INTS (1));
    }
}
