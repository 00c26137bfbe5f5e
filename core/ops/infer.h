/* For the functions that a row of the op table names.
 *
 * By the time `infer` runs, the number of operands and the AXIS attributes have been checked.
 * Everything else in a node may have come straight from a file. Checks return FALSE once they have
 * failed the builder, and inference then just returns.
 */
#pragma once

#include "core/graph/builder.h"

/* Sets an output's type. Dynamic dimensions with no symbol get a fresh one. */
void mop_infer_output (MopBuilder *b, MopNode *node, guint index, MopDType dtype, MopShape shape);

/* Whole `infer` functions: the type of operand 0; all operands broadcast, and of one element type.
 */
void mop_infer_same (MopBuilder *b, MopNode *node);
void mop_infer_broadcast (MopBuilder *b, MopNode *node);

/* Fails the builder with "Op: message", and returns FALSE. */
gboolean mop_infer_fail (MopBuilder *b, const MopNode *node, const char *format, ...)
    G_GNUC_PRINTF (3, 4);

/* Checks of operand @index, which pass if it is absent or too little is known. */
gboolean mop_check_rank (MopBuilder *b, const MopNode *node, guint index, gint min, gint max);
gboolean mop_check_integers (MopBuilder *b, const MopNode *node, guint index);
gboolean mop_check_same_dtype (MopBuilder *b, const MopNode *node, guint index, guint other);

/* Broadcasts the operands from @first on into @shape. */
gboolean mop_infer_broadcast_shape (MopBuilder *b, const MopNode *node, guint first,
                                    MopShapeBuffer *shape);

/* Makes *@axis non-negative, for a known @rank. */
gboolean mop_check_axis (MopBuilder *b, const MopNode *node, gint64 *axis, gint rank);
/* Turns a list of distinct axes into a set of bits, for a known @rank. */
gboolean mop_check_axes (MopBuilder *b, const MopNode *node, MopInts axes, gint rank, guint *set);

/* What is known of the numbers in a scalar or 1-D integer operand, as a list of dimensions. Its
 * rank is the operand's length, and is unknown if that is. The numbers may be negative. */
gboolean mop_infer_numbers (MopBuilder *b, const MopNode *node, guint index,
                            MopShapeBuffer *numbers);
/* The same for numbers that are sizes. */
gboolean mop_infer_sizes (MopBuilder *b, const MopNode *node, guint index, MopShapeBuffer *sizes);

/* For `fold`: the sizes of an output, in @sizes, which has room for MOP_MAX_RANK. */
static inline MopInts
mop_output_sizes (const MopNode *node, guint output, gint64 *sizes)
{
  return mop_shape_get_sizes (node->outputs[output].shape, sizes);
}

/* For a `fold` that computes at once: the most elements that it should read or write. */
#define MOP_MOST_FOLDED ((gint64)1 << 20)

/* For `track`: the elements of operand @index, if it is a scalar or 1-D; else -1. */
gint mop_track_operand (const MopNode *node, guint index, MopDim *elements);
