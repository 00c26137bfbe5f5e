/* Building a net. */
#include "frontend/kaldi/net.h"

MopKaldiNode *
mop_kaldi_node (MopKaldiNet *net, const char *name)
{
  MopKaldiNode *node = name ? g_hash_table_lookup (net->names, name) : NULL;

  if (node)
    return node;
  node = mop_raw_new0 (net->model, MopKaldiNode, 1);
  node->name = mop_raw_strdup (net->model, name);
  node->index = net->nodes->len;
  g_ptr_array_add (net->nodes, node);
  if (name)
    g_hash_table_insert (net->names, (gpointer)node->name, node);
  return node;
}

MopKaldiEdge
mop_kaldi_add (MopKaldiNet *net, const char *name, const char *op, const MopKaldiEdge *edges,
               guint n_edges)
{
  MopKaldiNode *node = mop_kaldi_node (net, name);

  if (node->op)
    mop_kaldi_stream_fail (net->stream, MOP_ERROR_INVALID, "two nodes are called '%s'", name);
  net->n_edges += MAX (n_edges, 1);
  if (net->n_edges > MOP_KALDI_MAX_EDGES)
    mop_kaldi_stream_fail (net->stream, MOP_ERROR_LIMIT,
                           "the net is past the limit of %d connections", MOP_KALDI_MAX_EDGES);
  node->op = op;
  node->edges = mop_raw_memdup (net->model, edges, n_edges * sizeof *edges);
  node->n_edges = n_edges;
  return (MopKaldiEdge){ node };
}

MopKaldiEdge
mop_kaldi_add_range (MopKaldiNet *net, const char *name, MopKaldiEdge x, gint64 first, gint64 width)
{
  MopKaldiEdge range = mop_kaldi_add (net, name, "DimRange", &x, 1);

  mop_kaldi_set_int (net, &range.source->attrs, "DimOffset", first);
  mop_kaldi_set_int (net, &range.source->attrs, "OutputDim", width);
  return range;
}

MopKaldiEdge
mop_kaldi_add_taps (MopKaldiNet *net, MopKaldiEdge x, MopInts offsets, const MopInts *required)
{
  g_autofree MopKaldiEdge *taps = g_new (MopKaldiEdge, offsets.n);
  guint next = 0;

  for (guint i = 0; i < offsets.n; i++)
    {
      while (required && next < required->n && required->at[next] < offsets.at[i])
        next++;
      taps[i] = x;
      taps[i].offset += offsets.at[i];
      taps[i].optional |= required && (next == required->n || required->at[next] != offsets.at[i]);
    }
  return mop_kaldi_add (net, NULL, "Append", taps, offsets.n);
}

void
mop_kaldi_set_int (MopKaldiNet *net, MopRawAttr **attrs, const char *name, gint64 number)
{
  mop_raw_add_ints (net->model, attrs, name, MOP_INTS (number))->read = TRUE;
}

MopInts
mop_kaldi_find_ints (MopRawAttr *attrs, const char *name)
{
  MopRawAttr *attr = mop_raw_find_attr (attrs, name);

  if (!attr || attr->kind != MOP_RAW_INTS)
    return MOP_NO_INTS;
  attr->read = TRUE;
  return attr->ints;
}

gint64
mop_kaldi_find_int (MopRawAttr *attrs, const char *name, gint64 fallback)
{
  MopInts list = mop_kaldi_find_ints (attrs, name);

  return list.n == 1 ? list.at[0] : fallback;
}
