/* nnet2: a list of components and, in an acoustic model, the priors. */
#include "frontend/kaldi/net.h"

/* The first component's, which some state and others imply. */
static gint64
get_input_width (const MopKaldiComponent *component)
{
  static const char *const arrays[] = { "LinearParams", "CuMatrix", "Scales", "Bias" };
  MopRawAttr *attrs = component->attrs;
  MopInts reorder = mop_kaldi_find_ints (attrs, "Reorder");
  const MopRawAttr *filters = mop_raw_find_attr (attrs, "FilterParams");

  if (filters && filters->kind == MOP_RAW_TENSOR)
    return filters->tensor->shape.at[filters->tensor->shape.n - 1]
           / MAX (mop_kaldi_find_int (attrs, "PatchDim", 1), 1)
           * mop_kaldi_find_int (attrs, "PatchStride", -1);
  for (guint i = 0; i < G_N_ELEMENTS (arrays); i++)
    {
      const MopRawAttr *array = mop_raw_find_attr (attrs, arrays[i]);

      if (array && array->kind == MOP_RAW_TENSOR)
        return array->tensor->shape.at[array->tensor->shape.n - 1]
               * mop_kaldi_find_int (attrs, "NumBlocks", 1);
    }
  return mop_kaldi_find_int (
      attrs, "InputDim", mop_kaldi_find_int (attrs, "Dim", reorder.n > 0 ? (gint64)reorder.n : -1));
}

void
mop_kaldi_read_nnet2 (MopKaldiNet *net)
{
  MopKaldiStream *stream = net->stream;
  MopKaldiEdge x = mop_kaldi_add (net, "input", "Input", NULL, 0);

  mop_kaldi_expect (stream, "<NumComponents>");

  gint64 n_components = mop_kaldi_read_int (stream);

  mop_kaldi_expect (stream, "<Components>");
  for (gint64 i = 0; i < n_components && mop_kaldi_stream_is_ok (stream); i++)
    {
      const MopKaldiComponent *component = mop_kaldi_read_component (net, 0);

      if (i == 0)
        mop_kaldi_set_int (net, &x.source->attrs, "OutputDim", get_input_width (component));
      x = mop_kaldi_add_component (
          net, mop_raw_printf (net->model, "%s%" G_GINT64_FORMAT, component->type, i), component,
          x);
    }
  mop_kaldi_expect (stream, "</Components>");
  mop_kaldi_expect (stream, "</Nnet>");
  mop_kaldi_add (net, "output", "Output", &x, 1);
  if (mop_kaldi_peek (stream) == MOP_KALDI_ARRAY)
    net->priors = mop_kaldi_read_array (stream);
}
