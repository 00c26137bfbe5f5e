/* The tensors that `verify` feeds and expects, and how far two of them are apart. */
#pragma once

#include "core/graph/node.h"

G_BEGIN_DECLS

/* One MopTensor for each of @ports, from a list such as "a.npy,b.npy" or "mask=m.npy"; NULL for a
 * port that the list leaves out, and for all if @list is NULL. */
GPtrArray *mop_samples_load (const char *list, MopNodes ports, GError **error);
/* Casts the tensors to the types of @parameters, and makes up the missing ones, always alike.
 * Floats lie between -@amplitude and @amplitude. */
gboolean mop_samples_complete (GPtrArray *samples, MopNodes parameters, gdouble amplitude,
                               GError **error);

typedef struct
{
  gboolean same_shape; /* if not, the rest is 0 */
  gdouble error;       /* the largest; infinite if a NaN or an infinity differs */
  gdouble magnitude;   /* the largest finite one that is expected */
  gdouble share;       /* their ratio */
} MopDifference;

gboolean mop_samples_compare (MopTensor *actual, MopTensor *expected, MopDifference *difference,
                              GError **error);

G_END_DECLS
