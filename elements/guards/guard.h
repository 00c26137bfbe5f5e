/* Guards: the passes that rewrite a graph which OpenVINO would get wrong.
 *
 * All that Mop knows of the runtime's faults is in this folder. A guard is a file here, a row in
 * guards.def and a module of examples in tests/e2e/guards. It keeps the graph's meaning, and it
 * leaves alone what it has made, since an IR may be converted again.
 */
#pragma once

#include "core/rewrite/ancestry.h"
#include "elements/guards/target.h"

typedef struct
{
  MopPassInfo pass;
  MopFault fault;
} MopGuard;

/* The arguments after @fault set fields of MopPassInfo. */
#define MOP_DEFINE_GUARD(symbol, name, description, fault, ...)                                    \
  const MopGuard mop_guard_##symbol = { { name, description, .mandatory = TRUE, __VA_ARGS__ },     \
                                        fault }
/* The sentence, and then other fields of MopFault. */
#define MOP_FAULT(...)                                                                             \
  {                                                                                                \
    __VA_ARGS__                                                                                    \
  }

/* In the order in which they run; NULL-terminated. */
MOP_FOR_TOOLS const MopGuard *const mop_guards[];
/* The fault that @pass guards against, or NULL if it is no guard. */
MOP_FOR_TOOLS const MopFault *mop_pass_get_fault (const MopPassInfo *pass);

/* How far a guard looks along the steps that the runtime may fuse. */
#define MOP_MAX_FUSED_STEPS 16

/* The one computed operand of @step, if it has one of @traits; or NULL. */
MopValue *mop_step_operand (const MopNode *step, MopTraits traits);

/* @x again, through a step that the runtime neither drops nor sees through. It also marks the
 * work of a guard that would not know it again otherwise. */
MopValue *mop_barrier (MopBuilder *b, MopValue *x);
/* A node like @node, with a barrier before operand @index. */
MopValue *mop_rebuild_behind_barrier (MopBuilder *b, const MopNode *node, guint index);
gboolean mop_is_barrier (const MopNode *node);

/* A barrier before a constant would be folded when the IR is read again. These put one before the
 * computed operand of a two-operand @op, and find it there. */
MopValue *mop_build_marked (MopBuilder *b, MopOp op, MopValue *x, MopValue *y);
gboolean mop_is_marked (const MopNode *node);
