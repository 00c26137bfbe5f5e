#include "frontend/common/lower/flatten.h"

#include "frontend/common/lower/movement.h"

MopValue *
mop_lower_flatten (MopBuilder *b, MopValue *x, gint64 first, gint64 end)
{
  gint rank = mop_need_rank (b, x);
  gint64 leading[MOP_MAX_RANK + 1] = { 0 };
  MopValue *target;

  if (first < 0 || first >= end || end > rank)
    return mop_fail (b, "%s has no axes %" G_GINT64_FORMAT " to %" G_GINT64_FORMAT " to flatten",
                     mop_type_text (b, x), first, end - 1);
  if (end == first + 1)
    return x;

  leading[first] = -1;
  target = mop_vector (b, (MopInts){ leading, first + 1 });
  if (end < rank)
    target = MOP_CONCAT (b, 0, target, mop_size_range (b, x, end, rank));
  return mop_reshape (b, x, target, TRUE);
}

/* An empty tensor does not tell what a size of -1 is, and its size of 0 would copy another. */
MopValue *
mop_lower_flatten_any (MopBuilder *b, MopValue *x, gint64 first, gint64 end)
{
  if (end <= first + 1 || mop_shape_count (x->shape).min > 0)
    return mop_lower_flatten (b, x, first, end);

  MopValue *merged =
      mop_reduce_prod (b, mop_size_range (b, x, first, end), MOP_VECTOR (b, 0), TRUE);

  return mop_reshape (b, x, mop_replace_sizes (b, x, first, end, merged), FALSE);
}

MopValue *
mop_lower_rows (MopBuilder *b, MopValue *x)
{
  return mop_rank (x) == 2 ? x : mop_reshape (b, x, MOP_VECTOR (b, 0, -1), TRUE);
}
