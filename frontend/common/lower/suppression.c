#include "frontend/common/lower/suppression.h"

#include "frontend/common/lower/arrays.h"

static MopValue *
as_real (MopBuilder *b, MopValue *x, gdouble fallback)
{
  return x ? mop_cast (b, mop_as_scalar (b, x), MOP_F32) : mop_scalar (b, MOP_F32, fallback);
}

MopValue *
mop_lower_suppression (MopBuilder *b, MopValue *boxes, MopValue *scores,
                       const MopSuppressionSpec *spec)
{
  MopValue *overlap = as_real (b, spec->overlap, 0);
  MopValue *operands[] = {
    mop_cast (b, boxes, MOP_F32),
    mop_cast (b, scores, MOP_F32),
    mop_cast (b, mop_as_scalar (b, spec->most), MOP_I64),
    spec->keeps_at_overlap ? mop_affine (b, overlap, 1 + 0x1p-23, 1e-30) : overlap,
    as_real (b, spec->least_score, -G_MAXFLOAT),
    spec->soft_sigma ? as_real (b, spec->soft_sigma, 0) : NULL,
  };

  return mop_build (b, MOP_OP_NonMaxSuppression, operands, spec->soft_sigma ? 6 : 5,
                    &(MopNonMaxSuppressionAttrs){ spec->encoding, spec->sorts, MOP_I32 });
}

/* @length may be NULL. */
static MopValue *
last_column (MopBuilder *b, MopValue *rows, MopValue *length)
{
  MopValue *column = mop_take (b, rows, mop_index (b, 2), 1), *missing;

  if (!length)
    return column;
  missing = mop_subtract (b, length, mop_shape (b, column));
  column = mop_pad (b, column, MOP_VECTOR (b, 0), missing, NULL, MOP_PAD_CONSTANT);
  return mop_reshape (b, column, length, FALSE);
}

MopSuppression
mop_lower_list_suppression (MopBuilder *b, MopValue *boxes, MopValue *scores,
                            const MopSuppressionSpec *spec, gboolean pad)
{
  MopValue *length = pad ? mop_as_indices (b, spec->most) : NULL;
  MopValue *one_image = mop_add_axes (b, boxes, MOP_INTS (0));
  MopValue *rows =
      mop_lower_suppression (b, one_image, mop_add_axes (b, scores, MOP_INTS (0, 1)), spec);

  return (MopSuppression){
    last_column (b, rows, length),
    mop_cast (b, last_column (b, mop_sibling (b, rows, 1), length), scores->dtype),
    mop_cast (b, mop_size (b, rows, 0), MOP_I32),
  };
}
