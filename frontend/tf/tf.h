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

/* The reader's notes: on a write whose output is the new contents, and on a variable that lasts
 * from one inference to the next and its last write. */
#define MOP_TF_THREADED "_threaded"
#define MOP_TF_STATE "_state"

/* The tensor that @tensor is a copy of, or itself. */
MopRawTensor *mop_tf_skip_copies (MopRawTensor *tensor);
/* The node that computes that tensor, if its op is among @ops and it has @n_inputs or more. */
MopRawNode *mop_tf_get_producer (MopRawTensor *tensor, const char *ops, guint n_inputs);
/* The contents of @tensor if it is a Const, or a copy of one; otherwise NULL. */
MopTensor *mop_tf_get_literal (MopRawTensor *tensor);

/* An attribute that names a function; NULL on failure. */
MopRawGraph *mop_tf_need_function (MopCall *call, const char *name);

/* For TensorFlow Lite, which has the same control flow and may hold any of TensorFlow's ops. */

MopTranslate mop_tf_if, mop_tf_while;
/* The row of @op, or NULL. */
const MopTranslator *mop_tf_find_translator (const char *op);
/* Gives @node the attributes of the NodeDef at @offset of @storage. */
gboolean mop_tf_read_node_attrs (MopRawModel *model, MopRawNode *node, MopStorage *storage,
                                 guint64 offset, guint64 size, GError **error);
