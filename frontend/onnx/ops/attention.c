/* The layers of language models, and their caches. */
#include "frontend/onnx/ops/attention.h"

#include <math.h>

MopValue *
mop_onnx_extend_cache (MopCall *call, MopValue *x, guint past, guint present)
{
  if (mop_optional_arg (call, past))
    x = MOP_CONCAT (call->b, 2, mop_arg (call, past), x);
  mop_give (call, present, x);
  return x;
}

MopValue *
mop_onnx_per_batch (MopBuilder *b, MopValue *integers)
{
  return mop_along_axis (b, mop_as_vector (b, mop_cast (b, integers, MOP_I64)), 0, 4);
}

/* Lets each query see the keys from @left before its own to @right after it; a negative reach has
 * no limit. The queries' own keys follow @n_before others. */
static void
allow_window (MopBuilder *b, MopAttentionSpec *spec, MopValue *query, MopValue *key,
              MopValue *n_before, gint64 left, gint64 right)
{
  MopValue *keys = mop_key_places (b, key),
           *own = mop_add (b, mop_query_places (b, query), n_before);

  if (left >= 0)
    mop_attention_allow_only (b, spec,
                              mop_less_equal (b, mop_subtract (b, own, keys), mop_index (b, left)));
  if (right == 0)
    mop_attention_allow_only (b, spec, mop_less_equal (b, keys, own));
  else if (right > 0)
    mop_attention_allow_only (
        b, spec, mop_less_equal (b, mop_subtract (b, keys, own), mop_index (b, right)));
}

void
mop_onnx_make_causal (MopBuilder *b, MopAttentionSpec *spec, MopValue *query, MopValue *key,
                      MopValue *past)
{
  spec->causal = past == NULL;
  if (past)
    allow_window (b, spec, query, key, mop_size (b, past, 2), -1, 0);
}

void
mop_onnx_apply_mask (MopBuilder *b, MopAttentionSpec *spec, MopValue *mask, MopValue *key)
{
  gboolean is_boolean = mask->dtype == MOP_BOOLEAN;

  if (!mop_dim_equal (mop_dim_of (mask, -1), mop_dim_of (key, 2)))
    mask = mop_pad_axis (b, mask, mop_index (b, -1),
                         mop_subtract (b, mop_size (b, key, 2), mop_size (b, mask, -1)),
                         mop_scalar_like (b, mask, is_boolean ? 0 : -INFINITY));
  (is_boolean ? mop_attention_allow_only : mop_attention_add_bias) (b, spec, mask);
}

static MopValue *
heads_arg (MopCall *call, guint index, const char *count)
{
  MopValue *x = mop_arg (call, index);
  gint64 n_heads = mop_get_int (call, count, 0);

  return mop_need_rank (call->b, x) == 3 ? mop_split_heads (call->b, x, n_heads) : x;
}

static void
hide_keys (MopBuilder *b, MopCall *call, MopAttentionSpec *spec, MopValue *query, MopValue *key)
{
  MopValue *mask = mop_optional_arg (call, 3), *past = mop_optional_arg (call, 4);
  MopValue *n_filled = mop_optional_arg (call, 6), *n_before = mop_index (b, 0);
  gint64 left = mop_get_int (call, "left_window_size", -1);
  gint64 right = mop_get_int (call, "right_window_size", -1);

  if (mop_get_bool (call, "is_causal", FALSE))
    right = 0;
  spec->may_hide_all = mask || n_filled || left >= 0;
  if (mask)
    mop_onnx_apply_mask (b, spec, mask, key);
  if (n_filled)
    {
      /* In a cache that is kept outside the op, the queries' own keys are the last filled ones. */
      n_filled = mop_onnx_per_batch (b, n_filled);
      n_before = mop_subtract (b, n_filled, mop_size (b, query, 2));
      mop_attention_allow_only (b, spec, mop_less (b, mop_key_places (b, key), n_filled));
    }
  spec->causal = right == 0 && left < 0 && !past && !n_filled;
  if (!spec->causal)
    allow_window (b, spec, query, key, past ? mop_size (b, past, 2) : n_before, left, right);
}

static MopValue *
translate_attention (MopBuilder *b, MopCall *call)
{
  MopValue *query = heads_arg (call, 0, "q_num_heads"), *scores[MOP_N_SCORES];
  MopValue *key = mop_onnx_extend_cache (call, heads_arg (call, 1, "kv_num_heads"), 4, 1);
  MopValue *value = mop_onnx_extend_cache (call, heads_arg (call, 2, "kv_num_heads"), 5, 2);
  gint64 stage = mop_get_int (call, "qk_matmul_output_mode", MOP_SCORES_SCALED);
  MopAttentionSpec spec = {
    .scale = mop_get_float (call, "scale", 0),
    .softcap = mop_get_float (call, "softcap", 0),
    .scores = mop_wants_output (call, 3) ? scores : NULL,
  };

  if (stage < 0 || stage >= MOP_N_SCORES)
    return mop_fail (b, "there is no qk_matmul_output_mode %" G_GINT64_FORMAT, stage);
  hide_keys (b, call, &spec, query, key);

  MopValue *y = mop_lower_attention (b, query, key, value, &spec);

  if (spec.scores)
    mop_give (call, 3, scores[stage]);
  return mop_rank (mop_arg (call, 0)) == 3 ? mop_merge_heads (b, y) : y;
}

