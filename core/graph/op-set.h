/* Sets of ops. A zeroed one is empty. */
#pragma once

#include "core/ops/ops.h"

typedef struct
{
  guint64 bits[(MOP_N_OPS + 63) / 64];
} MopOpSet;

static inline void
mop_op_set_add (MopOpSet *set, MopOp op)
{
  set->bits[op / 64] |= G_GUINT64_CONSTANT (1) << op % 64;
}

static inline void
mop_op_set_remove (MopOpSet *set, MopOp op)
{
  set->bits[op / 64] &= ~(G_GUINT64_CONSTANT (1) << op % 64);
}

static inline void
mop_op_set_add_all (MopOpSet *set, const MopOpSet *more)
{
  for (guint i = 0; i < G_N_ELEMENTS (set->bits); i++)
    set->bits[i] |= more->bits[i];
}

static inline gboolean
mop_op_set_has (const MopOpSet *set, MopOp op)
{
  return (set->bits[op / 64] >> op % 64 & 1) != 0;
}

static inline gboolean
mop_op_sets_meet (const MopOpSet *a, const MopOpSet *b)
{
  guint64 common = 0;

  for (guint i = 0; i < G_N_ELEMENTS (a->bits); i++)
    common |= a->bits[i] & b->bits[i];
  return common != 0;
}
