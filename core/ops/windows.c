#include "core/graph/idioms.h"
#include "core/ops/checks.h"

/* How a window moves along one spatial axis. */
typedef struct
{
  MopDim size, extent; /* of the input, and of the dilated kernel */
  gint64 stride, pad_begin, pad_end;
} Axis;

/* Pads and dilations that change nothing may be left out. */
static void
fill_in (MopBuilder *b, const MopInts *attr, guint n, gint64 neutral)
{
  if (attr->n == 0)
    *(MopInts *)attr = mop_repeat (b, neutral, n);
}

/* Only the attributes before `dilations` are read from the node, since AvgPool shares no more. */
static gboolean
check_window (MopBuilder *b, const MopNode *node, const MopInts *dilations)
{
  const MopConvolutionAttrs *attrs = MOP_ATTRS (node, Convolution);
  guint n = attrs->strides.n;

  if (n < 1 || n > MOP_MAX_RANK - 3)
    return mop_infer_fail (b, node, "there cannot be %u spatial axes", n);
  fill_in (b, dilations, n, 1);
  fill_in (b, &attrs->pads_begin, n, 0);
  fill_in (b, &attrs->pads_end, n, 0);
  return mop_check_rank (b, node, 0, (gint)n + 2, (gint)n + 2)
         && mop_check_counts (b, node, "strides", attrs->strides, n, 1)
         && mop_check_counts (b, node, "dilations", *dilations, n, 1)
         && mop_check_counts (b, node, "pads_begin", attrs->pads_begin, n, -G_MAXINT32)
         && mop_check_counts (b, node, "pads_end", attrs->pads_end, n, -G_MAXINT32);
}

static Axis
get_axis (const MopNode *node, guint i, MopDim kernel, gint64 dilation)
{
  const MopConvolutionAttrs *attrs = MOP_ATTRS (node, Convolution);
  gboolean padded = attrs->auto_pad == MOP_AUTO_PAD_EXPLICIT;

  return (Axis){
    .size = mop_dim_of (mop_input (node, 0), 2 + i),
    .extent = mop_dim_add (mop_dim_multiply (kernel, mop_dim (dilation)), mop_dim (1 - dilation)),
    .stride = attrs->strides.at[i],
    .pad_begin = padded ? attrs->pads_begin.at[i] : 0,
    .pad_end = padded ? attrs->pads_end.at[i] : 0,
  };
}

/* How many places the window takes. */
static MopDim
count_places (MopBuilder *b, const MopNode *node, Axis axis, MopRounding rounding)
{
  MopAutoPad auto_pad = MOP_ATTRS (node, Convolution)->auto_pad;
  MopDim room = mop_dim_subtract (mop_dim_add (axis.size, mop_dim (axis.pad_begin + axis.pad_end)),
                                  axis.extent);

  if (auto_pad == MOP_AUTO_PAD_SAME_UPPER || auto_pad == MOP_AUTO_PAD_SAME_LOWER)
    return mop_dim_divide_up (axis.size, axis.stride);
  if (room.max < 0)
    mop_infer_fail (b, node, "a window of %" G_GINT64_FORMAT " does not fit into %s",
                    axis.extent.min, mop_type_text (b, mop_input (node, 0)));

  gint64 slack = rounding == MOP_ROUNDING_FLOOR ? 0 : axis.stride - 1;
  MopDim places =
      mop_dim_divide (mop_dim_add (room, mop_dim (slack + axis.stride)), mop_dim (axis.stride));

  if (rounding == MOP_ROUNDING_CEIL_TORCH)
    places = mop_dim_minimum (
        places, mop_dim_divide_up (mop_dim_add (axis.size, mop_dim (axis.pad_begin)), axis.stride));
  /* A window that has no place is an error. */
  return mop_dim_with_sign (places, MOP_POSITIVE);
}

/* Convolutions */

/* Checks the filter in operand @index, whose first two axes after any groups are [out, in] or, if
 * @transposed, [in, out]; starts @shape with the batch and the channels. */
static gboolean
start_convolution (MopBuilder *b, const MopNode *node, guint index, gboolean transposed,
                   MopShapeBuffer *shape)
{
  const MopConvolutionAttrs *attrs = MOP_ATTRS (node, Convolution);
  const MopValue *x = mop_input (node, 0), *filter = mop_input (node, index);
  gint grouped =
      node->op == MOP_OP_GroupConvolution || node->op == MOP_OP_GroupConvolutionBackpropData;
  gint rank = (gint)attrs->strides.n + 2 + grouped;
  MopDim groups = grouped ? mop_dim_of (filter, 0) : mop_dim (1);
  MopDim in = mop_dim_multiply (groups, mop_dim_of (filter, grouped + !transposed));

  if (!check_window (b, node, &attrs->dilations) || !mop_check_rank (b, node, index, rank, rank)
      || !mop_check_same_dtype (b, node, index, 0))
    return FALSE;
  if (node->op == MOP_OP_DeformableConvolution)
    in = mop_dim_multiply (in, mop_dim (MOP_ATTRS (node, DeformableConvolution)->group));
  if (!mop_dim_merge (mop_dim_of (x, 1), in, &in))
    return mop_infer_fail (b, node, "the filter %s does not fit the channels of %s",
                           mop_type_text (b, filter), mop_type_text (b, x));
  mop_shape_buffer_init (
      shape, MOP_SHAPE (mop_dim_of (x, 0),
                        mop_dim_multiply (groups, mop_dim_of (filter, grouped + transposed))));
  return TRUE;
}