MopValue *
mop_onnx_rotate (MopCall *call, MopValue *cos, MopValue *sin, MopValue *positions)
{
  MopBuilder *b = call->b;
  MopValue *x = mop_arg (call, 0);
  gint64 n_heads = mop_get_int (call, "num_heads", 0);
  gint64 pairs = mop_get_int (call, "rotary_embedding_dim", 0) / 2;
  gboolean is_flat = mop_need_rank (b, x) == 3;

  if (positions)
    {
      cos = mop_take (b, cos, positions, 0);
      sin = mop_take (b, sin, positions, 0);
    }
  if (pairs > 0)
    {
      cos = mop_narrow (b, cos, -1, 0, pairs);
      sin = mop_narrow (b, sin, -1, 0, pairs);
    }
  if (is_flat && n_heads == 0)
    n_heads = mop_need_size (b, x, 2) / 2 / MAX (mop_need_size (b, cos, -1), 1);
  x = mop_lower_rotary (b, is_flat ? mop_split_heads (b, x, n_heads) : x, cos, sin,
                        mop_get_bool (call, "interleaved", FALSE));
  return is_flat ? mop_merge_heads (b, x) : x;
}

/* Passes @x through the graph in attribute @name, if there is one. */
static MopValue *
modify (MopCall *call, const char *name, MopValue *x)
{
  const MopRawAttr *attr =
      mop_has_attr (call, name) ? mop_need_attr (call, name, MOP_RAW_GRAPH) : NULL;
  MopItem result = { x };

  if (attr)
    mop_call_graph (call, attr->graph, &(MopItem){ x }, 1, &result, 1);
  return result.value ? result.value : mop_fail (call->b, "%s must give a tensor", name);
}

static MopValue *
translate_flex_attention (MopBuilder *b, MopCall *call)
{
  MopValue *query = mop_arg (call, 0), *value = mop_arg (call, 2), *scores[MOP_N_SCORES];
  MopDType dtype =
      mop_onnx_get_dtype (call, "softmax_precision", query->dtype == MOP_F64 ? MOP_F64 : MOP_F32);
  gboolean is_plain = !mop_has_attr (call, "score_mod") && !mop_has_attr (call, "prob_mod");
  MopAttentionSpec spec = { .scale = mop_get_float (call, "scale", 0),
                            .scores = is_plain ? NULL : scores };
  MopValue *y = mop_lower_attention (b, query, mop_arg (call, 1), value, &spec);

  if (is_plain)
    return y;
  y = modify (call, "score_mod", mop_cast (b, scores[MOP_SCORES_SCALED], dtype));
  y = modify (call, "prob_mod", mop_softmax (b, y, -1));
  y = mop_matmul (b, y, mop_cast (b, mop_share_heads (b, value, query), dtype), FALSE, FALSE);
  return mop_cast (b, y, value->dtype);
}

static MopValue *
translate_rotary (MopBuilder *b, MopCall *call)
{
  return mop_onnx_rotate (call, mop_arg (call, 1), mop_arg (call, 2), mop_optional_arg (call, 3));
}

MopValue *
mop_onnx_write_cache (MopBuilder *b, MopValue *cache, MopValue *update, MopValue *places,
                      gint64 axis)
{
  places = mop_broadcast (b, places, mop_shape (b, update), MOP_BROADCAST_NUMPY);
  return mop_scatter_elements_update (b, cache, places, update, mop_index (b, axis),
                                      MOP_SCATTER_NONE, TRUE);
}

static MopValue *
translate_tensor_scatter (MopBuilder *b, MopCall *call)
{
  MopValue *cache = mop_arg (call, 0), *update = mop_arg (call, 1),
           *starts = mop_optional_arg (call, 2);
  gint64 axis = mop_get_int (call, "axis", -2);
  gint rank = mop_rank (cache);
  MopValue *places =
      mop_along_axis (b, mop_iota (b, mop_size (b, update, axis), MOP_I64), axis, rank);

  if (starts)
    places = mop_add (b, places, mop_along_axis (b, starts, 0, rank));
  if (mop_get_choice (call, "mode", "linear circular", 0))
    places = mop_floor_mod (b, places, mop_size (b, cache, axis));
  return mop_onnx_write_cache (b, cache, update, places, axis);
}

