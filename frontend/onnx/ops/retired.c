/* Experimental ops that left the standard, and that older models still hold. */
#include "frontend/common/lower/layout.h"
#include "frontend/onnx/onnx.h"

static MopValue *
translate_affine (MopBuilder *b, MopCall *call)
{
  return mop_affine (b, mop_arg (call, 0), mop_get_float (call, "alpha", 1),
                     mop_get_float (call, "beta", 0));
}

/* alpha * f (beta * x) */
static MopValue *
translate_scaled (MopBuilder *b, MopCall *call)
{
  MopValue *x = mop_affine (b, mop_arg (call, 0), mop_need_float (call, "beta"), 0);

  return mop_affine (b, mop_build (b, call->row->variant, &x, 1, NULL),
                     mop_need_float (call, "alpha"), 0);
}

static MopValue *
translate_image_scaler (MopBuilder *b, MopCall *call)
{
  MopValue *x = mop_affine (b, mop_arg (call, 0), mop_get_float (call, "scale", 1), 0);
  MopFloats bias = mop_get_floats (call, "bias");

  if (bias.n == 0)
    return x;
  return mop_add (b, x, mop_along_axis (b, mop_float_vector (b, x->dtype, bias), 1, 4));
}

/* `border` is left, top, right, bottom; `scale`, if there is one, the height and width to keep. */
static MopValue *
translate_crop (MopBuilder *b, MopCall *call)
{
  MopInts border = mop_need_ints (call, "border"), size = mop_get_ints (call, "scale", MOP_NO_INTS);
  MopValue *x = mop_arg (call, 0);

  if (border.n != 4 || (size.n != 0 && size.n != 2))
    return mop_fail (b, "'border' takes four numbers and 'scale' two");
  for (guint i = 0; i < 2; i++)
    {
      gint64 start = border.at[1 - i], cut = border.at[3 - i];

      x = mop_narrow (b, x, 2 + i, start, size.n ? start + size.at[i] : cut ? -cut : G_MAXINT64);
    }
  return x;
}

static MopValue *
translate_constant_fill (MopBuilder *b, MopCall *call)
{
  MopValue *x = mop_optional_arg (call, 0), *target;
  MopValue *extra = mop_vector (b, mop_get_ints (call, "extra_shape", MOP_NO_INTS));

  if (mop_get_bool (call, "input_as_shape", FALSE))
    target = mop_cast (b, mop_arg (call, 0), MOP_I64);
  else
    target = x ? mop_shape (b, x) : mop_vector (b, mop_need_ints (call, "shape"));
  return mop_full (b, MOP_CONCAT (b, 0, target, extra), mop_onnx_get_dtype (call, "dtype", MOP_F32),
                   mop_get_float (call, "value", 0));
}

const MopTranslator mop_onnx_retired[] = {
  { "Affine", 1, translate_affine },
  { "ConstantFill", 1, translate_constant_fill },
  { "Crop", 1, translate_crop },
  { "ImageScaler", 1, translate_image_scaler },
  { "ParametricSoftplus", 1, translate_scaled, MOP_OP_SoftPlus },
  { "ScaledTanh", 1, translate_scaled, MOP_OP_Tanh },
  { NULL },
};
