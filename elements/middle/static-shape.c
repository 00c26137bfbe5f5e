#include "core/graph/provenance.h"
#include "core/rewrite/pass.h"

static void
freeze_shapes (MopBuilder *b, MopPassRun *run)
{
  MOP_FOREACH_NODE (node, mop_builder_get_graph (b))
    for (MopValue *value = node->outputs; value < node->outputs + node->n_outputs; value++)
      if (value->knowledge == MOP_FROM_SHAPES && value->tensor->count <= MOP_SMALL_COUNT
          && value->n_uses > 0 && mop_pass_run_may_edit (run, node))
        {
          mop_builder_continue_from (b, node);
          mop_replace (b, value, mop_materialize (b, value));
        }
  /* Larger values that followed from those are constants now too. */
  mop_reinfer (b);
  mop_graph_get_provenance (mop_builder_get_graph (b))->is_frozen = TRUE;
}

MOP_DEFINE_PASS (
    static_shape, "static-shape",
    "Fold everything that depends only on static input shapes; the model cannot then be reshaped",
    .disabled = TRUE, .run_before = MOP_PASSES ("fold-constants"), .function = freeze_shapes);
