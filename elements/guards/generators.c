/* Two ops that OpenVINO's CPU plugin gets wrong when their small operands are computed. */
#include "elements/guards/guard.h"

/* Whether the end of a Range is as this guard leaves it. */
static gboolean
is_limited (const MopNode *range)
{
  const MopValue *start = mop_input (range, 0);
  const MopNode *stop = mop_input (range, 1)->node;
  gdouble step;

  return mop_is_barrier (stop)
         || (mop_value_get_float (mop_input (range, 2), &step)
             && stop->op == (step > 0 ? MOP_OP_Maximum : MOP_OP_Minimum)
             && (mop_input (stop, 0) == start || mop_input (stop, 1) == start));
}

/* A Range whose step leads away from its end should be empty. The plugin counts the distance. */
static void
guard_range (MopBuilder *b, MopNode *node)
{
  MopValue *start = mop_input (node, 0), *stop = mop_input (node, 1), *step = mop_input (node, 2);
  MopDim from[MOP_SMALL_COUNT], to[MOP_SMALL_COUNT];
  gdouble known;
  gboolean is_known = mop_value_is_constant (step) && mop_value_get_float (step, &known);
  MopValue *rising, *falling, *rises;

  if (mop_value_is_constant (&node->outputs[0]) || is_limited (node)
      || (is_known && known > 0 && mop_value_get_elements (start, from) == 1
          && mop_value_get_elements (stop, to) == 1
          && mop_dim_same (mop_dim_maximum (*from, *to), *to)))
    return;

  start = mop_cast (b, start, stop->dtype);
  rising = mop_maximum (b, start, stop);
  falling = mop_minimum (b, start, stop);
  rises = mop_greater (b, step, mop_scalar_like (b, step, 0));
  stop = is_known ? (known > 0 ? rising : falling)
                  : mop_barrier (b, mop_select (b, rises, rising, falling));
  mop_set_input (b, node, 1, stop);
}

/* The plugin leaves the output unwritten when computed counts repeat many axes. */
static void
guard_tile (MopBuilder *b, MopNode *node)
{
  MopValue *x = mop_input (node, 0), *repeats = mop_input (node, 1);
  MopDim counts[MOP_SMALL_COUNT];
  gint n = mop_value_get_elements (repeats, counts), n_repeated = 0;

  for (gint i = 0; i < n; i++)
    n_repeated += !mop_dim_same (counts[i], mop_dim (1));
  if (mop_value_is_constant (repeats) || n_repeated < 3 || mop_is_barrier (repeats->node))
    return;

  for (gint i = 0; i < n; i++)
    if (!mop_dim_same (counts[i], mop_dim (1)))
      {
        MopValue *is_this = mop_equal (b, mop_axis_range (b, 0, n), mop_index (b, i));

        x = mop_tile (
            b, x,
            mop_barrier (b, mop_select (b, is_this, repeats, mop_scalar_like (b, repeats, 1))));
      }
  mop_replace (b, &node->outputs[0], x);
}

static gboolean
has_generators (MopGraph *graph)
{
  return mop_graph_count (graph, MOP_OP_Range) + mop_graph_count (graph, MOP_OP_Tile) > 0;
}

static void
guard_generators (MopBuilder *b, MopPassRun *run)
{
  MOP_FOREACH_NODE (node, mop_builder_get_graph (b))
    {
      mop_builder_continue_from (b, node);
      if (node->op == MOP_OP_Range)
        guard_range (b, node);
      else if (node->op == MOP_OP_Tile)
        guard_tile (b, node);
    }
}

MOP_DEFINE_GUARD (generators, "guard-generators",
                  "Keep a computed Range or Tile within what the CPU plugin gets right",
                  MOP_FAULT ("A Range that leads away from its end is not empty, and a Tile with "
                             "computed counts does not write its output."),
                  .condition = has_generators, .function = guard_generators);
