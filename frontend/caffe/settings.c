/* A layer's type, and its settings as attributes. */
#include "frontend/caffe/reader.h"
#include "frontend/common/words.h"

/* No setting that a translator reads lies deeper. */
#define MAX_SETTING_DEPTH 3

/* By their numbers in the first version of the format. */
static const char *const v1_types[] = {
  "None",
  "Accuracy",
  "BNLL",
  "Concat",
  "Convolution",
  "Data",
  "Dropout",
  "EuclideanLoss",
  "Flatten",
  "HDF5Data",
  "HDF5Output",
  "Im2col",
  "ImageData",
  "InfogainLoss",
  "InnerProduct",
  "LRN",
  "MultinomialLogisticLoss",
  "Pooling",
  "ReLU",
  "Sigmoid",
  "Softmax",
  "SoftmaxLoss",
  "Split",
  "TanH",
  "WindowData",
  "Eltwise",
  "Power",
  "SigmoidCrossEntropyLoss",
  "HingeLoss",
  "MemoryData",
  "ArgMax",
  "Threshold",
  "DummyData",
  "Slice",
  "MVN",
  "AbsVal",
  "Silence",
  "ContrastiveLoss",
  "Exp",
  "Deconvolution",
};

/* A layer's settings are in the message that is named after it, and in these. */
static const struct
{
  const char *type, *message;
} borrowed[] = {
  { "CTCGreedyDecoder", "ctc_decoder_param" },
  { "ConvolutionDepthwise", "convolution_param" },
  { "Deconvolution", "convolution_param" },
  { "DepthwiseConvolution", "convolution_param" },
  { "Im2col", "convolution_param" },
  { "LSTM", "recurrent_param" },
  { "Normalize", "norm_param" },
  { "PriorBoxClustered", "prior_box_param" },
  { "RNN", "recurrent_param" },
  { "RegionYolo", "flatten_param" },
};

typedef struct
{
  MopRawModel *model;
  MopRawAttr *attrs;
} Settings;

/* What is left of @spelled after @type, whatever its case and underscores; NULL if they differ. */
static const char *
skip_type (const char *spelled, const char *type)
{
  for (; *type; type++, spelled++)
    {
      spelled += *spelled == '_' && *type != '_';
      if (g_ascii_tolower (*spelled) != g_ascii_tolower (*type))
        return NULL;
    }
  return spelled;
}

static const Mop__Wire__Entry *
find_entry (Mop__Wire__Entry *const *entries, gsize n, const char *name)
{
  for (gsize i = 0; i < n; i++)
    if (g_str_equal (entries[i]->name, name))
      return entries[i];
  return NULL;
}

const char *
mop_caffe_find_value (Mop__Wire__Entry *const *entries, gsize n, const char *name)
{
  const Mop__Wire__Entry *entry = find_entry (entries, n, name);

  return entry ? entry->value : NULL;
}

static const char *
get_python_setting (const Mop__Caffe__Layer *layer, const char *name)
{
  const Mop__Wire__Entry *python =
      find_entry (layer->other_fields, layer->n_other_fields, "python_param");
  const char *value =
      python ? mop_caffe_find_value (python->other_fields, python->n_other_fields, name) : NULL;

  return value ? value : "";
}

const char *
mop_caffe_get_type (MopRawModel *model, const Mop__Caffe__Layer *layer)
{
  const Mop__Wire__Entry *type = find_entry (layer->other_fields, layer->n_other_fields, "type");
  gint64 number = -1;

  if (!type || !type->value)
    return NULL;
  if (g_str_equal (type->value, "Python"))
    return mop_raw_printf (model, "%s.%s", get_python_setting (layer, "module"),
                           get_python_setting (layer, "layer"));
  if (type->quoted)
    return type->value;

  if (mop_proto_text_to_int (type->value, &number) && (guint64)number < G_N_ELEMENTS (v1_types))
    return v1_types[number];
  for (guint i = 0; i < G_N_ELEMENTS (v1_types); i++)
    if (g_strcmp0 (skip_type (type->value, v1_types[i]), "") == 0)
      return v1_types[i];
  return type->value;
}

static gboolean
is_own_message (const char *type, const char *name)
{
  for (guint i = 0; i < G_N_ELEMENTS (borrowed); i++)
    if (g_str_equal (borrowed[i].type, type) && g_str_equal (borrowed[i].message, name))
      return TRUE;
  return g_strcmp0 (skip_type (name, type), "_param") == 0;
}

