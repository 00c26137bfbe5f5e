/* The fused layers that ONNX Runtime's tools write for transformers. */
#include "frontend/onnx/ops/attention.h"

static void
refuse_operands_from (MopCall *call, guint first)
{
  for (guint i = first; i < call->n_args; i++)
    if (mop_optional_arg (call, i))
      mop_refuse (call->b, "its operand %u is not supported", i);
}

static void
refuse_flag (MopCall *call, const char *name)
{
  if (mop_get_bool (call, name, FALSE))
    mop_refuse (call->b, "%s is not supported", name);
}

/* Whether each key is real rather than padding. */
static MopValue *
read_padding (MopBuilder *b, MopValue *mask, MopValue *key)
{
  gint rank = mop_need_rank (b, mask);

  if (rank == 2 || rank == 3)
    return mop_add_axes (b, mop_greater (b, mask, mop_scalar_like (b, mask, 0)),
                         rank == 2 ? MOP_INTS (1, 2) : MOP_INTS (1));
  if (rank != 1 || mop_dim_of (mask, 0).min / 2 > mop_dim_of (key, 0).max)
    return mop_refuse (b, "a mask of type %s is not supported", mop_type_text (b, mask));

  /* The ends of the sequences, perhaps followed by their starts. */
  MopValue *batch = mop_sizes (b, key, MOP_INTS (0)), *places = mop_key_places (b, key);
  MopValue *rows = mop_reshape (b, mop_cast (b, mask, MOP_I64),
                                MOP_CONCAT (b, 0, MOP_VECTOR (b, -1), batch), FALSE);
  MopValue *starts = mop_reduce_sum (b, mop_narrow (b, rows, 0, 1, 2), MOP_VECTOR (b, 0), FALSE);

  return mop_logical_and (
      b, mop_less (b, places, mop_onnx_per_batch (b, mop_narrow (b, rows, 0, 0, 1))),
      mop_greater_equal (b, places, mop_onnx_per_batch (b, starts)));
}

/* What Attention and MultiHeadAttention have in common. Their bias is operand 5. */
static MopValue *
attend (MopCall *call, MopValue *const *qkv, MopValue *mask, MopValue *past)
{
  MopBuilder *b = call->b;
  gdouble filter = mop_get_float (call, "mask_filter_value", -10000);
  MopAttentionSpec spec = { .scale = mop_get_float (call, "scale", 0),
                            .bias = mop_optional_arg (call, 5) };

  if (mask)
    mop_attention_add_bias (b, &spec,
                            mop_select (b, read_padding (b, mask, qkv[1]),
                                        mop_scalar_like (b, qkv[0], 0),
                                        mop_scalar_like (b, qkv[0], filter)));
  if (mop_get_bool (call, "unidirectional", FALSE))
    mop_onnx_make_causal (b, &spec, qkv[0], qkv[1], past);
  return mop_merge_heads (b, mop_lower_attention (b, qkv[0], qkv[1], qkv[2], &spec));
}

static MopValue *
translate_attention (MopBuilder *b, MopCall *call)
{
  MopValue *all = mop_matmul (b, mop_arg (call, 0), mop_arg (call, 1), FALSE, FALSE);
  MopValue *past = mop_optional_arg (call, 4), *qkv[3];
  gint64 third = mop_need_size (b, all, -1) / 3;
  MopValue *widths =
      mop_vector (b, mop_get_ints (call, "qkv_hidden_sizes", MOP_INTS (third, third, third)));

  refuse_flag (call, "do_rotary");
  refuse_flag (call, "past_present_share_buffer");
  if (mop_size_of (widths, 0) != 3)
    return mop_fail (b, "qkv_hidden_sizes must have three entries");
  if (mop_optional_arg (call, 2))
    all = mop_add (b, all, mop_arg (call, 2));
  all = mop_variadic_split (b, all, mop_index (b, 2), widths);
  for (guint i = 0; i < 3; i++)
    {
      qkv[i] = mop_split_heads (b, mop_sibling (b, all, i), mop_need_int (call, "num_heads"));
      if (past && i > 0)
        qkv[i] = MOP_CONCAT (b, 2, mop_take (b, past, mop_index (b, i - 1), 0), qkv[i]);
    }
  if (mop_wants_output (call, 1))
    mop_give (call, 1,
              MOP_CONCAT (b, 0, mop_add_axes (b, qkv[1], MOP_INTS (0)),
                          mop_add_axes (b, qkv[2], MOP_INTS (0))));
  return attend (call, qkv, mop_optional_arg (call, 3),
                 past ? mop_take (b, past, mop_index (b, 0), 0) : NULL);
}

