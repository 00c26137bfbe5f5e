/* The translators of ops that TensorFlow and TensorFlow Lite have alike. They read attributes by
 * TensorFlow's names, which TensorFlow Lite's reader gives its options too. */
#pragma once

#include "frontend/common/lower/arrays.h"
#include "frontend/common/lower/complex.h"
#include "frontend/common/translators.h"

/* Starts the name of an attribute that stands for one of a complex type: it holds the type of the
 * parts, or a tensor with a last axis of 2. */
#define MOP_TF_COMPLEX "_complex_"

/* Reads `data_format`. */
gboolean mop_tf_is_channels_last (MopCall *call);

/* The value that any element of @dtype replaces in a segment, and that an empty one keeps. */
gdouble mop_tf_neutral (MopScatterReduction reduction, MopDType dtype);
/* One more than the largest of @ids, or 0 if there are none. */
MopValue *mop_tf_count_ids (MopBuilder *b, MopValue *ids);

/* arithmetic.c */
MopTranslate mop_tf_floor_div, mop_tf_range, mop_tf_relu6, mop_tf_round, mop_tf_rsqrt,
    mop_tf_select;
/* The variant is the op. */
MopTranslate mop_tf_reduction;

/* complex.c */
MopTranslate mop_tf_cast_to_complex, mop_tf_complex_abs;
/* The variant says whether it is the imaginary one. */
MopTranslate mop_tf_complex_part;
/* The variant is the op, and the row's name says over how many axes it runs: FFT, FFT2D or FFT3D.
 */
MopTranslate mop_tf_fourier;
/* For MopFormat. */
MopTranslateFunc mop_tf_find_complex (const char *op);

/* detection.c */
MopTranslate mop_tf_detection;

/* indexing.c */
MopTranslate mop_tf_bucketize, mop_tf_gather_nd, mop_tf_matrix_diag, mop_tf_scatter_nd,
    mop_tf_sparse_to_dense;
/* The variant is the default axis. */
MopTranslate mop_tf_one_hot;
/* The variant is a MopScatterReduction. */
MopTranslate mop_tf_unsorted_segments;

/* shaping.c */
MopTranslate mop_tf_broadcast_args, mop_tf_fill, mop_tf_pack, mop_tf_reverse,
    mop_tf_reverse_sequence, mop_tf_slice, mop_tf_split, mop_tf_split_v, mop_tf_squeeze,
    mop_tf_unpack;
/* The variant is the number to fill with. */
MopTranslate mop_tf_full_like;
/* The variant is a MopPadMode. */
MopTranslate mop_tf_pad;
/* The variant says whether `begin_mask` holds for an axis that is dropped, too. */
MopTranslate mop_tf_strided_slice;
/* The variant is the op. The last takes x and a list of integers. */
MopTranslate mop_tf_batch_blocks, mop_tf_depth_blocks, mop_tf_with_list;
