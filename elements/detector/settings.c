/* Reads how a graph suppresses boxes. */
#include "elements/detector/detector.h"

gboolean
mop_read_limit (const MopValue *value, gint64 *limit)
{
  while (value && mop_value_is (value, MOP_OP_Convert))
    value = mop_input (value->node, 0);
  if (value && mop_value_is (value, MOP_OP_Minimum))
    value = mop_input (value->node, 0);
  return mop_value_get_int (value, limit) && *limit > 0;
}

const MopNode *
mop_read_suppression (MopBuilder *b, const char *scope, const char *filter_scope, gint64 n_classes,
                      MopSuppression *how)
{
  MopGraph *graph = mop_builder_get_graph (b);
  g_autoptr (GPtrArray) all = mop_find_in_scope (graph, MOP_OP_NonMaxSuppression, scope);
  g_autoptr (GPtrArray) filters = mop_find_in_part (graph, MOP_OP_Greater, scope, filter_scope);
  const MopNode *first = all->len > 0 ? all->pdata[0] : NULL;
  gdouble sigma;

  if (!first || all->len % (guint64)n_classes != 0)
    mop_refuse (b, "the model does not suppress boxes class by class, as DetectionOutput does");
  else if (mop_input (first, 5)
           && !(mop_value_get_float (mop_input (first, 5), &sigma) && sigma == 0))
    mop_refuse (b, "the model has soft suppression, which DetectionOutput lacks");
  else if (!mop_read_limit (mop_input (first, 2), &how->per_class)
           || !mop_value_get_float (mop_input (first, 3), &how->iou_threshold)
           || !mop_value_get_float (filters->len > 0 ? mop_input (filters->pdata[0], 1)
                                                     : mop_input (first, 4),
                                    &how->score_threshold))
    mop_refuse (b, "the thresholds and limits of the model's suppression are not constants");
  return mop_builder_failed (b) ? NULL : first;
}