static void add_entries (Settings *self, Mop__Wire__Entry *const *entries, gsize n,
                         const char *prefix, guint depth);

/* A message is an empty list, with its fields under "name." or, if it is repeated, "name[1].". */
static void
add_message (Settings *self, const char *name, guint index, const Mop__Wire__Entry *message,
             guint depth)
{
  g_autofree char *own = index ? g_strdup_printf ("%s[%u]", name, index) : g_strdup (name);
  g_autofree char *prefix = g_strconcat (own, ".", NULL);

  mop_raw_add_ints (self->model, &self->attrs, own, MOP_NO_INTS)->read = depth < MAX_SETTING_DEPTH;
  if (depth < MAX_SETTING_DEPTH)
    add_entries (self, message->other_fields, message->n_other_fields, prefix, depth + 1);
}

/* @entries are all the occurrences of one field. */
static void
add_field (Settings *self, const char *name, Mop__Wire__Entry *const *entries, gsize n, guint depth)
{
  g_autofree const char **values = g_new (const char *, n);
  MopStrings words = { values, 0 };
  gboolean quoted = FALSE;

  for (gsize i = 0; i < n; i++)
    if (entries[i]->value)
      {
        values[words.n++] = entries[i]->value;
        quoted |= entries[i]->quoted;
      }
    else
      add_message (self, name, i, entries[i], depth);
  if (words.n > 0)
    (quoted ? mop_raw_add_strings : mop_raw_add_words) (self->model, &self->attrs, name, words);
}

static gint
compare_names (gconstpointer a, gconstpointer b)
{
  return strcmp ((*(Mop__Wire__Entry *const *)a)->name, (*(Mop__Wire__Entry *const *)b)->name);
}

static void
add_entries (Settings *self, Mop__Wire__Entry *const *entries, gsize n, const char *prefix,
             guint depth)
{
  g_autoptr (GArray) copy = g_array_sized_new (FALSE, FALSE, sizeof (gpointer), n);
  Mop__Wire__Entry *const *sorted;

  /* The sort is stable, so the values of a repeated field keep their order. */
  g_array_sort (g_array_append_vals (copy, entries, n), compare_names);
  sorted = (Mop__Wire__Entry *const *)copy->data;
  for (gsize first = 0, end = 0; first < n; first = end)
    {
      g_autofree char *name = g_strconcat (prefix, sorted[first]->name, NULL);

      while (end < n && compare_names (&sorted[first], &sorted[end]) == 0)
        end++;
      add_field (self, name, sorted + first, end - first, depth);
    }
}

/* Python layers take YAML or JSON. Those that Mop knows need only keys with lists of numbers. */
static void
add_python_settings (Settings *self, const char *text)
{
  g_auto (GStrv) tokens = g_strsplit_set (text, " \t\r\n'\"{}[](),:", -1);
  g_autoptr (GPtrArray) words = g_ptr_array_new ();
  guint end;

  for (char **token = tokens; *token; token++)
    if (**token && **token != '!' && !g_str_equal (*token, "-"))
      g_ptr_array_add (words, *token);
  for (guint key = 0; key < words->len; key = end)
    {
      end = key + 1;
      while (end < words->len && !g_ascii_isalpha (*(char *)words->pdata[end]))
        end++;
      mop_raw_add_words (self->model, &self->attrs, words->pdata[key],
                         (MopStrings){ (const char **)words->pdata + key + 1, end - key - 1 });
    }
}

MopRawAttr *
mop_caffe_read_settings (MopRawModel *model, const Mop__Caffe__Layer *layer, const char *type)
{
  g_autoptr (GPtrArray) entries = g_ptr_array_new ();
  Settings self = { model };
  gboolean has_type = FALSE;

  for (gsize i = 0; i < layer->n_other_fields; i++)
    {
      Mop__Wire__Entry *entry = layer->other_fields[i];

      if (!entry->value && is_own_message (type, entry->name))
        for (gsize k = 0; k < entry->n_other_fields; k++)
          g_ptr_array_add (entries, entry->other_fields[k]);
      else if (!has_type && g_str_equal (entry->name, "type"))
        has_type = TRUE;
      else if (!g_str_equal (entry->name, "param"))
        g_ptr_array_add (entries, entry);
    }
  add_entries (&self, (Mop__Wire__Entry **)entries->pdata, entries->len, "", 0);
  add_python_settings (&self, get_python_setting (layer, "param_str"));
  return self.attrs;
}
