/* Tensors whose elements are a field of a protobuf message. */
#include "frontend/common/proto/private.h"

/* Shapes, axes and scalars, which translation will ask for. */
#define MAX_EAGER_SIZE 512

static MopTensor *
tensor_from_bytes (MopProto *self, GBytes *bytes, MopDType dtype, MopInts shape, GError **error)
{
  g_autoptr (MopStorage) storage =
      mop_storage_new_for_bytes (mop_storage_get_name (mop_proto_get_storage (self)), bytes);

  return mop_tensor_new_stored (dtype, shape, storage, 0, g_bytes_get_size (bytes), error);
}

/* Whether the type looks the same in a file and in memory. */
static gboolean
is_plain (MopDType dtype)
{
  return G_BYTE_ORDER == G_LITTLE_ENDIAN && dtype != MOP_BOOLEAN && mop_dtype_bits (dtype) >= 8;
}

MopTensor *
mop_proto_get_raw_tensor (MopProto *self, MopSpan span, MopDType dtype, MopInts shape,
                          GError **error)
{
  gint64 count;

  if (span.size <= MAX_EAGER_SIZE && is_plain (dtype)
      && mop_tensor_check_shape (dtype, shape, &count, NULL)
      && count * mop_dtype_size (dtype) == span.size)
    {
      guint8 data[MAX_EAGER_SIZE];

      if (mop_proto_read (self, span, data))
        return mop_tensor_new (dtype, shape, data);
    }
  return mop_tensor_new_stored (dtype, shape, mop_proto_get_storage (self), span.offset, span.size,
                                error);
}

static gboolean
next_number (MopProto *self, MopSpan *rest, gboolean tagged, ProtobufCWireType wire_type,
             guint64 *value)
{
  MopProtoField field;

  if (!tagged)
    return rest->size > 0 && mop_proto_take_number (self, rest, wire_type, value);
  if (!mop_proto_next (self, rest, &field))
    return FALSE;
  *value = field.value;
  return field.wire_type == wire_type
         || mop_proto_fail (self, "the file is damaged: a tensor's numbers are of the wrong type");
}

MopTensor *
mop_proto_get_listed_tensor (MopProto *self, Mop__Wire__Span *const *runs, gsize n_runs,
                             ProtobufCWireType wire_type, MopDType dtype, MopInts shape,
                             GError **error)
{
  gsize size = mop_dtype_size (dtype);
  g_autoptr (GBytes) bytes = NULL;
  GString *data;

  if (n_runs == 1 && !runs[0]->tagged && wire_type != PROTOBUF_C_WIRE_TYPE_VARINT
      && size == (wire_type == PROTOBUF_C_WIRE_TYPE_32BIT ? 4 : 8))
    return mop_proto_get_raw_tensor (self, mop_span_of (runs[0]), dtype, shape, error);

  data = g_string_new (NULL);
  for (gsize i = 0; i < n_runs; i++)
    {
      MopSpan rest = mop_span_of (runs[i]);
      guint64 value;

      while (next_number (self, &rest, runs[i]->tagged, wire_type, &value))
        {
          value = GUINT64_TO_LE (dtype == MOP_BOOLEAN ? value != 0 : value);
          g_string_append_len (data, (const char *)&value, (gssize)size);
        }
    }
  bytes = g_string_free_to_bytes (data);
  return mop_proto_check (self, error) ? tensor_from_bytes (self, bytes, dtype, shape, error)
                                       : NULL;
}
