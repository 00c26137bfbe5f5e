/* nnet1: a list of components, each a marker, its output and input sizes, fields, and then arrays
 * with no names. Those become the attributes "0", "1" and so on. */
#include "frontend/kaldi/net.h"

#define ARRAYS_OF_AN_LSTM 7

/* Old files have nothing at a component's end, so any other token starts the next one. */
static const char *const fields[] = {
  "<AlphaLearnRateCoef>",
  "<BetaLearnRateCoef>",
  "<Bias>",
  "<BiasLearnRateCoef>",
  "<CellClip>",
  "<CellDiffClip>",
  "<CellDim>",
  "<ClipGradient>",
  "<DiffClip>",
  "<DropoutRate>",
  "<DropoutRetention>",
  "<Filters>",
  "<GradClip>",
  "<LearnRateCoef>",
  "<MaxNorm>",
  "<PatchDim>",
  "<PatchStep>",
  "<PatchStride>",
  "<PoolSize>",
  "<PoolStep>",
  "<PoolStride>",
  NULL,
};

static MopKaldiEdge read_components (MopKaldiNet *net, MopKaldiEdge x, gint64 *input_width,
                                     guint depth);

/* Markers are in any case. NULL if the type is unknown, and so is how to read it. */
static const char *
find_type (const char *marker)
{
  for (const MopTranslator *const *table = mop_format_find ("kaldi")->tables; *table; table++)
    for (const MopTranslator *row = *table; row->op; row++)
      if (row->since == 1 && g_ascii_strcasecmp (row->op, marker) == 0)
        return row->op;
  return NULL;
}

static void
read_data (MopKaldiNet *net, MopKaldiComponent *component)
{
  MopKaldiStream *stream = net->stream;
  guint n_arrays = 0;
  MopTensor *array;

  if (mop_is_among (component->type, "BlockSoftmax Copy Splice"))
    mop_raw_add_ints (net->model, &component->attrs, "List", mop_kaldi_read_ints (stream, 1));
  for (;;)
    if (mop_kaldi_peek (stream) == MOP_KALDI_ARRAY && (array = mop_kaldi_read_array (stream)))
      mop_raw_add_tensor_attr (net->model, &component->attrs,
                               mop_raw_printf (net->model, "%u", n_arrays++), array, NULL);
    else if (!g_strv_contains (fields, mop_kaldi_peek_word (stream)))
      return;
    else if (!mop_kaldi_accept (stream, "<Filters>") && !mop_kaldi_accept (stream, "<Bias>"))
      mop_kaldi_read_field (net, component->type, mop_kaldi_read_tag (net), &component->attrs);
}

/* Each nested net takes the next columns. */
static MopKaldiEdge
read_parallel (MopKaldiNet *net, MopKaldiEdge x, guint depth)
{
  g_autoptr (GArray) outputs = g_array_new (FALSE, FALSE, sizeof (MopKaldiEdge));
  gint64 first = 0, width = 0;

  if (depth == MOP_MAX_NESTING)
    mop_kaldi_stream_fail (net->stream, MOP_ERROR_LIMIT, "nets nest past the limit of %d",
                           MOP_MAX_NESTING);
  mop_kaldi_expect (net->stream, "<NestedNnetCount>");
  mop_kaldi_read_int (net->stream);
  for (; mop_kaldi_accept (net->stream, "<NestedNnet>"); first += width)
    {
      MopKaldiEdge columns = mop_kaldi_add_range (net, NULL, x, first, 0);

      mop_kaldi_read_int (net->stream);
      mop_kaldi_expect (net->stream, "<Nnet>");

      MopKaldiEdge output = read_components (net, columns, &width, depth + 1);

      mop_kaldi_set_int (net, &columns.source->attrs, "OutputDim", width);
      g_array_append_val (outputs, output);
    }
  mop_kaldi_expect (net->stream, "</ParallelComponent>");
  return mop_kaldi_add (net, NULL, "Append", (MopKaldiEdge *)outputs->data, outputs->len);
}

/* A node that also reads its own output at @offset. The last @width columns of that are the result.
 */
