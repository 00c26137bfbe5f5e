/* Compression: find the weights, survey their values, and replace each by a lazy, narrower one. */
#pragma once

#include "core/graph/idioms.h"
#include "core/tensor/tiles.h"

/* How much precision the users of a value need, from least to most. */
typedef enum
{
  MOP_NEED_NOTHING,
  MOP_NEED_ROUGH, /* it is summed with many others, so small elements count for little */
  MOP_NEED_EACH,  /* each element acts alone, however small */
  MOP_NEED_ALL,   /* it is an output, or a setting of some layer */
  MOP_NEED_EXACT, /* it decides something, and so does what it is computed from */
  MOP_NEED_PHASE, /* the same, even through a product: it is an angle */
} MopNeed;

typedef struct
{
  MopValue *value; /* a float Const, or a Convert that widens one */
  MopNeed need;
  gboolean exposed; /* see exposure.c */

  /* Set if it is compressed. */
  gdouble error, magnitude; /* the largest of each */
  guint64 size;             /* once compressed */
  MopValue *replacement;
} MopWeight;

/* By default, smaller constants are not compressed. */
#define MOP_MIN_WEIGHT_COUNT 128

/* Returns a flag for each node, which has a meaning for Consts. */
gboolean *mop_find_exposed (MopNodes nodes);
/* Lists the MopWeights of @graph and its bodies, from the last to the first. */
GArray *mop_list_weights (MopGraph *graph);

/* Each of these sets the second half of the weights that it compresses, and builds the replacement
 * with the builder that @builders has for the weight's graph. */

/* To f16 or bf16. */
gboolean mop_narrow_weights (GArray *weights, MopDType dtype, GHashTable *builders,
                             const MopWork *work, GError **error);

typedef struct
{
  MopDType dtype; /* u8 or u4 */
  gint64 group_size;
  gboolean all_layers;
} MopQuantization;

gboolean mop_quantize_weights (GArray *weights, const MopQuantization *how, GHashTable *builders,
                               const MopWork *work, GError **error);

/* The stored tensor behind a weight. */
static inline MopTensor *
mop_weight_get_tensor (const MopWeight *self)
{
  const MopNode *node = self->value->node;

  return MOP_ATTRS (node->op == MOP_OP_Const ? node : mop_input (node, 0)->node, Const)->value;
}

/* A builder that does not fold, set to continue from the weight. */
MopBuilder *mop_weight_get_builder (const MopWeight *self, GHashTable *builders);
