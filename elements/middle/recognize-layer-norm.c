/* Layer, instance and group normalization all hold (x - mean) / deviation, which is MVN. The scale
 * and shift that follow stay as Multiply and Add. */

#include "elements/middle/common/spellings.h"

typedef struct
{
  MopValue *x, *mean;
  guint axes;
} Statistics;

/* The y of which @value is the mean, along the same axes. */
static MopValue *
under_mean (const Statistics *s, const MopValue *value)
{
  return mop_get_kept_axes (value, MOP_OP_ReduceMean) == s->axes ? mop_input (value->node, 0)
                                                                 : NULL;
}

static gboolean
is_of_x_and_mean (const Statistics *s, const MopValue *value, MopOp op)
{
  return value != NULL && mop_value_is (value, op)
         && ((mop_input (value->node, 0) == s->x
              && under_mean (s, mop_input (value->node, 1)) == s->x)
             || (mop_input (value->node, 1) == s->x
                 && under_mean (s, mop_input (value->node, 0)) == s->x));
}

/* The mean of (x - mean)^2, or the mean of x^2 less mean^2, which may be kept from going below 0.
 */
static gboolean
is_variance (const Statistics *s, const MopValue *value)
{
  const MopValue *squares = under_mean (s, value), *difference;
  gdouble floor = 0;

  if (squares != NULL)
    return is_of_x_and_mean (s, squares, MOP_OP_SquaredDifference)
           || is_of_x_and_mean (s, mop_under_square (squares), MOP_OP_Subtract);

  if ((difference = mop_beside_number (value, MOP_OP_Maximum, &floor)) == NULL)
    difference = value;
  return floor == 0 && mop_value_is (difference, MOP_OP_Subtract)
         && mop_under_square (under_mean (s, mop_input (difference->node, 0))) == s->x
         && mop_under_square (mop_input (difference->node, 1)) == s->mean;
}

/* MVN, if (x - mean) is divided by the square root of @radicand, or else by @divisor. */
static MopValue *
normalize (MopBuilder *b, const MopMatch *m, const MopValue *radicand, const MopValue *divisor)
{
  MopValue *mean = mop_bound (m, "mean");
  Statistics s = { mop_bound (m, "x"), mean, mop_get_kept_axes (mean, MOP_OP_ReduceMean) };
  gdouble eps = 0;
  const MopValue *variance = radicand != NULL
                                 ? mop_beside_number (radicand, MOP_OP_Add, &eps)
                                 : mop_under_root (mop_beside_number (divisor, MOP_OP_Add, &eps));

  if (s.axes == 0)
    return mop_decline (m, "the mean does not keep constant axes");
  if (variance == NULL || !(eps > 0 && eps <= G_MAXFLOAT) || !is_variance (&s, variance))
    return mop_decline (m, "the divisor is not the deviation along those axes, with an epsilon");
  return mop_mvn (b, s.x, mop_axes_of_set (b, s.axes), TRUE, eps,
                  radicand != NULL ? MOP_EPS_INSIDE_SQRT : MOP_EPS_OUTSIDE_SQRT);
}

static MopValue *
divided (MopBuilder *b, const MopMatch *m)
{
  MopValue *divisor = mop_bound (m, "deviation");
  MopValue *mvn = normalize (b, m, mop_under_root (divisor), divisor);
  MopValue *dividend = mop_input (mop_root (m), 0);

  if (mvn != NULL && mop_value_is (dividend, MOP_OP_Multiply))
    mvn = mop_multiply (b, mvn, mop_bound (m, "gamma"));
  return mvn ? mop_recognized (m, mvn) : NULL;
}

/* "factor" is 1 / deviation, which may have been multiplied by a constant gamma already. */
static MopValue *
multiplied (MopBuilder *b, const MopMatch *m)
{
  MopValue *inverse = mop_bound (m, "factor"), *gamma = NULL;

  for (guint i = 0; i < 2 && gamma == NULL && mop_value_is (inverse, MOP_OP_Multiply); i++)
    if (mop_value_is_constant (mop_input (inverse->node, i)))
      {
        gamma = mop_input (inverse->node, i);
        inverse = mop_input (inverse->node, 1 - i);
      }

  MopValue *mvn = normalize (b, m, mop_under_inverse_root (inverse), mop_under_inverse (inverse));

  if (mvn == NULL)
    return NULL;
  return mop_recognized (m, gamma != NULL ? mop_multiply (b, mvn, gamma) : mvn);
}

static MopValue *
multiplied_and_shifted (MopBuilder *b, const MopMatch *m)
{
  MopValue *scaled = multiplied (b, m);

  return scaled ? mop_add (b, scaled, mop_bound (m, "beta")) : NULL;
}

/* The IR has no op for RMS normalization. This is the shortest spelling that runtimes recognize. */
static MopValue *
divide_by_root (MopBuilder *b, const MopMatch *m)
{
  return mop_recognized (m, mop_divide (b, mop_bound (m, "x"), mop_bound (m, "root")));
}

#define MEAN "mean:ReduceMean*(x, _)"
#define CENTERED "Subtract*(x, " MEAN ")"
#define LESS_MEAN "Multiply(Negative(" MEAN "), factor)"

/* Those that end in Add are TensorFlow's: x * factor + (beta - mean * factor). */
MOP_DEFINE_PASS (
    recognize_layer_norm, "recognize-layer-norm",
    "Find MVN in layer normalization, and shorten RMS normalization",
    MOP_RULES ({ "Divide(" CENTERED ", deviation)", divided },
               { "Divide(Multiply(" CENTERED ", gamma), deviation)", divided },
               { "Multiply(" CENTERED ", factor)", multiplied },
               { "Add(Subtract(beta, Multiply(" MEAN ", factor)), Multiply(x, factor))",
                 multiplied_and_shifted },
               { "Add(Add(" LESS_MEAN ", beta), Multiply(x, factor))", multiplied_and_shifted },
               { "Add(" LESS_MEAN ", Multiply(x, factor))", multiplied },
               { "Multiply(x, Divide(1, root:Sqrt(Add(ReduceMean(Power(x, 2), _), const))))",
                 divide_by_root }));