/* Query, key or value. They may share an operand, [batch, length, heads, 2 or 3, size]. */
static MopValue *
find_projection (MopCall *call, guint which)
{
  guint holder = which;

  while (holder > 0 && !mop_optional_arg (call, holder))
    holder--;

  MopBuilder *b = call->b;
  MopValue *x = mop_arg (call, holder);

  if (mop_need_rank (b, x) != 5)
    return mop_arg (call, which);
  return mop_reshape (b, mop_take (b, x, mop_index (b, which - holder), 3),
                      MOP_VECTOR (b, 0, 0, -1), TRUE);
}

static MopValue *
translate_multi_head (MopBuilder *b, MopCall *call)
{
  MopValue *bias = mop_optional_arg (call, 3), *qkv[3];

  refuse_operands_from (call, 8);
  for (guint i = 0; i < 3; i++)
    {
      qkv[i] = find_projection (call, i);
      /* Keys and values that come as heads are from a cache, and have their bias. */
      if (mop_rank (qkv[i]) == 4)
        continue;
      if (bias)
        {
          gint64 width = mop_need_size (b, find_projection (call, 0), 2);

          qkv[i] = mop_add (
              b, qkv[i], mop_narrow (b, bias, 0, i * width, i < 2 ? (i + 1) * width : G_MAXINT64));
        }
      qkv[i] = mop_split_heads (b, qkv[i], mop_need_int (call, "num_heads"));
    }
  qkv[1] = mop_onnx_extend_cache (call, qkv[1], 6, 1);
  qkv[2] = mop_onnx_extend_cache (call, qkv[2], 7, 2);
  return attend (call, qkv, mop_optional_arg (call, 4), mop_optional_arg (call, 6));
}

/* GroupQueryAttention */

static void
read_grouped_heads (MopCall *call, MopValue **qkv)
{
  MopBuilder *b = call->b;
  gint64 n_heads = mop_need_int (call, "num_heads"), n_shared = mop_need_int (call, "kv_num_heads");
  MopValue *packed = NULL;

  if (!mop_optional_arg (call, 1))
    packed = mop_variadic_split (b, mop_split_heads (b, mop_arg (call, 0), n_heads + 2 * n_shared),
                                 mop_index (b, 1), MOP_VECTOR (b, n_heads, n_shared, n_shared));
  for (guint i = 0; i < 3; i++)
    qkv[i] = packed ? mop_sibling (b, packed, i)
                    : mop_split_heads (b, mop_arg (call, i), i == 0 ? n_heads : n_shared);
}

/* The cache may be just the past, or a buffer with room to spare, and each sequence of the batch
 * has filled its own share of it. */
static MopValue *
update_buffer (MopCall *call, MopValue *x, MopValue *places, guint past, guint present)
{
  MopBuilder *b = call->b;
  MopValue *cache = mop_optional_arg (call, past);

  if (cache)
    {
      MopValue *needed = mop_cast (b, mop_as_vector (b, mop_arg (call, 6)), MOP_I64);
      MopValue *missing = mop_maximum (
          b, mop_subtract (b, needed, mop_sizes (b, cache, MOP_INTS (2))), mop_index (b, 0));
      MopValue *room =
          MOP_CONCAT (b, 0, mop_size_range (b, x, 0, 2), missing, mop_size_range (b, x, 3, 4));

      cache = MOP_CONCAT (b, 2, cache, mop_full (b, room, x->dtype, 0));
      x = mop_onnx_write_cache (b, cache, x, places, 2);
    }
  mop_give (call, present, x);
  return x;
}

static void
rotate_grouped (MopCall *call, MopValue **qkv, MopValue *places)
{
  MopBuilder *b = call->b;
  gboolean interleaved = mop_get_bool (call, "rotary_interleaved", FALSE);
  MopValue *positions = mop_optional_arg (call, 9);

  if (!mop_get_bool (call, "do_rotary", FALSE))
    return;
  if (!positions)
    positions = mop_drop_axes (b, places, MOP_INTS (1, 3));

  MopValue *cos = mop_take (b, mop_arg (call, 7), positions, 0);
  MopValue *sin = mop_take (b, mop_arg (call, 8), positions, 0);

  for (guint i = 0; i < 2; i++)
    qkv[i] = mop_lower_rotary (b, qkv[i], cos, sin, interleaved);
}