static MopKaldiEdge
add_cell (MopKaldiNet *net, const char *name, const MopKaldiComponent *component, MopKaldiEdge x,
          gint64 width, gint64 offset)
{
  gint64 n_cells = mop_kaldi_find_int (component->attrs, "CellDim", 0);
  MopKaldiEdge cell = mop_kaldi_add (
      net, mop_raw_printf (net->model, "%s.%s", name, offset < 0 ? "forward" : "backward"),
      component->type, (MopKaldiEdge[]){ x, x }, 2);

  cell.source->edges[1] = (MopKaldiEdge){ cell.source, offset, .optional = TRUE };
  cell.source->attrs = component->attrs;
  mop_kaldi_set_int (net, &cell.source->attrs, "OutputDim", n_cells + width);
  mop_kaldi_set_int (net, &cell.source->attrs, "FirstArray", offset < 0 ? 0 : ARRAYS_OF_AN_LSTM);
  return mop_kaldi_add_range (net, NULL, cell, n_cells, width);
}

/* Unlike the later generations, each Splice repeats the edges of its own input. */
static MopKaldiEdge
add_splice (MopKaldiNet *net, MopInts offsets, MopKaldiEdge x)
{
  gint64 before = 0, after = 0;

  for (guint i = 0; i < offsets.n; i++)
    {
      before = MAX (before, -offsets.at[i]);
      after = MAX (after, offsets.at[i]);
    }
  x = mop_kaldi_add (net, NULL, "RepeatEdges", &x, 1);
  mop_kaldi_set_int (net, &x.source->attrs, "before", before);
  mop_kaldi_set_int (net, &x.source->attrs, "after", after);
  return mop_kaldi_add_taps (net, x, offsets, NULL);
}

static MopKaldiEdge
add_component (MopKaldiNet *net, const MopKaldiComponent *component, MopKaldiEdge x, gint64 width)
{
  const char *type = component->type,
             *name = mop_raw_printf (net->model, "%s%u", type, net->nodes->len);

  if (g_str_has_prefix (type, "Lstm") || g_str_equal (type, "RecurrentComponent"))
    return add_cell (net, name, component, x, width, -1);
  if (g_str_has_prefix (type, "Blstm"))
    {
      MopKaldiEdge forward = add_cell (net, name, component, x, width / 2, -1);

      return mop_kaldi_add (
          net, name, "Append",
          (MopKaldiEdge[]){ forward, add_cell (net, name, component, x, width / 2, 1) }, 2);
    }
  if (g_str_equal (type, "Splice"))
    x = add_splice (net, mop_kaldi_find_ints (component->attrs, "List"), x);
  x = mop_kaldi_add (net, name, type, &x, 1);
  x.source->attrs = component->attrs;
  mop_kaldi_set_int (net, &x.source->attrs, "OutputDim", width);
  return x;
}

static MopKaldiEdge
read_components (MopKaldiNet *net, MopKaldiEdge x, gint64 *input_width, guint depth)
{
  MopKaldiStream *stream = net->stream;
  gint64 last_width = -1;

  while (!mop_kaldi_accept (stream, "</Nnet>") && mop_kaldi_stream_is_ok (stream))
    {
      const char *marker = mop_kaldi_read_tag (net);
      MopKaldiComponent component = { find_type (marker) };

      if (!component.type)
        {
          mop_kaldi_stream_fail (stream, MOP_ERROR_UNSUPPORTED, "the component %s is not supported",
                                 marker);
          break;
        }

      gint64 width = mop_kaldi_read_int (stream), takes = mop_kaldi_read_int (stream);

      if (last_width < 0)
        *input_width = takes;
      else if (takes != last_width)
        mop_kaldi_stream_fail (stream, MOP_ERROR_INVALID,
                               "%s takes %" G_GINT64_FORMAT
                               " columns, but is given %" G_GINT64_FORMAT,
                               marker, takes, last_width);
      if (g_str_equal (component.type, "ParallelComponent"))
        x = read_parallel (net, x, depth);
      else
        {
          read_data (net, &component);
          x = add_component (net, &component, x, width);
        }
      mop_kaldi_accept (stream, "<!EndOfComponent>");
      last_width = width;
    }
  return x;
}

void
mop_kaldi_read_nnet1 (MopKaldiNet *net)
{
  MopKaldiEdge input = mop_kaldi_add (net, "input", "Input", NULL, 0);
  gint64 width = -1;
  MopKaldiEdge last = read_components (net, input, &width, 0);

  mop_kaldi_set_int (net, &input.source->attrs, "OutputDim", width);
  mop_kaldi_add (net, "output", "Output", &last, 1);
}
