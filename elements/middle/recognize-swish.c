/* Swish is x * sigmoid (beta * x). */

#include "elements/middle/common/spellings.h"

#include <math.h>

static MopValue *
swish_of (MopBuilder *b, const MopMatch *m, gdouble sign)
{
  MopValue *x = mop_bound (m, "x");
  MopPolynomial u;

  if (!mop_get_polynomial (mop_bound (m, "u"), x, &u) || u.at[0] != 0 || u.at[2] != 0
      || u.at[3] != 0 || !isfinite (u.at[1]))
    return mop_decline (m, "the gate's argument is not a multiple of x");

  gdouble beta = sign * u.at[1];

  return mop_recognized (m, mop_swish (b, x, beta == 1 ? NULL : mop_scalar_like (b, x, beta)));
}

static MopValue *
from_sigmoid (MopBuilder *b, const MopMatch *m)
{
  return swish_of (b, m, 1);
}

static MopValue *
from_exp (MopBuilder *b, const MopMatch *m)
{
  return swish_of (b, m, -1);
}

MOP_DEFINE_PASS (recognize_swish, "recognize-swish", "Find Swish, written with Sigmoid or with Exp",
                 MOP_RULES ({ "Multiply(x, Sigmoid(u))", from_sigmoid },
                            { "Divide(x, Add(Exp(u), 1))", from_exp }));