static MopValue *
translate_group_query (MopBuilder *b, MopCall *call)
{
  MopValue *qkv[3], *totals = mop_affine (b, mop_onnx_per_batch (b, mop_arg (call, 5)), 1, 1);
  gint64 window = mop_get_int (call, "local_window_size", -1);
  MopAttentionSpec spec = {
    .scale = mop_get_float (call, "scale", 0),
    .softcap = mop_get_float (call, "softcap", 0),
    .sink = mop_optional_arg (call, 11),
  };

  refuse_operands_from (call, 12);
  read_grouped_heads (call, qkv);
  if (mop_get_int (call, "smooth_softmax", 0) == 1 && !spec.sink)
    spec.sink = mop_scalar_like (b, qkv[0], 0);

  /* A prompt that is padded on the right has a total below the number of queries. */
  MopValue *seen =
      mop_maximum (b, mop_subtract (b, totals, mop_size (b, qkv[0], 2)), mop_index (b, 0));
  MopValue *places = mop_add (b, seen, mop_query_places (b, qkv[0]));

  rotate_grouped (call, qkv, places);

  MopValue *key = update_buffer (call, qkv[1], places, 3, 1);
  MopValue *value = update_buffer (call, qkv[2], places, 4, 2), *keys = mop_key_places (b, key);
  MopValue *last = mop_affine (b, totals, 1, -1);

  if (mop_get_bool (call, "causal", TRUE))
    last = mop_minimum (b, last, places);
  spec.allowed = mop_less_equal (b, keys, last);
  if (window >= 0)
    mop_attention_allow_only (b, &spec,
                              mop_less (b, mop_subtract (b, last, keys), mop_index (b, window)));
  if (mop_optional_arg (call, 10))
    mop_onnx_apply_mask (b, &spec, mop_arg (call, 10), key);
  return mop_merge_heads (b, mop_lower_attention (b, qkv[0], key, value, &spec));
}

/* A lone position is that of the first token. */
static MopValue *
translate_rotary (MopBuilder *b, MopCall *call)
{
  MopValue *x = mop_arg (call, 0), *positions = mop_cast (b, mop_arg (call, 1), MOP_I64);

  refuse_flag (call, "is_packed_batching");
  if (mop_need_rank (b, positions) < 2)
    positions = mop_add (
        b, mop_add_axes (b, mop_iota (b, mop_size (b, x, -2), MOP_I64), MOP_INTS (0)), positions);
  return mop_onnx_rotate (call, mop_arg (call, 2), mop_arg (call, 3), positions);
}

/* Smaller fusions */

static MopValue *
translate_gelu (MopBuilder *b, MopCall *call)
{
  MopValue *x = mop_arg (call, 0), *bias = mop_optional_arg (call, 1);

  return mop_gelu (b, bias ? mop_add (b, x, bias) : x, call->row->variant);
}

static MopValue *
translate_quick_gelu (MopBuilder *b, MopCall *call)
{
  MopValue *x = mop_arg (call, 0);

  return mop_swish (b, x, mop_scalar_like (b, x, mop_get_float (call, "alpha", 1.702F)));
}

static MopValue *
translate_fused_matmul (MopBuilder *b, MopCall *call)
{
  MopValue *y =
      mop_matmul (b, mop_arg (call, 0), mop_arg (call, 1), mop_get_bool (call, "transA", FALSE),
                  mop_get_bool (call, "transB", FALSE));

  refuse_flag (call, "transBatchA");
  refuse_flag (call, "transBatchB");
  return mop_affine (b, y, mop_get_float (call, "alpha", 1), 0);
}

#define MICROSOFT .domain = MOP_ONNX_MICROSOFT

const MopTranslator mop_onnx_transformers[] = {
  { "Attention", 1, translate_attention, MICROSOFT, .harmless = "rotary_embedding_dim" },
  { "BiasGelu", 1, translate_gelu, MOP_GELU_ERF, MICROSOFT },
  { "FastGelu", 1, translate_gelu, MOP_GELU_TANH, MICROSOFT },
  { "FusedMatMul", 1, translate_fused_matmul, MICROSOFT },
  { "Gelu", 1, translate_gelu, MOP_GELU_ERF, MICROSOFT },
  { "GroupQueryAttention", 1, translate_group_query, MICROSOFT, .harmless = "qk_output" },
  { "MultiHeadAttention", 1, translate_multi_head, MICROSOFT },
  { "QuickGelu", 1, translate_quick_gelu, MICROSOFT },
  { "RotaryEmbedding", 1, translate_rotary, MICROSOFT, .harmless = "scale" },
  { NULL },
};
