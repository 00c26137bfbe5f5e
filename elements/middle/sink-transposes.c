/* Transposes move out of the ops that work in any layout, and cancel where they meet. */
#include "core/rewrite/regions.h"

static void
sink_transposes (MopBuilder *b, MopPassRun *run)
{
  mop_settle_layouts (b, run, FALSE);
}

static gboolean
has_transposes (MopGraph *graph)
{
  return mop_graph_count (graph, MOP_OP_Transpose) > 0;
}

MOP_DEFINE_PASS (sink_transposes, "sink-transposes",
                 "Move Transposes through the ops that work in any layout, until they cancel",
                 .run_after = MOP_PASSES ("fuse-transposes"), .condition = has_transposes,
                 .function = sink_transposes);
