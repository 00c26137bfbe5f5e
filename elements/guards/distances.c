/* OpenVINO drops an Abs of numbers that it computes from sizes, as it takes them all for positive.
 */
#include "elements/guards/guard.h"

static MopValue *
take_larger (MopBuilder *b, const MopMatch *m)
{
  MopValue *x = mop_bound (m, "x");

  if (!mop_follows_from_sizes (x))
    return NULL;
  return mop_maximum (b, x, mop_negative (b, x));
}

MOP_DEFINE_GUARD (distances, "guard-distances",
                  "Rewrite an Abs of values computed from shapes as a Maximum",
                  MOP_FAULT ("An Abs of values computed from shapes is dropped."),
                  MOP_RULES ({ "Abs(x)", take_larger }));
