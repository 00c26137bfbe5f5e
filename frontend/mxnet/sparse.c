/* Sparse arrays: runs of elements, which are rows for row_sparse and single elements for CSR. */
#include "frontend/common/sparse.h"
#include "frontend/mxnet/reader.h"

/* Turns each of @n columns into a place in the whole matrix. */
static gboolean
add_rows (gint64 *places, gint64 n, MopInts shape, MopTensor *starts)
{
  g_autofree gint64 *at = g_new (gint64, starts->count);
  gint64 next = 0;

  if (shape.n != 2 || starts->count != shape.at[0] + 1
      || !mop_tensor_read_as (starts, MOP_I64, 0, starts->count, at, NULL))
    return FALSE;
  for (gint64 row = 0; row < shape.at[0]; row++)
    for (; next < MIN (at[row + 1], n); next++)
      {
        if (places[next] < 0 || places[next] >= shape.at[1])
          return FALSE;
        places[next] += row * shape.at[1];
      }
  return next == n;
}

MopTensor *
mop_mxnet_new_sparse (MopInts shape, MopTensor *values, MopTensor *starts, MopTensor *indices,
                      GError **error)
{
  gint64 n = indices->count, count;
  g_autofree gint64 *places = g_new (gint64, n);

  if (!mop_tensor_check_shape (values->dtype, shape, &count, error)
      || !mop_tensor_read_as (indices, MOP_I64, 0, n, places, error))
    return NULL;
  if (!starts || n == 0 || add_rows (places, n, shape, starts))
    return mop_tensor_new_sparse (shape, values, g_steal_pointer (&places), n,
                                  !starts && count > 0 && shape.n > 0 ? count / shape.at[0] : 1,
                                  error);
  g_set_error_literal (error, MOP_ERROR, MOP_ERROR_INVALID,
                       "the indices of a sparse array do not fit its shape and values");
  return NULL;
}
