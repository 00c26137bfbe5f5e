/* A symbol says nothing of its inputs, so their ranks are worked out backwards from their users. */
#include "frontend/common/words.h"
#include "frontend/mxnet/reader.h"

typedef struct
{
  gboolean needed;
  gint rank;                /* 0 if nothing is known */
  gboolean is_guess;        /* any rank would do, as for a layer that flattens */
  gint64 axis, size;        /* of the channels, if the size is above 0 */
  const MopTensor *weights; /* of the same type */
} Hint;

static guint
count_entries (const MopRawNode *node, const char *name)
{
  const MopRawAttr *attr = mop_raw_find_attr (node->attrs, name);

  return attr && attr->kind == MOP_RAW_INTS && attr->ints.n < MOP_MAX_RANK - 2 ? attr->ints.n : 0;
}

static gint64
get_number (const MopRawNode *node, const char *name, gint64 fallback)
{
  return count_entries (node, name) == 1 ? mop_raw_find_attr (node->attrs, name)->ints.at[0]
                                         : fallback;
}

static gboolean
keeps_shape (const MopRawNode *node, guint index)
{
  return g_str_has_suffix (node->op, "_scalar") || g_str_has_prefix (node->op, "elemwise_")
         || (g_str_has_prefix (node->op, "broadcast_") && index == 0)
         || mop_is_among (node->op, "add_n _maximum _minimum")
         || (index == 0
             && mop_is_among (node->op,
                              "Activation BatchNorm BlockGrad Cast Dropout InstanceNorm "
                              "L2Normalization LayerNorm LeakyReLU _copy amp_cast clip relu "
                              "sigmoid tanh"));
}

static Hint
hint_from_weights (const MopRawNode *node)
{
  const MopTensor *weights = node->n_inputs > 1 ? node->inputs[1]->constant : NULL;
  const MopRawAttr *layout = mop_raw_find_attr (node->attrs, "layout");
  Hint hint = { .rank = (gint)count_entries (node, "kernel") + 2,
                .is_guess = g_str_equal (node->op, "FullyConnected"),
                .axis = 1,
                .weights = weights };

  if (!weights || (gint)weights->shape.n != hint.rank)
    return hint;
  if (layout && layout->kind == MOP_RAW_STRINGS && g_str_has_suffix (layout->strings.at[0], "C"))
    hint.axis = hint.rank - 1;
  hint.size = g_str_equal (node->op, "Deconvolution")
                  ? weights->shape.at[0]
                  : weights->shape.at[hint.axis] * get_number (node, "num_group", 1);
  return hint;
}

/* What @node implies of its input @index, given what is known of its first @output. */
static Hint
imply (const MopRawNode *node, guint index, Hint output)
{
  if (keeps_shape (node, index))
    {
      if (mop_is_among (node->op, "Cast amp_cast"))
        output.weights = NULL;
      return output;
    }
  if (mop_is_among (node->op, "Concat SwapAxis slice slice_axis")
      || (g_str_equal (node->op, "SliceChannel") && !get_number (node, "squeeze_axis", FALSE)))
    return (Hint){ .rank = output.is_guess ? 0 : output.rank, .weights = output.weights };
  if (g_str_equal (node->op, "RNN"))
    return (Hint){ .rank = index == 1 ? 1 : 3 };
  if (mop_is_among (node->op, "ROIPooling _contrib_PSROIPooling _contrib_ROIAlign"))
    return (Hint){ .rank = index == 0 ? 4 : 2 };
  if (mop_is_among (node->op, "_contrib_Proposal proposal"))
    return (Hint){ .rank = index < 2 ? 4 : 2 };
  if (index > 0)
    return (Hint){ 0 };

  if (mop_is_among (node->op, "Convolution Deconvolution FullyConnected"))
    return hint_from_weights (node);
  if (g_str_equal (node->op, "Pooling") && count_entries (node, "kernel") > 0)
    return (Hint){ .rank = (gint)count_entries (node, "kernel") + 2, .weights = output.weights };
  if (mop_is_among (node->op, "Crop LRN UpSampling _contrib_AdaptiveAvgPooling2D "
                              "_contrib_BilinearResize2D _contrib_MultiBoxPrior"))
    return (Hint){ .rank = 4, .weights = output.weights };
  if (mop_is_among (node->op, "Pad transpose"))
    return (Hint){ .rank =
                       (gint)(count_entries (node, "axes") + count_entries (node, "pad_width") / 2),
                   .weights = output.weights };
  return g_str_equal (node->op, "Flatten") ? output : (Hint){ 0 };
}

static void
pass_back (const MopRawNode *node, Hint *hints)
{
  gboolean needed = FALSE;

  for (guint i = 0; i < node->n_outputs; i++)
    needed |= node->outputs[i] && hints[node->outputs[i]->index].needed;
  for (guint i = 0; needed && i < node->n_inputs; i++)
    {
      Hint *known = &hints[node->inputs[i]->index];

      if (node->inputs[i]->constant)
        continue;
      if (known->rank == 0 || known->is_guess || known->size == 0)
        {
          Hint hint = imply (node, i, hints[node->outputs[0]->index]);

          if (hint.rank > 0 && (known->rank == 0 || !hint.is_guess))
            *known = hint;
        }
      known->needed = TRUE;
    }
}

static void
declare (MopRawGraph *graph, MopRawTensor *input, const Hint *hint)
{
  MopDType dtype = input->has_dtype ? input->dtype : hint->weights ? hint->weights->dtype : MOP_F32;
  MopShapeBuffer shape;

  mop_shape_buffer_init (&shape, input->shape);
  if (shape.rank == MOP_UNKNOWN_RANK && hint->rank > 0)
    {
      mop_shape_buffer_init_rank (&shape, hint->rank);
      if (hint->size > 0)
        shape.dims[hint->axis] = mop_dim (hint->size);
    }
  mop_raw_declare (graph, input, dtype, mop_shape_of_buffer (&shape));
}

void
mop_mxnet_add_inputs (MopRawGraph *graph, const GPtrArray *variables)
{
  g_autofree Hint *hints = g_new0 (Hint, graph->tensors->len);

  for (guint i = 0; i < graph->outputs->len; i++)
    hints[((MopRawPort *)graph->outputs->pdata[i])->tensor->index].needed = TRUE;
  for (guint i = graph->nodes->len; i-- > 0;)
    pass_back (graph->nodes->pdata[i], hints);

  for (guint i = 0; i < variables->len; i++)
    {
      MopRawTensor *variable = variables->pdata[i];

      if (!hints[variable->index].needed)
        continue;
      declare (graph, variable, &hints[variable->index]);
      mop_raw_add_input (graph, variable);
    }
}
