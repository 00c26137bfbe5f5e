/* Finding the largest and the smallest elements. */
#pragma once

#include "../../../core/graph/idioms.h"

G_BEGIN_DECLS

/* The @k largest or smallest along @axis, the earlier of equal ones first. Its sibling has their
 * places, as i64. Booleans come out as i32. */
MOP_UNSTABLE MopValue *mop_lower_top (MopBuilder *b, MopValue *x, MopValue *k, gint64 axis,
                                      MopTopKMode mode);

typedef struct
{
  MopTopKMode mode;
  gint64 axis;
  gboolean keep_axis;
  gboolean last; /* of equal elements, instead of the first */
} MopArgSpec;

/* Where along an axis the extreme lies, as i64. */
MOP_UNSTABLE MopValue *mop_lower_arg_extreme (MopBuilder *b, MopValue *x, const MopArgSpec *spec);

G_END_DECLS
