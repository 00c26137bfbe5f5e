/* Tensors in a file, and the packing of types narrower than a byte. */
#include "core/tensor/kind.h"

G_STATIC_ASSERT (G_BYTE_ORDER == G_LITTLE_ENDIAN);

typedef struct
{
  MopLazy lazy;
  MopStorage *storage;
  guint64 offset;
} Stored;

guint64
mop_packed_size (MopDType dtype, gint64 count)
{
  guint bits = mop_dtype_bits (dtype);

  return (guint64)count / 8 * bits + ((guint64)count % 8 * bits + 7) / 8;
}

guint64
mop_tensor_get_stored_size (const MopTensor *self)
{
  return mop_packed_size (self->dtype, self->count);
}

/* Nibbles fill a byte from the bottom, bits from the top. */

static void
unpack (MopDType dtype, const guint8 *restrict packed, gint64 skip, gint64 count,
        guint8 *restrict out)
{
  if (dtype == MOP_U1)
    {
      for (gint64 i = 0; i < count; i++)
        out[i] = packed[(skip + i) / 8] >> (7 - (skip + i) % 8) & 1;
      return;
    }

  int sign = dtype == MOP_I4 ? 8 : 0;
  for (gint64 i = 0; i < count; i++)
    out[i] = ((packed[(skip + i) >> 1] >> ((skip + i) & 1) * 4 & 15) ^ sign) - sign;
}

static void
pack (MopDType dtype, guint8 *data, gint64 count)
{
  if (dtype == MOP_U1)
    {
      for (gint64 i = 0; i < count; i++)
        data[i / 8] = (i % 8 ? data[i / 8] : 0) | (data[i] & 1) << (7 - i % 8);
      return;
    }

    /* Each byte is read before it is overwritten, in vectors of any width. */
#pragma omp simd
  for (gint64 i = 0; i < count / 2; i++)
    data[i] = (data[2 * i] & 15) | data[2 * i + 1] << 4;
  if (count % 2)
    data[count / 2] = data[count - 1] & 15;
}

static gboolean
read_bytes (Stored *self, gint64 first, gint64 count, guint8 *out, GError **error)
{
  MopDType dtype = self->lazy.tensor.dtype;

  return mop_storage_read (self->storage, self->offset + mop_packed_size (dtype, first),
                           mop_packed_size (dtype, count), out, error);
}

static gboolean
stored_read (MopLazy *lazy, gint64 first, gint64 count, guint8 *out, GError **error)
{
  Stored *self = (Stored *)lazy;
  MopDType dtype = lazy->tensor.dtype;

  if (mop_dtype_bits (dtype) < 8)
    {
      gint64 skip = first % 8;
      g_autofree guint8 *packed = g_malloc (mop_packed_size (dtype, skip + count));

      if (!read_bytes (self, first - skip, skip + count, packed, error))
        return FALSE;
      unpack (dtype, packed, skip, count, out);
      return TRUE;
    }

  if (!read_bytes (self, first, count, out, error))
    return FALSE;
  if (dtype == MOP_BOOLEAN)
    for (gint64 i = 0; i < count; i++)
      out[i] = out[i] != 0;
  return TRUE;
}

static void
stored_clear (MopLazy *lazy)
{
  mop_storage_unref (((Stored *)lazy)->storage);
}

static void
stored_identify (const MopLazy *lazy, MopTensorId *id)
{
  const Stored *self = (const Stored *)lazy;
  guint64 place[] = { GPOINTER_TO_SIZE (self->storage), self->offset };

  mop_tensor_id_add (id, place, sizeof place);
}

static const MopLazyKind stored_kind = { stored_read, stored_clear, stored_identify };

MopTensor *
mop_tensor_new_stored (MopDType dtype, MopInts shape, MopStorage *storage, guint64 offset,
                       guint64 size, GError **error)
{
  gint64 count;

  if (!mop_tensor_check_shape (dtype, shape, &count, error))
    return NULL;
  if (size != mop_packed_size (dtype, count))
    {
      g_set_error (error, MOP_ERROR, MOP_ERROR_INVALID,
                   "a tensor of %" G_GINT64_FORMAT " %s elements needs %" G_GUINT64_FORMAT
                   " bytes but has %" G_GUINT64_FORMAT,
                   count, mop_dtype_name (dtype), mop_packed_size (dtype, count), size);
      return NULL;
    }
  if (!mop_storage_check_range (storage, offset, size, error))
    return NULL;

  Stored *self = mop_lazy_new (&stored_kind, sizeof *self, dtype, shape);
  self->storage = mop_storage_ref (storage);
  self->offset = offset;
  return &self->lazy.tensor;
}

MopStorage *
mop_tensor_find_stored (MopTensor *self, guint64 *offset)
{
  gint64 start = 0;
  const Stored *base = (Stored *)mop_view_get_run (self, &start);
  gboolean fills_bytes = mop_dtype_bits (self->dtype) >= 8 || (start | self->count) % 8 == 0;

  /* Booleans are made 0 or 1 as they are read. */
  if (base->lazy.kind != &stored_kind || !fills_bytes || self->dtype == MOP_BOOLEAN)
    return NULL;
  *offset = base->offset + mop_packed_size (self->dtype, start);
  return base->storage;
}

gboolean
mop_tensor_read_packed (MopTensor *self, gint64 first, gint64 count, gpointer out, GError **error)
{
  if (mop_dtype_bits (self->dtype) >= 8)
    return mop_tensor_read (self, first, count, out, error);

  gint64 start = first, copied = 0;
  MopTensor *base = mop_view_get_run (self, &start);

  /* Whole bytes of a file need no unpacking. The tail does, so that its spare bits are 0. */
  if (MOP_LAZY (base)->kind == &stored_kind && start % 8 == 0)
    {
      copied = count - count % 8;
      if (!read_bytes ((Stored *)base, start, copied, out, error))
        return FALSE;
    }

  guint8 *rest = (guint8 *)out + mop_packed_size (self->dtype, copied);
  if (!mop_tensor_read (self, first + copied, count - copied, rest, error))
    return FALSE;
  pack (self->dtype, rest, count - copied);
  return TRUE;
}
