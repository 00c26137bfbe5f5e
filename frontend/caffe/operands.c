#include "frontend/caffe/caffe.h"

guint
mop_caffe_count_bottoms (MopCall *call)
{
  return ((const MopCaffeLayer *)call->node->data)->n_bottoms;
}

MopValue *
mop_caffe_bottom (MopCall *call, guint index)
{
  if (index < mop_caffe_count_bottoms (call))
    return mop_arg (call, index);
  return mop_fail (call->b, "it has %u bottoms, and needs %u", mop_caffe_count_bottoms (call),
                   index + 1);
}

MopValue **
mop_caffe_bottoms (MopCall *call)
{
  guint n = MAX (mop_caffe_count_bottoms (call), 1);
  MopValue **bottoms = mop_raw_new0 (call->model, MopValue *, n);

  for (guint i = 0; i < n; i++)
    bottoms[i] = mop_caffe_bottom (call, i);
  return bottoms;
}

guint
mop_caffe_count_blobs (MopCall *call)
{
  return call->n_args - mop_caffe_count_bottoms (call);
}

void
mop_caffe_need_blobs (MopCall *call, guint n)
{
  const MopCaffeLayer *layer = call->node->data;
  guint found = mop_caffe_count_blobs (call);

  if (found == 0 && n > 0 && layer->why_no_blobs)
    mop_fail (call->b, "it needs weights, but %s", layer->why_no_blobs);
  else if (found != n)
    mop_fail (call->b, "the weights hold %u blobs for it, and its settings call for %u", found, n);
}

static gboolean
same_but_for_ones (MopInts a, MopInts b)
{
  for (guint i = 0, k = 0;; i++, k++)
    {
      while (i < a.n && a.at[i] == 1)
        i++;
      while (k < b.n && b.at[k] == 1)
        k++;
      if (i == a.n || k == b.n || a.at[i] != b.at[k])
        return i == a.n && k == b.n;
    }
}

/* A lone -1 takes what the others leave. Several are only found in a blob of the right rank. */
static void
fill_in_sizes (gint64 *sizes, guint n, const MopTensor *blob)
{
  gint64 left = blob->count;

  for (guint i = 0; i < n; i++)
    if (sizes[i] > 0)
      left /= sizes[i];
  for (guint i = 0; i < n; i++)
    if (sizes[i] == -1)
      sizes[i] = blob->shape.n == n ? blob->shape.at[i] : left;
}

MopValue *
mop_caffe_blob (MopCall *call, guint index, MopInts shape)
{
  MopValue *blob = mop_arg (call, mop_caffe_count_bottoms (call) + index);
  gint64 *sizes = mop_raw_memdup (call->model, shape.at, shape.n * sizeof *sizes);
  MopInts wanted = { sizes, shape.n };
  g_autoptr (GString) text = NULL;

  if (!blob->tensor)
    return blob;
  fill_in_sizes (sizes, shape.n, blob->tensor);
  if (mop_ints_equal (wanted, blob->tensor->shape))
    return blob;
  if (same_but_for_ones (wanted, blob->tensor->shape))
    return mop_reshape (call->b, blob, mop_vector (call->b, wanted), FALSE);

  text = g_string_new (NULL);
  for (guint i = 0; i < shape.n; i++)
    g_string_append_printf (text, shape.at[i] == -1 ? "%s?" : "%s%" G_GINT64_FORMAT, i ? "," : "",
                            shape.at[i]);
  return mop_fail (call->b, "its blob %u is %s, but its settings and its input call for [%s]",
                   index, mop_type_text (call->b, blob), text->str);
}

guint
mop_caffe_get_enum (MopCall *call, const char *name, const char *choices, gint first,
                    guint fallback)
{
  const MopRawAttr *attr = mop_get_attr (call, name);
  g_auto (GStrv) names = NULL;
  gint64 position;

  if (!attr || attr->kind != MOP_RAW_INTS)
    return mop_get_choice (call, name, choices, fallback);
  names = g_strsplit (choices, " ", -1);
  position = mop_get_int (call, name, first) - first;
  if (position >= 0 && position < g_strv_length (names))
    return position;
  mop_refuse (call->b, "attribute '%s' is none of: %s", name, choices);
  return fallback;
}

gint64
mop_caffe_get_axis (MopCall *call, const char *name, const MopValue *x, gint64 fallback)
{
  return mop_need_axis (call->b, mop_get_int (call, name, fallback), mop_need_rank (call->b, x));
}

const MopRawAttr *
mop_caffe_find_shape (MopRawAttr *attrs, guint index)
{
  g_autofree char *name = index ? g_strdup_printf ("shape[%u]", index) : g_strdup ("shape");
  g_autofree char *dims_name = g_strconcat (name, ".dim", NULL);
  const MopRawAttr *dims = mop_raw_find_attr (attrs, dims_name);

  /* The message itself is an empty list, which is the shape of a scalar. */
  if (!dims)
    dims = mop_raw_find_attr (attrs, name);
  return dims && dims->kind == MOP_RAW_INTS ? dims : NULL;
}
