#include "elements/compress/compress.h"

#include "core/graph/provenance.h"
#include "elements/work.h"

typedef enum
{
  TYPE_F16,
  TYPE_BF16,
  TYPE_INT8,
  TYPE_INT4,
} Type;

typedef struct
{
  MopTransform parent;
  Type type;
  gint64 group_size;
  gboolean symmetric, balance, all_layers;
  char *exclude;
  gint64 min_elements;
  gint64 threads;
} MopCompress;

static const char *
name_of (const MopWeight *weight)
{
  const char *name = weight->value->name ? weight->value->name : weight->value->node->origin.name;

  return name ? name : "a constant";
}

static gboolean
matches (const char *pattern, const MopValue *value)
{
  return (value->name && g_pattern_match_simple (pattern, value->name))
         || (value->node->origin.name
             && g_pattern_match_simple (pattern, value->node->origin.name));
}

/* A weight goes by its own name and by those of the layers that read it. */
static gboolean
is_called (const MopWeight *weight, const char *pattern)
{
  MOP_FOREACH_USE (use, weight->value)
    if (use->user->op != MOP_OP_Result && matches (pattern, use->user->outputs))
      return TRUE;
  return matches (pattern, weight->value)
         || (weight->value->node->n_inputs > 0
             && matches (pattern, mop_input (weight->value->node, 0)));
}

static gboolean
exclude (MopCompress *self, GArray *weights, GError **error)
{
  g_auto (GStrv) patterns = g_strsplit (self->exclude ? self->exclude : "", ",", -1);

  for (char **pattern = patterns; *pattern; pattern++)
    {
      gboolean is_used = *g_strstrip (*pattern) == '\0';

      for (guint i = 0; **pattern && i < weights->len; i++)
        if (is_called (&g_array_index (weights, MopWeight, i), *pattern))
          {
            g_array_index (weights, MopWeight, i).need = MOP_NEED_ALL;
            is_used = TRUE;
          }
      if (!is_used)
        return mop_misuse (error, "`exclude`: no weight, and no layer with weights, is called '%s'",
                           *pattern);
    }
  return TRUE;
}

static void
keep_candidates (MopCompress *self, GArray *weights)
{
  guint n = 0;

  for (guint i = 0; i < weights->len; i++)
    {
      MopWeight weight = g_array_index (weights, MopWeight, i);

      if (weight.need <= MOP_NEED_EACH && weight.tensor->count >= self->min_elements)
        g_array_index (weights, MopWeight, n++) = weight;
    }
  g_array_set_size (weights, n);
}

static gdouble
relative_error (const MopWeight *weight)
{
  return weight->magnitude > 0 ? weight->error / weight->magnitude : 0;
}

static void
report (MopCompress *self, GArray *weights)
{
  g_autoptr (GHashTable) counted = g_hash_table_new (NULL, NULL);
  const MopWeight *worst = NULL;
  guint64 total = 0;
  gint64 gain = 0;
  guint n = 0;

  for (guint i = 0; i < weights->len; i++)
    {
      const MopWeight *weight = &g_array_index (weights, MopWeight, i);
      MopTensor *tensor = weight->tensor;

      if (!weight->replacement && self->type <= TYPE_BF16 && tensor->dtype == MOP_F32)
        mop_element_post_info (MOP_ELEMENT (self), "%s stays f32: rounding could harm it",
                               name_of (weight));
      if (!g_hash_table_add (counted, tensor))
        continue;
      total += mop_tensor_get_stored_size (tensor);
      if (!weight->replacement)
        continue;
      n++;
      gain += (gint64)(mop_tensor_get_stored_size (tensor) - weight->size);
      if (!worst || relative_error (weight) > relative_error (worst))
        worst = weight;
    }

  g_autofree char *saved = g_format_size (MAX (gain, 0));
  g_autofree char *whole = g_format_size (total);
  g_autofree char *text =
      worst
          ? g_strdup_printf ("compressed %u of %u weights and saved %s of %s; the largest error is "
                             "%s%.3g, or %.2g%% of the largest value in %s",
                             n, g_hash_table_size (counted), saved, whole,
                             self->type >= TYPE_INT8 ? "at most " : "", worst->error,
                             100 * relative_error (worst), name_of (worst))
          : g_strdup ("no weights could be compressed");
  mop_element_post_text (MOP_ELEMENT (self), MOP_MESSAGE_REPORT, text);
}

static gboolean
replace (GArray *weights, GHashTable *builders, GError **error)
{
  GHashTableIter iter;
  gpointer b;

  for (guint i = 0; i < weights->len; i++)
    {
      const MopWeight *weight = &g_array_index (weights, MopWeight, i);

      if (weight->replacement)
        mop_replace (mop_get_builder (weight->value->node, builders), weight->value,
                     weight->replacement);
    }
  g_hash_table_iter_init (&iter, builders);
  while (g_hash_table_iter_next (&iter, NULL, &b))
    if (!mop_builder_finish (b, error))
      return FALSE;
  return TRUE;
}

static gboolean
mop_compress_transform (MopCompress *self, MopGraph *graph, GError **error)
{
  static const MopDType dtypes[] = { MOP_F16, MOP_BF16, MOP_U8, MOP_U4 };
  MopDType dtype = dtypes[self->type];
  MopQuantization how = { mop_dtype_bits (dtype), self->group_size, self->symmetric, self->balance,
                          self->all_layers };
  MopProvenance *provenance = mop_graph_get_provenance (graph);
  MopWork work = mop_work_for (self, self->threads);
  g_autoptr (GArray) weights = mop_list_weights (graph);
  g_autoptr (GHashTable) builders =
      g_hash_table_new_full (NULL, NULL, NULL, (GDestroyNotify)mop_builder_free);

  if (!exclude (self, weights, error))
    return FALSE;
  keep_candidates (self, weights);
  if (mop_dtype_is_float (dtype) ? !mop_narrow_weights (weights, dtype, builders, &work, error)
                                 : !mop_quantize_weights (weights, &how, builders, &work, error))
    return FALSE;
  mop_spare_magnified (weights);
  report (self, weights);
  if (provenance->weight_bits == 0 || provenance->weight_bits > how.bits)
    provenance->weight_bits = how.bits;
  return replace (weights, builders, error);
}

MOP_DEFINE_TRANSFORM (
    MopCompress, mop_compress, "compress", "Store weights in a narrower type",
    .accepts = "graph/back|graph/onnx", .reads_weights = TRUE,
    MOP_PROPS (MOP_PROP_CHOICE (MopCompress, type, TYPE_F16, "The type on disk", "f16", "bf16",
                                "int8", "int4"),
               MOP_PROP_INT (MopCompress, group_size, -1, 1 << 20, 0,
                             "How many weights share a scale; -1 for a whole row, and 0 for 128 "
                             "with int4 and a row with int8"),
               MOP_PROP_BOOL (MopCompress, symmetric, FALSE,
                              "Use signed integers with no zero point, as NPUs want"),
               MOP_PROP_BOOL (MopCompress, balance, TRUE,
                              "Even out a matrix's columns before rounding to int4"),
               MOP_PROP_STRING (
                   MopCompress, exclude, NULL,
                   "Weights or layers to leave alone, separated by commas; * matches any text"),
               MOP_PROP_BOOL (MopCompress, all_layers, FALSE,
                              "Use int4, not int8, for embeddings and the language model head too"),
               MOP_PROP_INT (MopCompress, min_elements, 1, G_MAXINT64, MOP_MIN_WEIGHT_COUNT,
                             "Smaller constants stay as they are"),
               MOP_PROP_THREADS (MopCompress)))
