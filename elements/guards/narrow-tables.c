/* OpenVINO gathers from a quantized table without widening it first. That kernel gives each scale
 * and zero point to a run of consecutive elements, which is wrong if they differ by column. */
#include "elements/guards/bytes.h"

/* Whether @k repeats along one axis of @table and differs along a later one. */
static gboolean
is_by_column (const MopValue *k, const MopValue *table)
{
  gboolean repeats = FALSE;

  for (gint axis = -mop_rank (table); axis < 0; axis++)
    if (mop_repeats_along (k, table, axis))
      repeats = TRUE;
    else if (repeats && axis >= -mop_rank (k) && mop_size_of (k, axis) > 1)
      return TRUE;
  return FALSE;
}

static MopValue *
widen_first (MopBuilder *b, const MopMatch *m)
{
  MopDequantization way = mop_trace_dequantization (mop_bound (m, "table"));

  for (guint n = 0; way.integers && n < way.n_steps; n++)
    for (guint i = 0; i < way.steps[n]->n_inputs && mop_node_has (way.steps[n], MOP_ELEMENTWISE);
         i++)
      if (is_by_column (mop_input (way.steps[n], i), way.steps[n]->outputs))
        return mop_rebuild_behind_barrier (b, mop_root (m), 0);
  return NULL;
}

MOP_DEFINE_GUARD (narrow_tables, "guard-narrow-tables",
                  "Widen a table that is quantized by column before rows are gathered from it",
                  MOP_FAULT ("A Gather from a quantized table takes scales for its columns as if "
                             "they were for its rows."),
                  MOP_RULES (MOP_WEIGHTS_FIRST, { "Gather(table:known, _, _)", widen_first }));
