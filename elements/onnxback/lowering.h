/* What the lowerings of `onnxback` share. */
#pragma once

#include "core/rewrite/pass.h"
#include "frontend/common/lower/lower.h"

#define MOP_OPERAND(m, index) mop_input (mop_root (m), index)
#define MOP_ROOT_ATTRS(m, Op) MOP_ATTRS (mop_root (m), Op)

/* Sets the fields of a mandatory pass of `onnxback`. */
#define MOP_LOWERING .mandatory = TRUE, .run_after = MOP_PASSES ("finish")

/* Gives up, with the op's name. */
static inline MopValue *
mop_refuse_for_onnx (MopBuilder *b, const MopMatch *m, const char *condition)
{
  return mop_refuse (b, "%s can be written as ONNX only %s", mop_node_info (mop_root (m))->name,
                     condition);
}
