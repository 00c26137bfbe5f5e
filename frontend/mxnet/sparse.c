/* Sparse arrays, which are made dense a tile at a time. Only their indices are held in memory. */
#include "frontend/mxnet/reader.h"

/* Runs of `run` elements, which are rows for row_sparse and single elements for CSR. */
typedef struct
{
  MopTensor *values;
  gint64 *places; /* ascending: where each run stands, counted in runs */
  gint64 n_runs, run;
} Sparse;

static void
sparse_free (Sparse *self)
{
  mop_tensor_unref (self->values);
  g_free (self->places);
  g_free (self);
}
G_DEFINE_AUTOPTR_CLEANUP_FUNC (Sparse, sparse_free)

static gint64
find_first_run (const Sparse *self, gint64 place)
{
  gint64 low = 0, high = self->n_runs;

  while (low < high)
    {
      gint64 middle = low + (high - low) / 2;

      if (self->places[middle] < place)
        low = middle + 1;
      else
        high = middle;
    }
  return low;
}

static gboolean
read_dense (gpointer data, gint64 first, gint64 count, gpointer out, GError **error)
{
  const Sparse *self = data;
  gsize size = mop_dtype_size (self->values->dtype);

  memset (out, 0, count * size);
  for (gint64 i = find_first_run (self, first / self->run);
       i < self->n_runs && self->places[i] * self->run < first + count; i++)
    {
      gint64 start = self->places[i] * self->run;
      gint64 from = MAX (start, first), to = MIN (start + self->run, first + count);

      if (!mop_tensor_read (self->values, i * self->run + from - start, to - from,
                            (char *)out + (from - first) * size, error))
        return FALSE;
    }
  return TRUE;
}

/* Turns each column into a place in the whole matrix. */
static gboolean
add_rows (Sparse *self, MopInts shape, MopTensor *starts)
{
  g_autofree gint64 *at = g_new (gint64, starts->count);
  gint64 next = 0;

  if (shape.n != 2 || starts->count != shape.at[0] + 1
      || !mop_tensor_read_as (starts, MOP_I64, 0, starts->count, at, NULL))
    return FALSE;
  for (gint64 row = 0; row < shape.at[0]; row++)
    for (; next < MIN (at[row + 1], self->n_runs); next++)
      {
        if (self->places[next] < 0 || self->places[next] >= shape.at[1])
          return FALSE;
        self->places[next] += row * shape.at[1];
      }
  return next == self->n_runs;
}

static gboolean
is_sound (const Sparse *self, gint64 count)
{
  for (gint64 i = 0; i < self->n_runs; i++)
    if (self->places[i] <= (i > 0 ? self->places[i - 1] : -1)
        || self->places[i] >= count / self->run)
      return FALSE;
  return self->values->count == self->n_runs * self->run;
}

MopTensor *
mop_mxnet_new_sparse (MopInts shape, MopTensor *values, MopTensor *starts, MopTensor *indices,
                      GError **error)
{
  g_autoptr (Sparse) self = g_new (Sparse, 1);
  gint64 count;

  *self = (Sparse){ mop_tensor_ref (values), g_new (gint64, indices->count), indices->count, 1 };
  if (!mop_tensor_check_shape (values->dtype, shape, &count, error)
      || !mop_tensor_read_as (indices, MOP_I64, 0, indices->count, self->places, error))
    return NULL;
  if (!starts && count > 0 && shape.n > 0)
    self->run = count / shape.at[0];

  if ((!starts || self->n_runs == 0 || add_rows (self, shape, starts)) && is_sound (self, count))
    return mop_tensor_new_derived (values->dtype, shape, values, read_dense,
                                   g_steal_pointer (&self), (GDestroyNotify)sparse_free);
  g_set_error_literal (error, MOP_ERROR, MOP_ERROR_INVALID,
                       "the indices of a sparse array do not fit its shape and values");
  return NULL;
}
