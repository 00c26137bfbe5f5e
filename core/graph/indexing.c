/* NumPy's indexing as a Slice, a Gather for each integer index and an Unsqueeze. */
#include "core/graph/idioms.h"

#define MOST_ENTRIES (2 * MOP_MAX_RANK + 1)

typedef struct
{
  gint64 at[MOST_ENTRIES];
  guint n;
} List;

#define AS_INTS(list) ((MopInts){ (list).at, (list).n })

/* Axes after an ellipsis count from the end, so that the rank need not be known. */
typedef struct
{
  List sliced, sliced_axes; /* entries, and the axes of x that they speak of */
  List picked, picked_axes;
  List new_axes; /* of the result */
} Plan;

static gboolean
has_bit (guint64 mask, gint64 entry)
{
  return (mask >> entry & 1) != 0;
}

static void
push (List *list, gint64 number)
{
  list->at[list->n++] = number;
}

/* Walks inward from one end, over the entries @entry, @entry + @direction, ... before @end. */
static void
plan_side (Plan *plan, MopSliceMasks masks, const MopInts *strides, gint64 entry, gint64 end,
           gint direction)
{
  gint64 axis = MIN (direction, 0), result_axis = axis;

  for (; entry != end; entry += direction)
    {
      gboolean is_new = has_bit (masks.new_axis, entry);
      gboolean is_picked = !is_new && has_bit (masks.shrink_axis, entry);
      gboolean is_whole =
          has_bit (masks.begin & masks.end, entry) && strides && strides->at[entry] == 1;

      if (is_new)
        push (&plan->new_axes, result_axis);
      else if (is_picked || !is_whole)
        {
          push (is_picked ? &plan->picked : &plan->sliced, entry);
          push (is_picked ? &plan->picked_axes : &plan->sliced_axes, axis);
        }
      axis += is_new ? 0 : direction;
      result_axis += is_picked ? 0 : direction;
    }
}

/* The sliced entries of @bounds, with @forward or @backward in place of the masked ones. */
static MopValue *
open_bounds (MopBuilder *b, const List *sliced, MopValue *bounds, guint64 mask, MopValue *steps,
             gint64 forward, gint64 backward)
{
  List masked = { .n = 0 };

  for (guint i = 0; i < sliced->n; i++)
    push (&masked, has_bit (mask, sliced->at[i]));
  bounds = mop_take (b, bounds, mop_vector (b, AS_INTS (*sliced)), 0);
  if (mop_ints_all_are (AS_INTS (masked), 0))
    return bounds;

  MopValue *is_masked = mop_cast (b, mop_vector (b, AS_INTS (masked)), MOP_BOOLEAN);
  MopValue *is_forward = mop_greater (b, steps, mop_index (b, 0));
  MopValue *start = mop_index (b, forward);
  MopValue *open = mop_select (b, is_forward, start, mop_index (b, backward));

  return mop_select (b, is_masked, open, bounds);
}

MopValue *
mop_strided_slice (MopBuilder *b, MopValue *x, MopValue *begin, MopValue *end, MopValue *strides,
                   MopSliceMasks masks)
{
  gint64 n = mop_rank (begin) == 1 ? mop_size_of (begin, 0) : -1, ellipsis = n;
  Plan plan = { 0 };
  MopInts steps;

  if (n < 0 || n > MOST_ENTRIES)
    return mop_refuse (b, "a strided slice needs a short list of bounds of known length, not %s",
                       mop_type_text (b, begin));
  for (gint64 entry = 0; entry < n; entry++)
    if (has_bit (masks.ellipsis, entry) && ellipsis < n)
      return mop_fail (b, "a strided slice has two ellipses");
    else if (has_bit (masks.ellipsis, entry))
      ellipsis = entry;

  begin = mop_cast (b, begin, MOP_I64);
  strides = strides ? mop_cast (b, strides, MOP_I64) : mop_vector (b, mop_repeat (b, 1, (guint)n));

  gboolean constant_steps =
      mop_value_is_constant (strides) && mop_value_get_ints (strides, &steps) && steps.n == n;

  plan_side (&plan, masks, constant_steps ? &steps : NULL, 0, ellipsis, 1);
  if (ellipsis < n)
    plan_side (&plan, masks, constant_steps ? &steps : NULL, n - 1, ellipsis, -1);

  if (plan.sliced.n > 0)
    {
      MopValue *step = mop_take (b, strides, mop_vector (b, AS_INTS (plan.sliced)), 0);
      MopValue *start = open_bounds (b, &plan.sliced, begin, masks.begin, step, 0, -1);
      MopValue *stop = open_bounds (b, &plan.sliced, mop_cast (b, end, MOP_I64), masks.end, step,
                                    G_MAXINT64, G_MININT64);

      x = mop_slice (b, x, start, stop, step, mop_vector (b, AS_INTS (plan.sliced_axes)));
    }
  /* Innermost first, which leaves the numbers of the other axes as they are. */
  for (guint i = plan.picked.n; i-- > 0;)
    x = mop_take (b, x, mop_take (b, begin, mop_index (b, plan.picked.at[i]), 0),
                  plan.picked_axes.at[i]);
  return mop_add_axes (b, x, AS_INTS (plan.new_axes));
}
