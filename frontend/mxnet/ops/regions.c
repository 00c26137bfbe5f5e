/* Pooling over regions of interest, which are rows of (batch, x1, y1, x2, y2). */
#include "frontend/mxnet/mxnet.h"

static MopValue *
translate_roi_pooling (MopBuilder *b, MopCall *call)
{
  MopInts size = mop_mxnet_need_sizes (call, "pooled_size", 2);

  return mop_roi_pooling (b, mop_arg (call, 0), mop_arg (call, 1), size.at[0], size.at[1],
                          mop_need_float (call, "spatial_scale"), MOP_ROI_POOLING_MAX);
}

static MopValue *
translate_roi_align (MopBuilder *b, MopCall *call)
{
  MopInts size = mop_mxnet_need_sizes (call, "pooled_size", 2);
  MopValue *regions = mop_arg (call, 1);
  gint64 samples = mop_get_int (call, "sample_ratio", -1);

  if (mop_get_bool (call, "position_sensitive", FALSE))
    return mop_refuse (b, "position_sensitive is not supported");
  return mop_roi_align (
      b, mop_arg (call, 0), mop_narrow (b, regions, 1, 1, 5),
      mop_cast (b, mop_take (b, regions, mop_index (b, 0), 1), MOP_I32), size.at[0], size.at[1],
      MAX (samples, 0), mop_need_float (call, "spatial_scale"), MOP_ROI_ALIGN_AVG,
      mop_get_bool (call, "aligned", FALSE) ? MOP_ROI_HALF_PIXEL_FOR_NN : MOP_ROI_ASYMMETRIC);
}

/* The IR has one number for the side of the output and of the grid of score maps. */
static gint64
get_side (MopCall *call)
{
  gint64 side = mop_need_int (call, "pooled_size"), groups = mop_get_int (call, "group_size", 0);

  if (groups != 0 && groups != side)
    mop_refuse (call->b, "its group_size must be its pooled_size");
  return side;
}

static MopValue *
translate_ps_roi_pooling (MopBuilder *b, MopCall *call)
{
  return mop_ps_roi_pooling (b, mop_arg (call, 0), mop_arg (call, 1),
                             mop_need_int (call, "output_dim"), get_side (call),
                             mop_need_float (call, "spatial_scale"), 1, 1, MOP_PS_ROI_AVERAGE);
}

static MopValue *
translate_deformable_ps_roi_pooling (MopBuilder *b, MopCall *call)
{
  gint64 side = get_side (call), samples = mop_get_int (call, "sample_per_part", 1);
  gint64 parts = mop_get_int (call, "part_size", 0);

  return mop_deformable_ps_roi_pooling (
      b, mop_arg (call, 0), mop_arg (call, 1),
      mop_get_bool (call, "no_trans", FALSE) ? NULL : mop_arg (call, 2),
      mop_need_int (call, "output_dim"), side, mop_need_float (call, "spatial_scale"), samples,
      samples, mop_get_float (call, "trans_std", 0), parts > 0 ? parts : side);
}

const MopTranslator mop_mxnet_regions[] = {
  { "ROIPooling", 0, translate_roi_pooling },
  { "_contrib_DeformablePSROIPooling", 0, translate_deformable_ps_roi_pooling },
  { "_contrib_PSROIPooling", 0, translate_ps_roi_pooling },
  { "_contrib_ROIAlign", 0, translate_roi_align },
  { NULL },
};
