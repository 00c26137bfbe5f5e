/* What the translators of TensorFlow share.
 *
 * Each file ops/FAMILY.c ends with `const MopTranslator mop_tf_FAMILY[]`, and is listed in
 * ops/meson.build. A SavedModel leaves out the attributes that have their default value, so every
 * fallback must be TensorFlow's own.
 */
#pragma once

#include "frontend/common/control.h"
#include "frontend/common/tensorflow/ops.h"
#include "frontend/common/words.h"

/* The tensor that @tensor is a copy of, or itself. */
MopRawTensor *mop_tf_skip_copies (MopRawTensor *tensor);
/* The node that computes that tensor, if its op is among @ops and it has @n_inputs or more. */
MopRawNode *mop_tf_get_producer (MopRawTensor *tensor, const char *ops, guint n_inputs);
/* The contents of @tensor if it is a Const, or a copy of one; otherwise NULL. */
MopTensor *mop_tf_get_literal (MopRawTensor *tensor);

/* An attribute that names a function; NULL on failure. */
MopRawGraph *mop_tf_need_function (MopCall *call, const char *name);
