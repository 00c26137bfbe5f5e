/* What ONNX's attention ops share with ONNX Runtime's. */
#pragma once

#include "frontend/common/lower/lower.h"
#include "frontend/onnx/onnx.h"

/* Puts operand @past, if it is there, before the keys or values @x, and makes that output @present.
 */
MopValue *mop_onnx_extend_cache (MopCall *call, MopValue *x, guint past, guint present);
/* Writes each entry of @update's @axis to its place in @cache; @places broadcast to @update. */
MopValue *mop_onnx_write_cache (MopBuilder *b, MopValue *cache, MopValue *update, MopValue *places,
                                gint64 axis);
/* RotaryEmbedding on operand 0. With @positions, @cos and @sin are tables to look them up in. */
MopValue *mop_onnx_rotate (MopCall *call, MopValue *cos, MopValue *sin, MopValue *positions);
/* Lets each query see the keys up to its own, which follow @past, or start at 0 if that is NULL. */
void mop_onnx_make_causal (MopBuilder *b, MopAttentionSpec *spec, MopValue *query, MopValue *key,
                           MopValue *past);
/* One integer for each batch, as i64 [batch, 1, 1, 1]. */
MopValue *mop_onnx_per_batch (MopBuilder *b, MopValue *integers);
/* Adds a boolean mask or a bias. One that is shorter than the keys hides the rest of them. */
void mop_onnx_apply_mask (MopBuilder *b, MopAttentionSpec *spec, MopValue *mask, MopValue *key);
