/* A fold makes a new constant, and cannot tell whether the old one will stay or be folded again
 * elsewhere. Now that all uses are in sight, the runtime is left to make such copies as it loads.
 */
#include "core/graph/recipes.h"
#include "core/rewrite/pass.h"

static void
share_weights (MopBuilder *b, MopPassRun *run)
{
  GError *error = NULL;

  if (!mop_graph_unfold_copies (mop_builder_get_graph (b), &error))
    mop_fail_with (b, error);
}

MOP_DEFINE_PASS (
    share_weights, "share-weights",
    "Store tied weights once, instead of copies that were transposed, scaled or joined",
    .mandatory = TRUE, .run_after = MOP_PASSES ("lower"), .function = share_weights);
