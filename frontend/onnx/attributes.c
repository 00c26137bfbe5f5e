#include "frontend/common/lower/arrays.h"
#include "frontend/onnx/onnx.h"

MopDType
mop_onnx_get_dtype (MopCall *call, const char *name, MopDType fallback)
{
  gint64 code = mop_get_int (call, name, 0);
  GError *error = NULL;

  if (code != 0 && !mop_onnx_dtype (code, &fallback, &error))
    mop_fail_with (call->b, error);
  return fallback;
}

MopValue *
mop_onnx_moved_ints (MopCall *call, const char *name, gint since, guint index)
{
  MopValue *operand;

  if (call->version < since)
    return mop_has_attr (call, name) ? mop_vector (call->b, mop_need_ints (call, name)) : NULL;
  operand = mop_optional_arg (call, index);
  return operand ? mop_as_indices (call->b, operand) : NULL;
}
