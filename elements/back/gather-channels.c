/* Between convolutions an image is channels-last in memory, where the CPU plugin's ShuffleChannels
 * moves one number at a time. A Gather of whole planes is faster, with both changes of layout. */
#include "core/rewrite/pass.h"

/* Of the order that is stored, and far more than any network has. */
#define MOST_CHANNELS 65536

static MopValue *
gather_channels (MopBuilder *b, const MopMatch *m)
{
  const MopShuffleChannelsAttrs *attrs = MOP_ATTRS (mop_root (m), ShuffleChannels);
  MopValue *x = mop_bound (m, "x");
  MopDim channels = mop_dim_of (x, 1);

  if (attrs->axis != 1 || mop_rank (x) < 3 || !mop_dim_is_fixed (channels)
      || channels.min > MOST_CHANNELS)
    return mop_decline (m, "it does not shuffle a fixed number of an image's channels");

  gint64 *order = mop_builder_alloc (b, channels.min * sizeof (gint64));

  for (gint64 i = 0; i < channels.min; i++)
    order[i] = i % attrs->group * (channels.min / attrs->group) + i / attrs->group;
  return mop_take (b, x, mop_vector (b, (MopInts){ order, (guint)channels.min }), 1);
}

/* The runtime carries int8 through a ShuffleChannels. */
static gboolean
is_unquantized (MopGraph *graph)
{
  return mop_graph_count (graph, MOP_OP_FakeQuantize) == 0;
}

MOP_DEFINE_PASS (gather_channels, "gather-channels",
                 "Shuffle the channels of an image with a Gather, which is faster",
                 .run_after = MOP_PASSES ("shuffle-channel"), .condition = is_unquantized,
                 MOP_RULES ({ "ShuffleChannels(x)", gather_channels }));