static Axis
get_filter_axis (const MopNode *node, guint index, guint i)
{
  MopInts dilations = MOP_ATTRS (node, Convolution)->dilations;

  return get_axis (node, i, mop_dim_of (mop_input (node, index), (gint64)i - dilations.n),
                   dilations.at[i]);
}

static void
infer_with_filter (MopBuilder *b, MopNode *node, guint index)
{
  MopShapeBuffer shape;

  if (!start_convolution (b, node, index, FALSE, &shape))
    return;
  for (guint i = 0; i < MOP_ATTRS (node, Convolution)->strides.n; i++)
    mop_shape_buffer_append (
        &shape, count_places (b, node, get_filter_axis (node, index, i), MOP_ROUNDING_FLOOR));
  mop_infer_output (b, node, 0, mop_input (node, 0)->dtype, mop_shape_of_buffer (&shape));
}

static void
convolution_infer (MopBuilder *b, MopNode *node)
{
  infer_with_filter (b, node, 1);
}

static void
deformable_infer (MopBuilder *b, MopNode *node)
{
  if (mop_check_rank (b, node, 1, 4, 4) && mop_check_rank (b, node, 3, 4, 4))
    infer_with_filter (b, node, 2);
}

static void
backprop_infer (MopBuilder *b, MopNode *node)
{
  const MopConvolutionBackpropDataAttrs *attrs = MOP_ATTRS (node, ConvolutionBackpropData);
  MopShapeBuffer shape, asked;

  fill_in (b, &attrs->output_padding, attrs->strides.n, 0);
  if (!start_convolution (b, node, 1, TRUE, &shape)
      || !mop_check_counts (b, node, "output_padding", attrs->output_padding, attrs->strides.n, 0)
      || (node->n_inputs > 2 && !mop_infer_sizes (b, node, 2, &asked)))
    return;
  for (guint i = 0; i < attrs->strides.n; i++)
    {
      Axis axis = get_filter_axis (node, 1, i);
      MopDim margin =
          mop_dim (attrs->output_padding.at[i] - axis.stride - axis.pad_begin - axis.pad_end);
      MopDim size = mop_dim_add (mop_dim_multiply (axis.size, mop_dim (axis.stride)),
                                 mop_dim_add (axis.extent, margin));

      mop_shape_buffer_append (
          &shape, node->n_inputs > 2 ? mop_shape_dim (mop_shape_of_buffer (&asked), i) : size);
    }
  mop_infer_output (b, node, 0, mop_input (node, 0)->dtype, mop_shape_of_buffer (&shape));
}

/* Pooling */

static void
pool_infer (MopBuilder *b, MopNode *node, MopInts kernel, const MopInts *dilations,
            MopRounding rounding)
{
  const MopValue *x = mop_input (node, 0);
  MopShapeBuffer shape;

  if (!check_window (b, node, dilations)
      || !mop_check_counts (b, node, "kernel", kernel, dilations->n, 1))
    return;
  mop_shape_buffer_init (&shape, MOP_SHAPE (mop_dim_of (x, 0), mop_dim_of (x, 1)));
  for (guint i = 0; i < kernel.n; i++)
    mop_shape_buffer_append (
        &shape, count_places (b, node, get_axis (node, i, mop_dim (kernel.at[i]), dilations->at[i]),
                              rounding));
  mop_infer_output (b, node, 0, x->dtype, mop_shape_of_buffer (&shape));
}

static void
output_indices (MopBuilder *b, MopNode *node, MopDType dtype)
{
  mop_check_index_type (b, node, dtype);
  mop_infer_output (b, node, 1, dtype, node->outputs[0].shape);
}

static void
max_pool_infer (MopBuilder *b, MopNode *node)
{
  const MopMaxPoolAttrs *attrs = MOP_ATTRS (node, MaxPool);

  pool_infer (b, node, attrs->kernel, &attrs->dilations, attrs->rounding_type);
  output_indices (b, node, attrs->index_element_type);
}

static void
avg_pool_infer (MopBuilder *b, MopNode *node)
{
  const MopAvgPoolAttrs *attrs = MOP_ATTRS (node, AvgPool);

  pool_infer (b, node, attrs->kernel, &(MopInts){ 0 }, attrs->rounding_type);
}

static void
adaptive_pool_infer (MopBuilder *b, MopNode *node)
{
  const MopValue *x = mop_input (node, 0);
  MopShapeBuffer sizes, shape;

  if (!mop_infer_sizes (b, node, 1, &sizes)
      || (sizes.rank >= 0 && !mop_check_rank (b, node, 0, sizes.rank + 2, sizes.rank + 2)))
    return;
  if (sizes.rank < 0)
    mop_shape_buffer_init_rank (&sizes, mop_rank (x) - 2);
  mop_shape_buffer_init (&shape, MOP_SHAPE (mop_dim_of (x, 0), mop_dim_of (x, 1)));
  mop_shape_buffer_extend (&shape, mop_shape_of_buffer (&sizes));
  mop_infer_output (b, node, 0, x->dtype, mop_shape_of_buffer (&shape));
  if (node->n_outputs > 1)
    output_indices (b, node, MOP_ATTRS (node, AdaptiveMaxPool)->index_element_type);
}

#include "core/ops/define.h"

#include "core/ops/windows.def"
