/* Element types, and tensors: in the file, beside it, or sparse. */
#include "frontend/common/sparse.h"
#include "frontend/onnx/reader.h"

#define NONE (-1)

/* By TensorProto.DataType. */
static const struct
{
  gint dtype;
  const char *name; /* if the IR has no such type */
} types[] = {
  { NONE, "undefined" },
  { MOP_F32 },
  { MOP_U8 },
  { MOP_I8 },
  { MOP_U16 },
  { MOP_I16 },
  { MOP_I32 },
  { MOP_I64 },
  { NONE, "string" },
  { MOP_BOOLEAN },
  { MOP_F16 },
  { MOP_F64 },
  { MOP_U32 },
  { MOP_U64 },
  { NONE, "complex64" },
  { NONE, "complex128" },
  { MOP_BF16 },
  { MOP_F8E4M3 },
  { NONE, "float8e4m3fnuz" },
  { MOP_F8E5M2 },
  { NONE, "float8e5m2fnuz" },
  { MOP_U4 },
  { MOP_I4 },
  { MOP_F4E2M1 },
  { MOP_F8E8M0 },
  { NONE, "uint2" },
  { NONE, "int2" },
  { NONE, "float6e2m3" },
  { NONE, "float6e3m2" },
};

gboolean
mop_onnx_dtype (gint64 code, MopDType *dtype, GError **error)
{
  if (code < 0 || code >= (gint64)G_N_ELEMENTS (types))
    g_set_error (error, MOP_ERROR, MOP_ERROR_UNSUPPORTED,
                 "the element type %" G_GINT64_FORMAT " is unknown", code);
  else if (types[code].name)
    g_set_error (error, MOP_ERROR, MOP_ERROR_UNSUPPORTED, "the element type %s is not supported",
                 types[code].name);
  else
    {
      *dtype = types[code].dtype;
      return TRUE;
    }
  return FALSE;
}

static MopTensor *
fail (GError **error, MopError code, const char *message)
{
  g_set_error_literal (error, MOP_ERROR, code, message);
  return NULL;
}

static const char *
find_entry (const Mop__Onnx__Tensor *tensor, const char *key)
{
  for (gsize i = tensor->n_external; i-- > 0;)
    if (g_strcmp0 (tensor->external[i]->key, key) == 0)
      return tensor->external[i]->value;
  return NULL;
}

static gboolean
get_number (const Mop__Onnx__Tensor *tensor, const char *key, guint64 *number)
{
  const char *text = find_entry (tensor, key);

  return !text || g_ascii_string_to_unsigned (text, 10, 0, G_MAXINT64, number, NULL);
}

/* Each tensor may give the SHA-1 of the whole file that it is in. */
static gboolean
expect_checksum (MopStorage *storage, const char *digits)
{
  MopChecksum sum = { MOP_CHECKSUM_SHA1 };

  if (strlen (digits) != sizeof sum.sha1)
    return FALSE;
  for (gsize i = 0; i < sizeof sum.sha1; i++)
    sum.sha1[i] = g_ascii_tolower (digits[i]);
  return mop_storage_expect (storage, &sum);
}

static MopTensor *
read_external (MopOnnxReader *reader, const Mop__Onnx__Tensor *tensor, MopDType dtype,
               MopInts shape, GError **error)
{
  const char *location = find_entry (tensor, "location");
  const char *checksum = find_entry (tensor, "checksum");
  guint64 offset = 0, length = 0;
  MopStorage *storage;
  gint64 count;

  if (!location)
    return fail (error, MOP_ERROR_INVALID, "its data is external, but has no location");
  if (!get_number (tensor, "offset", &offset) || !get_number (tensor, "length", &length))
    return fail (error, MOP_ERROR_INVALID,
                 "the offset or length of its external data is not a number");
  if (!mop_tensor_check_shape (dtype, shape, &count, error))
    return NULL;
  if (length == 0)
    length = mop_packed_size (dtype, count);

  storage = mop_model_file_open (reader->file, location, error);
  if (storage && checksum && *checksum && !expect_checksum (storage, checksum))
    return fail (error, MOP_ERROR_INVALID,
                 "the checksum of its external data is not the SHA-1 of that file");
  return storage ? mop_tensor_new_stored (dtype, shape, storage, offset, length, error) : NULL;
}

