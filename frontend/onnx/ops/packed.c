/* ONNX Runtime's weights of a few bits, which are packed into bytes, lowest bits first. They stay
 * narrow in the IR. */
#include "frontend/common/lower/lower.h"
#include "frontend/onnx/onnx.h"

/* Reads into the front of @out and spreads from the back, so that no other buffer is needed. */
static inline gboolean
read_fields (MopTensor *bytes, guint bits, gint64 first, gint64 count, guint8 *out, GError **error)
{
  guint64 per_byte = 8 / bits, skipped = first % per_byte;

  if (count > 0
      && !mop_tensor_read (bytes, (gint64)(first / per_byte),
                           (gint64)((skipped + count + per_byte - 1) / per_byte), out, error))
    return FALSE;
  for (guint64 i = count; i-- > 0;)
    out[i] =
        out[(skipped + i) / per_byte] >> ((skipped + i) % per_byte * bits) & ((1U << bits) - 1);
  return TRUE;
}

static gboolean
read_nibbles (gpointer bytes, gint64 first, gint64 count, gpointer out, GError **error)
{
  return read_fields (bytes, 4, first, count, out, error);
}

static gboolean
read_bit_pairs (gpointer bytes, gint64 first, gint64 count, gpointer out, GError **error)
{
  return read_fields (bytes, 2, first, count, out, error);
}

/* Widens the last axis to the numbers in it, and keeps the first @length of those. Two bits become
 * four, as runtimes disagree on the order of the IR's two-bit type. */
static MopValue *
unpack (MopBuilder *b, MopValue *packed, gint64 bits, gint64 length)
{
  gint64 sizes[MOP_MAX_RANK], count;
  GError *error = NULL;

  if (packed->dtype != MOP_U8 || bits == 8)
    return mop_narrow (b, packed, -1, 0, length);
  if (bits != 2 && bits != 4)
    return mop_refuse (b, "weights of %" G_GINT64_FORMAT " bits are not supported", bits);
  if (!mop_value_is_constant (packed) || mop_rank (packed) < 1)
    return mop_refuse (b, "packed weights must be a constant with at least one axis");

  MopInts shape = mop_shape_get_sizes (packed->shape, sizes);

  sizes[shape.n - 1] = mop_dim_multiply (mop_dim_of (packed, -1), mop_dim (8 / bits)).min;
  if (!mop_tensor_check_shape (MOP_U4, shape, &count, &error))
    return mop_fail_with (b, error);

  MopTensor *fields = mop_tensor_new_derived (
      MOP_U4, shape, packed->tensor, bits == 4 ? read_nibbles : read_bit_pairs,
      mop_tensor_ref (packed->tensor), (GDestroyNotify)mop_tensor_unref);

  return mop_narrow (b, mop_const_take (b, fields), -1, 0, length);
}

static MopValue *
middle_level (MopBuilder *b, gint64 bits)
{
  return mop_scalar (b, MOP_U8, 1 << (CLAMP (bits, 1, 8) - 1));
}

static MopValue *
as_rows (MopBuilder *b, MopValue *x, gint64 n_rows)
{
  return mop_reshape (b, x, MOP_VECTOR (b, n_rows, -1), FALSE);
}

/* Zeros for the weights that round a row up to whole blocks. */
static MopValue *
fill_last_block (MopBuilder *b, MopValue *x, gint64 missing)
{
  if (missing <= 0)
    return x;
  return mop_pad_axis (b, x, mop_index (b, -1), mop_index (b, missing), NULL);
}

static MopValue *
translate_matmul (MopBuilder *b, MopCall *call)
{
  gint64 depth = mop_need_int (call, "K"), n_rows = mop_need_int (call, "N");
  gint64 bits = mop_get_int (call, "bits", 4);
  MopValue *zero_points = mop_optional_arg (call, 3), *groups = mop_optional_arg (call, 4);
  MopValue *weights = unpack (b, as_rows (b, mop_arg (call, 1), n_rows), bits, G_MAXINT64);
  MopQuantizationSpec spec = {
    .scale = as_rows (b, mop_arg (call, 2), n_rows),
    .axis = 1,
    .block_size = mop_need_int (call, "block_size"),
  };

  if (mop_get_bool (call, "weight_prepacked", FALSE))
    return mop_refuse (b, "its weights are packed for one kind of GPU");
  spec.zero_point = zero_points ? unpack (b, as_rows (b, zero_points, n_rows), bits,
                                          mop_need_size (b, spec.scale, 1))
                                : middle_level (b, bits);
  if (groups)
    {
      groups = mop_narrow (b, groups, 0, 0, depth);
      weights = mop_narrow (b, weights, 1, 0, depth);
      spec.scale = mop_take (b, spec.scale, groups, 1);
      spec.zero_point = zero_points ? mop_take (b, spec.zero_point, groups, 1) : spec.zero_point;
      spec.block_size = 0;
    }

  MopValue *x = fill_last_block (b, mop_arg (call, 0), mop_need_size (b, weights, 1) - depth);
  MopValue *y = mop_matmul (b, x, mop_lower_dequantize (b, weights, &spec), FALSE, TRUE);

  return mop_optional_arg (call, 5) ? mop_add (b, y, mop_arg (call, 5)) : y;
}

static MopValue *
translate_gather (MopBuilder *b, MopCall *call)
{
  MopValue *table = mop_arg (call, 0), *zero_points = mop_optional_arg (call, 3);
  gint64 bits = mop_get_int (call, "bits", 4);
  MopQuantizationSpec spec = {
    .scale = mop_arg (call, 2),
    .axis = mop_get_int (call, "quantize_axis", 1),
    .block_size = mop_get_int (call, "block_size", 128),
  };

  if (zero_points)
    spec.zero_point = unpack (b, zero_points, bits, mop_need_size (b, spec.scale, -1));
  else if (table->dtype == MOP_U8)
    spec.zero_point = middle_level (b, bits);
  return mop_take (b, mop_lower_dequantize (b, unpack (b, table, bits, G_MAXINT64), &spec),
                   mop_arg (call, 1), mop_get_int (call, "gather_axis", 0));
}

const MopTranslator mop_onnx_packed[] = {
  { "GatherBlockQuantized", 1, translate_gather, .domain = MOP_ONNX_MICROSOFT },
  { "MatMulNBits", 1, translate_matmul, .harmless = "accuracy_level",
    .domain = MOP_ONNX_MICROSOFT },
  { NULL },
};
