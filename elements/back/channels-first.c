/* ConvNeXt and its kin go channels-last after each convolution, for a normalization and two
 * FullyConnected layers. Those work on each pixel, as 1x1 convolutions do. Written as such they
 * need no Transpose, and the runtime keeps one memory layout throughout. */
#include "core/rewrite/regions.h"

static void
channels_first (MopBuilder *b, MopPassRun *run)
{
  mop_settle_layouts (b, run, TRUE);
}

static gboolean
transposes_images (MopGraph *graph)
{
  return mop_graph_count (graph, MOP_OP_Transpose) > 0
         && (mop_graph_count (graph, MOP_OP_Convolution) > 0
             || mop_graph_count (graph, MOP_OP_GroupConvolution) > 0);
}

MOP_DEFINE_PASS (
    channels_first, "channels-first",
    "Turn the layers between two convolutions into 1x1 convolutions, to save Transposes",
    .run_after = MOP_PASSES ("sink-transposes"), .run_before = MOP_PASSES ("lower"),
    .condition = transposes_images, .function = channels_first);
