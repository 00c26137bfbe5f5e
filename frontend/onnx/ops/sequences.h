/* Sequences, which exist only during translation. Each kind is a bundle. */
#pragma once

#include "frontend/onnx/onnx.h"

/* Its tensors, when their number is known. */
#define MOP_ONNX_SEQUENCE "sequence"
/* Its tensors, which have one shape, stacked along axis 0. */
#define MOP_ONNX_STACK "sequence of unknown length"
/* Its tensors joined along an axis, and where each of them ends. The data is that axis, a gint64.
 */
#define MOP_ONNX_CHAIN "sequence of unknown length and unequal tensors"
/* Nothing. Its data is a MopOnnxSample, where an insertion leaves its tensor for the loop to see.
 */
#define MOP_ONNX_COLLECTOR "sequence that a loop fills"

typedef struct
{
  MopValue *value; /* lasts only as long as the body that made it */
  MopDType dtype;
  MopShapeBuffer shape;
} MopOnnxSample;

/* stacks.c: sequences of unknown length */

/* Whether operand 0 is a stack or a chain. The translators below take it to be one. */
gboolean mop_onnx_takes_stack (MopCall *call);
MopValue *mop_onnx_stack_length (MopBuilder *b, MopCall *call);
MopValue *mop_onnx_stack_at (MopBuilder *b, MopCall *call);
MopValue *mop_onnx_stack_insert (MopBuilder *b, MopCall *call);
MopValue *mop_onnx_stack_erase (MopBuilder *b, MopCall *call);
MopValue *mop_onnx_stack_concat (MopBuilder *b, MopCall *call);
/* SplitToSequence into an unknown number of pieces. */
MopValue *mop_onnx_split_to_stack (MopBuilder *b, MopCall *call);
/* @sequence as a chain along @axis or, if that is NULL, as a stack. An empty one takes its type
 * from @sample. */
MopItem mop_onnx_to_stack (MopCall *call, const MopBundle *sequence, const gint64 *axis,
                           const MopOnnxSample *sample);
/* The same, followed by the tensors that are stacked in @more. */
MopItem mop_onnx_extend (MopCall *call, const MopBundle *sequence, const gint64 *axis,
                         MopValue *more);

/* growing.c */

/* Runs a Loop that carries sequences, with the turns that @func builds from @body. */
void mop_onnx_iterate_sequences (MopCall *call, MopRawGraph *body, MopLoopPlan *plan,
                                 MopTurnFunc func, gpointer user_data);
