#include "frontend/common/sparse.h"

typedef struct
{
  MopTensor *values;
  gint64 *places;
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

/* How many of the values lie before @position. */
static gint64
count_before (const Sparse *self, gint64 position)
{
  gint64 place = position / self->run, low = 0, high = self->n_runs;

  while (low < high)
    {
      gint64 middle = low + (high - low) / 2;

      if (self->places[middle] < place)
        low = middle + 1;
      else
        high = middle;
    }
  return low * self->run
         + (low < self->n_runs && self->places[low] == place ? position % self->run : 0);
}

static gboolean
read_dense (gpointer data, gint64 first, gint64 count, gpointer out, GError **error)
{
  const Sparse *self = data;
  gsize size = mop_dtype_size (self->values->dtype);
  gint64 start = count_before (self, first), end = count_before (self, first + count);
  g_autofree guint8 *values = g_malloc_n (end - start, size);

  if (end > start && !mop_tensor_read (self->values, start, end - start, values, error))
    return FALSE;
  memset (out, 0, count * size);
  for (gint64 i = start, n; i < end; i += n)
    {
      gint64 position = self->places[i / self->run] * self->run + i % self->run;

      n = MIN (self->run - i % self->run, end - i);
      memcpy ((guint8 *)out + (position - first) * size, values + (i - start) * size, n * size);
    }
  return TRUE;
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
mop_tensor_new_sparse (MopInts shape, MopTensor *values, gint64 *places, gint64 n_runs, gint64 run,
                       GError **error)
{
  g_autoptr (Sparse) self = g_new (Sparse, 1);
  gint64 count;

  *self = (Sparse){ mop_tensor_ref (values), places, n_runs, run };
  if (!mop_tensor_check_shape (values->dtype, shape, &count, error))
    return NULL;
  if (count > (gint64)1 << 32)
    g_set_error_literal (error, MOP_ERROR, MOP_ERROR_LIMIT,
                         "a sparse tensor stands for more than 2^32 elements");
  else if (!is_sound (self, count))
    g_set_error_literal (error, MOP_ERROR, MOP_ERROR_INVALID,
                         "the indices of a sparse tensor are out of range or out of order");
  else
    return mop_tensor_new_derived (values->dtype, shape, values, read_dense,
                                   g_steal_pointer (&self), (GDestroyNotify)sparse_free);
  return NULL;
}
