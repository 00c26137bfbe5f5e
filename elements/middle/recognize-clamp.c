#include "elements/middle/common/spellings.h"

#include <float.h>
#include <math.h>

static MopValue *
clamp_from (MopBuilder *b, const MopMatch *m, gdouble low)
{
  gdouble high;

  if (!mop_get_number (mop_bound (m, "high"), &high))
    return mop_decline (m, "the upper limit is not one number");
  /* The IR cannot hold an infinite attribute. */
  if (!(fabs (low) <= FLT_MAX && fabs (high) <= FLT_MAX && low < high))
    return mop_decline (m, "the limits are not finite and in order");
  return mop_recognized (m, mop_clamp (b, mop_bound (m, "x"), low, high));
}

static MopValue *
from_two_limits (MopBuilder *b, const MopMatch *m)
{
  gdouble low;

  if (!mop_get_number (mop_bound (m, "low"), &low))
    return mop_decline (m, "the lower limit is not one number");
  return clamp_from (b, m, low);
}

static MopValue *
from_relu (MopBuilder *b, const MopMatch *m)
{
  return clamp_from (b, m, 0);
}

/* Old Keras follows Relu6 with a limit of its own. */
static MopValue *
drop_idle_limit (MopBuilder *b, const MopMatch *m)
{
  MopValue *clamp = mop_bound (m, "clamp");
  const MopClampAttrs *attrs = clamp->node->attrs;
  gdouble limit;

  if (!mop_get_number (mop_bound (m, "limit"), &limit)
      || !(mop_root (m)->op == MOP_OP_Maximum ? limit <= attrs->min : limit >= attrs->max))
    return mop_decline (m, "the limit is not one number outside the Clamp's range");
  return mop_recognized (m, clamp);
}

MOP_DEFINE_PASS (recognize_clamp, "recognize-clamp", "Find Clamp in a lower and an upper limit",
                 MOP_RULES ({ "Minimum(Maximum(x, low:const), high:const)", from_two_limits },
                            { "Maximum(Minimum(x, high:const), low:const)", from_two_limits },
                            { "Minimum(Relu(x), high:const)", from_relu },
                            { "Relu(Minimum(x, high:const))", from_relu },
                            { "Maximum|Minimum(clamp:Clamp*, limit:const)", drop_idle_limit }));
