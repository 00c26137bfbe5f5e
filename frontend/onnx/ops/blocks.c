/* Ops that move blocks between the channels and the spatial axes. */
#include "frontend/onnx/ops/windows.h"

static MopValue *
translate_depth_to_space (MopBuilder *b, MopCall *call)
{
  return mop_depth_to_space (b, mop_arg (call, 0), mop_need_int (call, "blocksize"),
                             mop_get_choice (call, "mode", "DCR CRD", MOP_BLOCKS_FIRST));
}

static MopValue *
translate_space_to_depth (MopBuilder *b, MopCall *call)
{
  return mop_space_to_depth (b, mop_arg (call, 0), mop_need_int (call, "blocksize"),
                             mop_get_choice (call, "mode", "DCR CRD", MOP_BLOCKS_FIRST));
}

/* Where each element of each patch lies in the flattened image: [kernel..., patches...]. */
static MopValue *
patch_positions (MopBuilder *b, MopValue *image, MopValue *kernel, const MopWindow *w)
{
  gint n = (gint)w->strides.n;
  MopValue *positions = mop_index (b, 0);

  for (gint i = 0; i < n; i++)
    {
      MopValue *size = mop_take (b, image, mop_index (b, i), 0);
      MopValue *dilation = mop_index (b, w->dilations.at[i]), *zero = mop_index (b, 0);
      MopValue *reach = mop_multiply (b, mop_take (b, kernel, mop_index (b, i), 0), dilation);
      MopValue *within = mop_range (b, zero, reach, dilation, MOP_I64);
      MopValue *starts = mop_range (b, zero, mop_add (b, mop_subtract (b, size, reach), dilation),
                                    mop_index (b, w->strides.at[i]), MOP_I64);

      positions = mop_add (b, mop_multiply (b, positions, size),
                           mop_add (b, mop_along_axis (b, within, i, 2 * n),
                                    mop_along_axis (b, starts, n + i, 2 * n)));
    }
  return positions;
}

/* Adds the patches into the padded image, and crops that. */
static MopValue *
scatter_patches (MopBuilder *b, MopValue *x, MopValue *image, MopValue *kernel, const MopWindow *w)
{
  MopValue *begin = mop_vector (b, w->pads_begin), *first = MOP_VECTOR (b, 0);
  MopValue *end = mop_add (b, begin, image),
           *padded = mop_add (b, end, mop_vector (b, w->pads_end));
  MopValue *positions = mop_as_vector (b, patch_positions (b, padded, kernel, w));
  MopValue *patches =
      mop_reshape (b, x, MOP_CONCAT (b, 0, MOP_VECTOR (b, 0, -1), mop_shape (b, positions)), TRUE);
  MopValue *planes = mop_size_range (b, patches, 0, 2);
  MopValue *zeros = mop_full (
      b, MOP_CONCAT (b, 0, planes, mop_reduce_prod (b, padded, first, TRUE)), x->dtype, 0);
  MopValue *sums = mop_scatter_elements_update (
      b, zeros, mop_broadcast (b, positions, mop_shape (b, patches), MOP_BROADCAST_NUMPY), patches,
      mop_index (b, 2), MOP_SCATTER_SUM, TRUE);

  return mop_slice (b, mop_reshape (b, sums, MOP_CONCAT (b, 0, planes, padded), FALSE), begin, end,
                    mop_vector (b, mop_repeat (b, 1, w->strides.n)),
                    mop_axis_range (b, 2, w->strides.n + 2));
}

static MopValue *
translate_col2im (MopBuilder *b, MopCall *call)
{
  MopValue *x = mop_arg (call, 0), *image = mop_arg (call, 1), *kernel = mop_arg (call, 2);
  MopWindow w = mop_onnx_get_window (call);
  gint64 n = mop_need_size (b, image, 0);

  if (!mop_window_complete (b, &w, (gint)MIN (n, MOP_MAX_RANK)))
    return x;
  if (n != 2)
    return scatter_patches (b, x, image, kernel, &w);
  return mop_col2im (b, x, image, kernel, w.strides, w.dilations, w.pads_begin, w.pads_end);
}

const MopTranslator mop_onnx_blocks[] = {
  { "Col2Im", 18, translate_col2im },
  { "DepthToSpace", 1, translate_depth_to_space },
  { "SpaceToDepth", 1, translate_space_to_depth },
  { NULL },
};
