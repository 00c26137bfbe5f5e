/* Ops that read or write elements by index, or look for them by value. */
#include "frontend/common/tensorflow/ops.h"

MopValue *
mop_tf_gather_nd (MopBuilder *b, MopCall *call)
{
  MopValue *x = mop_arg (call, 0);

  return mop_gather_nd (b, x, mop_arg (call, 1), 0);
}

MopValue *
mop_tf_scatter_nd (MopBuilder *b, MopCall *call)
{
  MopValue *indices = mop_arg (call, 0), *updates = mop_arg (call, 1);
  MopValue *zeros = mop_full (b, mop_as_indices (b, mop_arg (call, 2)), updates->dtype, 0);

  return mop_scatter_nd_update (b, zeros, indices, updates, MOP_SCATTER_SUM);
}

MopValue *
mop_tf_sparse_to_dense (MopBuilder *b, MopCall *call)
{
  MopValue *indices = mop_arg (call, 0), *shape = mop_arg (call, 1), *values = mop_arg (call, 2);

  return mop_lower_sparse_to_dense (b, indices, shape, values, mop_arg (call, 3));
}

MopValue *
mop_tf_one_hot (MopBuilder *b, MopCall *call)
{
  MopValue *indices = mop_arg (call, 0), *depth = mop_arg (call, 1), *on = mop_arg (call, 2);

  return mop_lower_one_hot (b, indices, depth, on, mop_arg (call, 3),
                            mop_get_int (call, "axis", call->row->variant));
}

/* The later versions take other diagonals and other sizes too, which are refused. */
MopValue *
mop_tf_matrix_diag (MopBuilder *b, MopCall *call)
{
  MopValue *x = mop_arg (call, 0), *places = mop_iota (b, mop_size (b, x, -1), MOP_I64);
  MopValue *on_diagonal = mop_equal (b, places, mop_add_axes (b, places, MOP_INTS (1)));
  MopValue *fill = call->n_args > 1 ? mop_arg (call, 4) : mop_scalar_like (b, x, 0);

  if (call->n_args > 1
      && (mop_int_arg (call, 1) != 0 || mop_int_arg (call, 2) != -1 || mop_int_arg (call, 3) != -1))
    return mop_refuse (b, "only the main diagonal of a square matrix is supported");
  return mop_select (b, on_diagonal, mop_add_axes (b, x, MOP_INTS (-1)), fill);
}

/* Segments */

gdouble
mop_tf_neutral (MopScatterReduction reduction, MopDType dtype)
{
  if (reduction == MOP_SCATTER_MAX)
    return mop_dtype_is_float (dtype) ? (gdouble)-G_MAXFLOAT : G_MININT32;
  if (reduction == MOP_SCATTER_MIN)
    return mop_dtype_is_float (dtype) ? (gdouble)G_MAXFLOAT : G_MAXINT32;
  return reduction == MOP_SCATTER_PROD;
}

MopValue *
mop_tf_count_ids (MopBuilder *b, MopValue *ids)
{
  MopValue *all = MOP_CONCAT (b, 0, mop_as_indices (b, ids), MOP_VECTOR (b, -1));

  return mop_affine (b, mop_reduce_max (b, all, MOP_VECTOR (b, 0), TRUE), 1, 1);
}

/* With no operand for their number, the largest id tells it. */
MopValue *
mop_tf_unsorted_segments (MopBuilder *b, MopCall *call)
{
  MopScatterReduction reduction = (MopScatterReduction)call->row->variant;
  MopValue *x = mop_arg (call, 0), *ids = mop_arg (call, 1), *count = mop_optional_arg (call, 2);

  if ((reduction == MOP_SCATTER_MIN || reduction == MOP_SCATTER_MAX) && x->dtype != MOP_F32
      && x->dtype != MOP_I32)
    return mop_refuse (b, "the runtime does not have the limits of %s", mop_dtype_name (x->dtype));
  return mop_lower_segments (b, x, ids, count ? count : mop_tf_count_ids (b, ids), reduction,
                             mop_tf_neutral (reduction, x->dtype));
}

/* Searching */

MopValue *
mop_tf_bucketize (MopBuilder *b, MopCall *call)
{
  MopValue *x = mop_cast (b, mop_arg (call, 0), MOP_F32);

  return mop_bucketize (b, x, mop_float_vector (b, MOP_F32, mop_get_floats (call, "boundaries")),
                        MOP_I32, FALSE);
}