static MopValue *
translate_causal_conv (MopBuilder *b, MopCall *call)
{
  MopValue *x = mop_arg (call, 0), *filter = mop_arg (call, 1), *past = mop_optional_arg (call, 3);
  MopConvolutionSpec spec = {
    .window.dilations = MOP_INTS (mop_get_int (call, "dilation", 1)),
    .groups = mop_need_size (b, filter, 0),
    .bias = mop_optional_arg (call, 2),
  };
  gint64 reach = mop_window_span (&spec.window, 0, mop_need_size (b, filter, 2)) - 1;
  MopValue *all = past ? MOP_CONCAT (b, 2, past, x)
                       : mop_pad (b, x, MOP_VECTOR (b, 0, 0, reach), MOP_VECTOR (b, 0, 0, 0), NULL,
                                  MOP_PAD_CONSTANT);
  MopValue *y = mop_lower_convolution (b, all, filter, &spec);

  mop_give (call, 1,
            mop_slice (b, all, mop_sizes (b, x, MOP_INTS (2)), MOP_VECTOR (b, G_MAXINT64),
                       MOP_VECTOR (b, 1), MOP_VECTOR (b, 2)));
  return mop_get_choice (call, "activation", "none silu swish", 0) ? mop_swish (b, y, NULL) : y;
}

/* Linear attention */

/* One step of @x, [batch, heads, length, size], as a row: [batch, heads, 1, size]. */
static MopValue *
step_of (MopBuilder *b, MopScan *scan, MopValue *x)
{
  x = mop_permute (b, mop_cast (b, x, MOP_F32), MOP_INTS (2, 0, 1, 3));
  return mop_scan_slice (scan, mop_add_axes (b, x, MOP_INTS (3)));
}

static MopValue *
as_column (MopBuilder *b, MopValue *row)
{
  return mop_permute (b, row, MOP_INTS (0, 1, 3, 2));
}

/* The attribute that counts the heads of the values, and so those of the memory. */
static const char *
memory_heads (MopCall *call)
{
  return mop_get_int (call, "v_num_heads", 0) != 0 ? "v_num_heads" : "kv_num_heads";
}

/* @memory, [batch, heads, key size, value size], after it has decayed and learnt one more pair. */
static MopValue *
remember (MopCall *call, MopScan *scan, MopValue *memory, MopValue *keys, MopValue *values)
{
  MopBuilder *b = call->b, *inner = mop_scan_builder (scan);
  MopValue *key = step_of (b, scan, keys), *value = step_of (b, scan, values);
  guint rule = mop_get_choice (call, "update_rule", "linear gated delta gated_delta", 3);

  if (rule & 1)
    {
      MopValue *decay = mop_exp (b, heads_arg (call, 4, memory_heads (call)));

      memory = mop_multiply (inner, memory, as_column (inner, step_of (b, scan, decay)));
    }
  if (rule & 2)
    {
      MopValue *rate =
          mop_split_heads (b, mop_arg (call, 5), mop_need_size (b, mop_arg (call, 5), 2));
      MopValue *error = mop_subtract (inner, value, mop_matmul (inner, key, memory, FALSE, FALSE));

      value = mop_multiply (inner, error, step_of (b, scan, rate));
    }
  return mop_add (inner, memory, mop_multiply (inner, as_column (inner, key), value));
}

static MopValue *
translate_linear_attention (MopBuilder *b, MopCall *call)
{
  MopValue *queries = heads_arg (call, 0, "q_num_heads"),
           *keys = heads_arg (call, 1, "kv_num_heads");
  MopValue *values = heads_arg (call, 2, memory_heads (call)), *past = mop_optional_arg (call, 3),
           *y;
  gdouble scale = mop_get_float (call, "scale", 0);
  g_autoptr (MopScan) scan = mop_scan_new (b, mop_size (b, queries, 2));
  MopBuilder *inner = mop_scan_builder (scan);

  if (mop_get_int (call, "v_num_heads", 0) != 0)
    {
      queries = mop_share_heads (b, queries, values);
      keys = mop_share_heads (b, keys, values);
    }
  if (scale == 0)
    scale = 1 / sqrt ((gdouble)mop_need_size (b, queries, 3));
  if (!past)
    past = mop_full (b,
                     MOP_CONCAT (b, 0, mop_sizes (b, keys, MOP_INTS (0, 1, 3)),
                                 mop_sizes (b, values, MOP_INTS (3))),
                     queries->dtype, 0);

  MopValue *memory =
      remember (call, scan, mop_scan_carry (scan, mop_cast (b, past, MOP_F32)), keys, values);
  MopValue *query = step_of (b, scan, queries);
  MopValue *answer =
      mop_matmul (inner, query, mop_share_heads (inner, memory, query), FALSE, FALSE);

  mop_give (call, 1, mop_cast (b, mop_scan_finish (scan, &memory, answer, &y), past->dtype));
  y = mop_permute (b, mop_drop_axes (b, y, MOP_INTS (3)), MOP_INTS (1, 2, 0, 3));
  return mop_cast (b, mop_affine (b, mop_merge_heads (b, y), scale, 0), queries->dtype);
}

const MopTranslator mop_onnx_attention[] = {
  { "Attention", 23, translate_attention, .harmless = "softmax_precision" },
  { "CausalConvWithState", 27, translate_causal_conv },
  { "FlexAttention", 1, translate_flex_attention, .domain = MOP_ONNX_PREVIEW },
  { "LinearAttention", 27, translate_linear_attention, .harmless = "chunk_size" },
  { "RotaryEmbedding", 23, translate_rotary },
  { "TensorScatter", 24, translate_tensor_scatter },
  { NULL },
};
