/* The kernel of OpenVINO's MaxPool that finds positions ignores SAME padding at dynamic shapes. So
 * the input is padded beforehand, and a table that is padded alike turns the positions back. */
#include <math.h>

#include "elements/guards/guard.h"
#include "frontend/common/lower/layout.h"
#include "frontend/common/lower/window.h"

/* @table, which is shaped like @x, with the SAME padding that @x needs. */
static MopValue *
pad_same (MopBuilder *b, MopValue *table, MopValue *x, const MopMaxPoolAttrs *pool)
{
  guint n = pool->kernel.n;
  gint64 spans[MOP_MAX_SPATIAL];

  for (guint i = 0; i < n; i++)
    spans[i] = (pool->kernel.at[i] - 1) * pool->dilations.at[i] + 1;

  MopValue *last = mop_affine (b, mop_size_range (b, x, 2, n + 2), 1, -1);
  MopValue *covered = mop_affine (b, mop_floor_mod (b, last, mop_vector (b, pool->strides)), 1, 1);
  MopValue *total = mop_maximum (
      b, mop_subtract (b, mop_vector (b, (MopInts){ spans, n }), covered), mop_index (b, 0));

  total = MOP_CONCAT (b, 0, MOP_VECTOR (b, 0, 0), total);

  MopValue *begin = mop_divide (
      b, mop_affine (b, total, 1, pool->auto_pad == MOP_AUTO_PAD_SAME_LOWER), mop_index (b, 2));
  MopValue *end = mop_subtract (b, total, begin);

  /* Without dilation, a window holds the edge anyway, and a copy of it can never win wrongly. */
  if (mop_ints_all_are (pool->dilations, 1))
    return mop_pad (b, table, begin, end, NULL, MOP_PAD_EDGE);
  return mop_pad (b, table, begin, end, mop_scalar_like (b, table, -INFINITY), MOP_PAD_CONSTANT);
}

static MopValue *
pad_apart (MopBuilder *b, const MopMatch *m)
{
  MopNode *node = mop_root (m);
  const MopMaxPoolAttrs *pool = MOP_ATTRS (node, MaxPool);
  MopMaxPoolAttrs unpadded = *pool;
  MopValue *x = mop_bound (m, "x"), *padded, *table, *outputs[2];

  if (node->outputs[1].n_uses == 0 || pool->axis != 0
      || (pool->auto_pad != MOP_AUTO_PAD_SAME_LOWER && pool->auto_pad != MOP_AUTO_PAD_SAME_UPPER))
    return NULL;
  unpadded.auto_pad = MOP_AUTO_PAD_EXPLICIT;
  unpadded.pads_begin = unpadded.pads_end = mop_repeat (b, 0, pool->kernel.n);
  padded = pad_same (b, x, x, pool);
  outputs[0] = mop_build (b, MOP_OP_MaxPool, &padded, 1, &unpadded);
  table = pad_same (b, mop_number_elements (b, mop_shape (b, x)), x, pool);
  table = mop_cast (b, mop_as_vector (b, table), node->outputs[1].dtype);
  outputs[1] = mop_take (b, table, mop_sibling (b, outputs[0], 1), 0);
  return mop_replace_outputs (b, node, outputs);
}

MOP_DEFINE_GUARD (
    pool_positions, "guard-pool-positions",
    "Use a separate Pad before a MaxPool whose indices are used",
    MOP_FAULT ("A MaxPool that outputs indices ignores SAME padding at dynamic shapes."),
    MOP_RULES ({ "MaxPool(x)", pad_apart }));