static MopTensor *
read_listed (MopProto *proto, const Mop__Onnx__Tensor *t, MopDType dtype, MopInts shape,
             GError **error)
{
#define LISTED(field, WIRE)                                                                        \
  mop_proto_get_listed_tensor (proto, t->field, t->n_##field, PROTOBUF_C_WIRE_TYPE_##WIRE, dtype,  \
                               shape, error)
  switch (dtype)
    {
    case MOP_F32:
      return LISTED (floats, 32BIT);
    case MOP_F64:
      return LISTED (doubles, 64BIT);
    case MOP_I64:
      return LISTED (signed_numbers, VARINT);
    case MOP_U32:
    case MOP_U64:
      return LISTED (unsigned_numbers, VARINT);
    default:
      return LISTED (narrow_numbers, VARINT);
    }
#undef LISTED
}

MopTensor *
mop_onnx_read_tensor (MopOnnxReader *reader, const Mop__Onnx__Tensor *tensor, GError **error)
{
  MopInts shape;
  MopDType dtype;

  if (!tensor)
    return fail (error, MOP_ERROR_INVALID, "it holds no tensor");
  if (tensor->segment)
    return fail (error, MOP_ERROR_UNSUPPORTED, "it is stored in segments");
  if (!mop_onnx_dtype (tensor->type, &dtype, error))
    return NULL;

  shape = (MopInts){ tensor->dims, tensor->n_dims };
  if (tensor->is_external)
    return read_external (reader, tensor, dtype, shape, error);
  if (tensor->raw && tensor->raw->size > 0)
    return mop_proto_get_raw_tensor (reader->proto, mop_span_of (tensor->raw), dtype, shape, error);
  return read_listed (reader->proto, tensor, dtype, shape, error);
}

/* Turns each index, of one number for each of @sizes, into a position, in place. */
static gboolean
flatten_indices (gint64 *indices, gint64 n, MopInts sizes)
{
  for (gint64 i = 0; i < n; i++)
    {
      gint64 position = 0;

      for (guint axis = 0; axis < sizes.n; axis++)
        {
          gint64 index = indices[i * sizes.n + axis];

          if (index < 0 || index >= sizes.at[axis])
            return FALSE;
          position = position * sizes.at[axis] + index;
        }
      indices[i] = position;
    }
  return TRUE;
}

MopTensor *
mop_onnx_read_sparse_tensor (MopOnnxReader *reader, const Mop__Onnx__SparseTensor *message,
                             GError **error)
{
  MopInts shape = { message->dims, message->n_dims }, sizes;
  g_autoptr (MopTensor) values = mop_onnx_read_tensor (reader, message->values, error);
  g_autoptr (MopTensor) indices =
      values ? mop_onnx_read_tensor (reader, message->indices, error) : NULL;
  g_autofree gint64 *places = NULL;
  gint64 count;

  if (!indices || !mop_tensor_check_shape (values->dtype, shape, &count, error))
    return NULL;
  sizes = indices->shape.n == 2 ? shape : (MopInts){ &count, 1 };
  if (sizes.n == 0 || indices->count != values->count * sizes.n)
    return fail (error, MOP_ERROR_INVALID, "its sparse indices do not match its values");

  places = g_new (gint64, indices->count);
  if (!mop_tensor_read_as (indices, MOP_I64, 0, indices->count, places, error))
    return NULL;
  if (!flatten_indices (places, values->count, sizes))
    return fail (error, MOP_ERROR_INVALID, "its sparse indices are out of range");
  return mop_tensor_new_sparse (shape, values, g_steal_pointer (&places), values->count, 1, error);
}
