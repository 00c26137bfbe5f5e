/* Ops that rank or pick elements by their values. */
#include "frontend/common/lower/flatten.h"
#include "frontend/common/lower/lower.h"
#include "frontend/onnx/onnx.h"

static MopValue *
translate_top_k (MopBuilder *b, MopCall *call)
{
  MopValue *k = call->version < 10 ? mop_index (b, mop_need_int (call, "k"))
                                   : mop_as_scalar (b, mop_arg (call, 1));
  MopTopKMode mode = mop_get_bool (call, "largest", TRUE) ? MOP_TOP_MAX : MOP_TOP_MIN;

  return mop_give_siblings (
      call, mop_lower_top (b, mop_arg (call, 0), k, mop_get_int (call, "axis", -1), mode));
}

static MopValue *
translate_arg_extreme (MopBuilder *b, MopCall *call)
{
  MopArgSpec spec = {
    .mode = call->row->variant,
    .axis = mop_get_int (call, "axis", 0),
    .keep_axis = mop_get_bool (call, "keepdims", TRUE),
    .last = mop_get_bool (call, "select_last_index", FALSE),
  };

  return mop_lower_arg_extreme (b, mop_arg (call, 0), &spec);
}

static MopValue *
mark_maximum (MopBuilder *b, MopValue *x, gint64 axis)
{
  MopValue *best = mop_lower_arg_extreme (b, x, &(MopArgSpec){ .axis = axis, .keep_axis = TRUE });
  MopValue *places = mop_iota (b, mop_size (b, x, axis), MOP_I64);

  return mop_cast (b, mop_equal (b, best, mop_along_axis (b, places, axis, mop_rank (x))),
                   x->dtype);
}

static MopValue *
translate_hardmax (MopBuilder *b, MopCall *call)
{
  return mark_maximum (b, mop_arg (call, 0), mop_get_int (call, "axis", -1));
}

/* The axes from `axis` on count as one. */
static MopValue *
translate_flat_hardmax (MopBuilder *b, MopCall *call)
{
  MopValue *x = mop_arg (call, 0);
  gint64 axis = mop_need_axis (b, mop_get_int (call, "axis", 1), mop_need_rank (b, x));
  MopValue *rows = mop_lower_flatten (b, x, axis, mop_rank (x));

  return mop_reshape (b, mark_maximum (b, rows, -1), mop_shape (b, x), FALSE);
}

static MopValue *
translate_non_zero (MopBuilder *b, MopCall *call)
{
  return mop_non_zero (b, mop_arg (call, 0), MOP_I64);
}

static MopValue *
translate_compress (MopBuilder *b, MopCall *call)
{
  MopValue *x = mop_arg (call, 0);
  MopValue *kept = mop_drop_axes (b, mop_non_zero (b, mop_arg (call, 1), MOP_I64), MOP_INTS (0));

  return mop_take (b, mop_has_attr (call, "axis") ? x : mop_as_vector (b, x), kept,
                   mop_get_int (call, "axis", 0));
}

static MopValue *
translate_unique (MopBuilder *b, MopCall *call)
{
  MopValue *axis = mop_has_attr (call, "axis") ? mop_index (b, mop_need_int (call, "axis")) : NULL;

  return mop_give_siblings (call,
                            mop_unique (b, mop_arg (call, 0), axis,
                                        mop_get_bool (call, "sorted", TRUE), MOP_I64, MOP_I64));
}

static MopValue *
translate_suppression (MopBuilder *b, MopCall *call)
{
  MopValue *most = mop_optional_arg (call, 2);
  MopSuppressionSpec spec = {
    .most = most ? most : mop_index (b, 0),
    .overlap = mop_optional_arg (call, 3),
    .least_score = mop_optional_arg (call, 4),
    .keeps_at_overlap = TRUE,
    .encoding = mop_get_bool (call, "center_point_box", FALSE) ? MOP_BOX_CENTER : MOP_BOX_CORNER,
  };

  return mop_cast (b, mop_lower_suppression (b, mop_arg (call, 0), mop_arg (call, 1), &spec),
                   MOP_I64);
}

const MopTranslator mop_onnx_selecting[] = {
  { "ArgMax", 1, translate_arg_extreme, MOP_TOP_MAX },
  { "ArgMin", 1, translate_arg_extreme, MOP_TOP_MIN },
  { "Compress", 9, translate_compress },
  { "Hardmax", 1, translate_flat_hardmax },
  { "Hardmax", 13, translate_hardmax },
  { "NonMaxSuppression", 10, translate_suppression },
  { "NonZero", 9, translate_non_zero },
  { "TopK", 1, translate_top_k, .harmless = "sorted" },
  { "Unique", 11, translate_unique },
  { NULL },
};
