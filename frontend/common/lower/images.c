#include "frontend/common/lower/images.h"

#include "frontend/common/lower/arrays.h"

MopValue *
mop_lower_image_resize (MopBuilder *b, MopValue *images, MopValue *size, MopResizeFilter filter,
                        gboolean align_corners, gboolean half_pixel_centers)
{
  MopResizeSpec spec = {
    .filter = filter,
    .coordinates = align_corners ? MOP_RESIZE_ALIGN_CORNERS : MOP_RESIZE_ASYMMETRIC,
    .nearest = align_corners ? MOP_NEAREST_ROUND_PREFER_CEIL : MOP_NEAREST_FLOOR,
    .axes = MOP_INTS (1, 2),
    .sizes = mop_as_indices (b, size),
    .cubic_a = half_pixel_centers ? -0.5 : -0.75,
    .exclude_outside = half_pixel_centers && filter == MOP_RESIZE_CUBIC,
  };

  if (align_corners && half_pixel_centers)
    return mop_fail (b, "it cannot align both the corners and the centres of pixels");
  if (half_pixel_centers)
    spec.coordinates =
        filter == MOP_RESIZE_NEAREST ? MOP_RESIZE_TF_HALF_PIXEL : MOP_RESIZE_HALF_PIXEL;
  return mop_lower_resize (b, images, &spec);
}

static MopValue *
as_real (MopBuilder *b, MopValue *x, gdouble fallback)
{
  return x ? mop_cast (b, mop_as_scalar (b, x), MOP_F32) : mop_scalar (b, MOP_F32, fallback);
}

static MopValue *
last_column (MopBuilder *b, MopValue *rows, const MopSuppressionSpec *spec)
{
  MopValue *column = mop_take (b, rows, mop_index (b, 2), 1), *missing;

  if (!spec->pad)
    return column;
  missing = mop_subtract (b, mop_as_indices (b, spec->most), mop_shape (b, column));
  column = mop_pad (b, column, MOP_VECTOR (b, 0), missing, NULL, MOP_PAD_CONSTANT);
  return mop_reshape (b, column, mop_as_indices (b, spec->most), FALSE);
}

MopSuppression
mop_lower_suppression (MopBuilder *b, MopValue *boxes, MopValue *scores,
                       const MopSuppressionSpec *spec)
{
  MopValue *operands[] = {
    mop_add_axes (b, mop_cast (b, boxes, MOP_F32), MOP_INTS (0)),
    mop_add_axes (b, mop_cast (b, scores, MOP_F32), MOP_INTS (0, 1)),
    mop_cast (b, mop_as_scalar (b, spec->most), MOP_I64),
    as_real (b, spec->iou_threshold, 0),
    as_real (b, spec->score_threshold, -G_MAXFLOAT),
    as_real (b, spec->soft_sigma, 0),
  };
  MopValue *rows = mop_build (b, MOP_OP_NonMaxSuppression, operands, G_N_ELEMENTS (operands),
                              &(MopNonMaxSuppressionAttrs){ MOP_BOX_CORNER, FALSE, MOP_I32 });

  return (MopSuppression){
    last_column (b, rows, spec),
    mop_cast (b, last_column (b, mop_sibling (b, rows, 1), spec), scores->dtype),
    mop_cast (b, mop_size (b, rows, 0), MOP_I32),
  };
}
