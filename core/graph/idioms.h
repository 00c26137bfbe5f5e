/* Short ways to build what every frontend and pass needs. Indices and shapes are i64. */
#pragma once

#include "builder.h"

G_BEGIN_DECLS

/* Constants */

/* Takes @tensor over. NULL, as from a tensor too large to compute, fails the builder. */
MOP_UNSTABLE MopValue *mop_const_take (MopBuilder *b, MopTensor *tensor);
MOP_UNSTABLE MopValue *mop_index (MopBuilder *b, gint64 number);
MOP_UNSTABLE MopValue *mop_vector (MopBuilder *b, MopInts numbers);
#define MOP_VECTOR(b, ...) mop_vector ((b), MOP_INTS (__VA_ARGS__))
/* first, first + 1, ..., end - 1 */
MOP_UNSTABLE MopValue *mop_axis_range (MopBuilder *b, gint64 first, gint64 end);
MOP_UNSTABLE MopValue *mop_scalar (MopBuilder *b, MopDType dtype, gdouble number);
MOP_UNSTABLE MopValue *mop_scalar_like (MopBuilder *b, const MopValue *like, gdouble number);
MOP_UNSTABLE MopValue *mop_float_vector (MopBuilder *b, MopDType dtype, MopFloats numbers);
/* A Const in place of a value whose contents are known, even if that is larger or freezes a shape;
 * any other value as it is. */
MOP_UNSTABLE MopValue *mop_materialize (MopBuilder *b, MopValue *value);
/* A list of @n equal numbers, which lives as long as the graph. */
MOP_UNSTABLE MopInts mop_repeat (MopBuilder *b, gint64 number, guint n);

/* Each of these returns @x itself where there is nothing to do. */

MOP_UNSTABLE MopValue *mop_cast (MopBuilder *b, MopValue *x, MopDType dtype);
MOP_UNSTABLE MopValue *mop_permute (MopBuilder *b, MopValue *x, MopInts order);
MOP_UNSTABLE MopValue *mop_add_axes (MopBuilder *b, MopValue *x, MopInts axes);
MOP_UNSTABLE MopValue *mop_drop_axes (MopBuilder *b, MopValue *x, MopInts axes);
/* A tensor of one element as a scalar; any tensor as a 1-D one. */
MOP_UNSTABLE MopValue *mop_as_scalar (MopBuilder *b, MopValue *x);
MOP_UNSTABLE MopValue *mop_as_vector (MopBuilder *b, MopValue *x);
/* x * scale + shift */
MOP_UNSTABLE MopValue *mop_affine (MopBuilder *b, MopValue *x, gdouble scale, gdouble shift);

/* Shapes as values */

MOP_UNSTABLE MopValue *mop_shape (MopBuilder *b, MopValue *x);
/* The sizes of some axes, as a vector; a Const if they are all fixed. Axes may be negative. */
MOP_UNSTABLE MopValue *mop_sizes (MopBuilder *b, MopValue *x, MopInts axes);
/* The sizes from axis @first up to @end, as Python slices them. */
MOP_UNSTABLE MopValue *mop_size_range (MopBuilder *b, MopValue *x, gint64 first, gint64 end);
/* The size of one axis, as a scalar. */
MOP_UNSTABLE MopValue *mop_size (MopBuilder *b, MopValue *x, gint64 axis);

/* For whoever builds on the present contents of @value. If those follow from static input sizes,
 * the model will fail, and not go wrong, when it is reshaped so that they change. */
MOP_UNSTABLE void mop_rely_on (MopBuilder *b, MopValue *value);

/* Replaces an If by the branch for @truth, and returns its first result. */
MOP_UNSTABLE MopValue *mop_take_branch (MopBuilder *b, MopNode *choice, gboolean truth);

/* Movement */

#define MOP_CONCAT(b, axis, ...)                                                                   \
  mop_concat ((b), (MopValue *[]){ __VA_ARGS__ },                                                  \
              sizeof ((MopValue *[]){ __VA_ARGS__ }) / sizeof (MopValue *), (axis))
/* x[start:stop] along one axis; G_MAXINT64 is the end. */
MOP_UNSTABLE MopValue *mop_narrow (MopBuilder *b, MopValue *x, gint64 axis, gint64 start,
                                   gint64 stop);
MOP_UNSTABLE MopValue *mop_flip (MopBuilder *b, MopValue *x, gint64 axis);
/* Gather along a constant axis. */
MOP_UNSTABLE MopValue *mop_take (MopBuilder *b, MopValue *x, MopValue *indices, gint64 axis);
/* Permutes weights by permuting the stored numbers under their decompression, so that they stay
 * narrow and feed their layer as the runtime expects. NULL if @w is made in any other way. */
MOP_UNSTABLE MopValue *mop_permute_stored (MopBuilder *b, MopValue *w, MopInts order);
/* A tensor of shape @target that holds @number. */
MOP_UNSTABLE MopValue *mop_full (MopBuilder *b, MopValue *target, MopDType dtype, gdouble number);

/* Bit i of each mask speaks of entry i of begin, end and strides, as in TensorFlow. */
typedef struct
{
  guint64 begin, end, ellipsis, new_axis, shrink_axis;
} MopSliceMasks;

/* NumPy's indexing. @begin must have a static length; @strides may be NULL. */
MOP_UNSTABLE MopValue *mop_strided_slice (MopBuilder *b, MopValue *x, MopValue *begin,
                                          MopValue *end, MopValue *strides, MopSliceMasks masks);

G_END_DECLS
