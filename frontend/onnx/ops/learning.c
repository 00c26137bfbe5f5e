/* The ops of ai.onnx.ml that work on numbers alone. */
#include "frontend/common/lower/arrays.h"
#include "frontend/onnx/onnx.h"

static MopValue *
floats_arg (MopCall *call)
{
  return mop_cast (call->b, mop_arg (call, 0), MOP_F32);
}

/* One number for each feature, or one for all. */
static MopValue *
per_feature (MopCall *call, const char *name, gdouble fallback)
{
  MopFloats numbers = mop_get_floats (call, name);

  return numbers.n > 0 ? mop_float_vector (call->b, MOP_F32, numbers)
                       : mop_scalar (call->b, MOP_F32, fallback);
}

static MopValue *
translate_scaler (MopBuilder *b, MopCall *call)
{
  MopValue *centred = mop_subtract (b, floats_arg (call), per_feature (call, "offset", 0));

  return mop_multiply (b, centred, per_feature (call, "scale", 1));
}

static MopValue *
translate_linear_regressor (MopBuilder *b, MopCall *call)
{
  MopValue *x = mop_reshape (
      b, floats_arg (call),
      MOP_CONCAT (b, 0, MOP_VECTOR (b, -1), mop_sizes (b, mop_arg (call, 0), MOP_INTS (-1))),
      FALSE);
  MopValue *weights = mop_reshape (b, per_feature (call, "coefficients", 0),
                                   MOP_VECTOR (b, mop_get_int (call, "targets", 1), -1), FALSE);

  mop_get_choice (call, "post_transform", "NONE", 0);
  x = mop_matmul (b, x, weights, FALSE, TRUE);
  return mop_add (b, x, per_feature (call, "intercepts", 0));
}

static MopValue *
translate_binarizer (MopBuilder *b, MopCall *call)
{
  MopValue *x = floats_arg (call),
           *threshold = mop_scalar (b, MOP_F32, mop_get_float (call, "threshold", 0));

  return mop_cast (b, mop_greater (b, x, threshold), mop_arg (call, 0)->dtype);
}

static MopValue *
translate_extractor (MopBuilder *b, MopCall *call)
{
  MopValue *x = mop_arg (call, 0);

  if (mop_need_rank (b, x) == 1)
    x = mop_add_axes (b, x, MOP_INTS (0));
  return mop_take (b, x, mop_as_indices (b, mop_arg (call, 1)), -1);
}

const MopTranslator mop_onnx_learning[] = {
  { "ArrayFeatureExtractor", 1, translate_extractor, .domain = MOP_ONNX_ML },
  { "Binarizer", 1, translate_binarizer, .domain = MOP_ONNX_ML },
  { "LinearRegressor", 1, translate_linear_regressor, .domain = MOP_ONNX_ML },
  { "Scaler", 1, translate_scaler, .domain = MOP_ONNX_ML },
  { NULL },
};
