/* What the translators of ONNX share.
 *
 * Each file ops/FAMILY.c ends with `const MopTranslator mop_onnx_FAMILY[]`, and is listed in
 * ops/meson.build. An op has a row for each version that changed its meaning or its attributes'
 * defaults; for a smaller difference the translator looks at call->version, the model's opset.
 */
#pragma once

#include "frontend/common/control.h"
#include "frontend/common/translators.h"

#define MOP_ONNX_MICROSOFT "com.microsoft"
#define MOP_ONNX_PREVIEW "ai.onnx.preview"
#define MOP_ONNX_ML "ai.onnx.ml"

/* From a TensorProto.DataType. */
gboolean mop_onnx_dtype (gint64 code, MopDType *dtype, GError **error);
/* An attribute that holds one. 0, which is "undefined", gives @fallback too. */
MopDType mop_onnx_get_dtype (MopCall *call, const char *name, MopDType fallback);
/* Integers that were the attribute @name until opset @since made them operand @index: an i64
 * vector, or NULL if there is neither. */
MopValue *mop_onnx_moved_ints (MopCall *call, const char *name, gint since, guint index);
/* An attribute that holds a body; NULL on failure. */
MopRawGraph *mop_onnx_need_graph (MopCall *call, const char *name);
/* A result of a body, which must be a tensor. */
MopValue *mop_onnx_need_tensor (MopBuilder *b, MopItem item);
/* @x as dynamic quantization leaves it: on 256 levels that just cover it and 0. */
MopValue *mop_onnx_round_to_bytes (MopBuilder *b, MopValue *x);

MopValue *mop_onnx_translate_gemm (MopBuilder *b, MopCall *call);
