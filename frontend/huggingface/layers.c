/* The layers that decoders and encoders have alike. */
#include <math.h>

#include "frontend/common/lower/normalization.h"
#include "frontend/huggingface/model.h"

#define MAX_HEAD_SIZE 4096

void
mop_hf_begin (MopHfModel *m)
{
  const char *base = m->family->stem->base;

  m->base = mop_safetensors_has_prefix (m->weights, base) ? base : "";
  m->n_words = mop_hf_config_size (m->config, "vocab_size", 1);
  m->width = mop_hf_config_size (m->config, "hidden_size", 1);
  m->n_layers = mop_hf_config_size (m->config, "num_hidden_layers", 1);
  m->n_heads = mop_hf_config_size (m->config, "num_attention_heads", 1);
  m->n_kv_heads = mop_hf_config_size (m->config, "num_key_value_heads", m->n_heads);
  m->head_size = mop_hf_config_size (m->config, "head_dim", MAX (m->width / m->n_heads, 1));

  if (m->n_layers > MOP_HF_MAX_LAYERS || m->head_size > MAX_HEAD_SIZE)
    mop_fail_with (m->b, g_error_new (MOP_ERROR, MOP_ERROR_LIMIT,
                                      "a model may have %d layers, and heads of %d features",
                                      MOP_HF_MAX_LAYERS, MAX_HEAD_SIZE));
  if (m->n_heads % m->n_kv_heads != 0)
    mop_fail (m->b, MOP_HF_CONFIG ": num_attention_heads is not a multiple of num_key_value_heads");
}

MopValue *
mop_hf_add_input (MopHfModel *m, const char *name)
{
  MopShape shape = MOP_SHAPE (mop_dim_any (), mop_dim_any ());

  mop_builder_set_origin (m->b, name, NULL);
  return mop_parameter (m->b, MOP_I64, shape, (MopStrings){ &name, 1 }, NULL);
}

void
mop_hf_add_output (MopHfModel *m, const char *name, MopValue *value)
{
  mop_result (m->b, value, (MopStrings){ &name, 1 }, NULL);
}

MopValue *
mop_hf_count_tokens (MopHfModel *m, MopValue *ids)
{
  return mop_add_axes (m->b, mop_iota (m->b, mop_size (m->b, ids, 1), MOP_I64), MOP_INTS (0));
}

/* Past the end a Gather gives zeros, and the result would look sound. Shapes that do not fit are no
 * way to fail instead: on one thread the runtime may lose that error and crash. */
MopValue *
mop_hf_add_positions (MopHfModel *m, MopValue *x, MopValue *positions)
{
  MopBuilder *b = m->b;
  gint64 length = mop_hf_config_size (m->config, "max_position_embeddings", 1);
  MopValue *table =
      mop_hf_tensor (m, m->family->stem->positions, ".weight", MOP_INTS (length, m->width));
  MopValue *fits = mop_add_axes (b, mop_less (b, positions, mop_index (b, length)), MOP_INTS (2));

  return mop_add (
      b, x, mop_select (b, fits, mop_take (b, table, positions, 0), mop_scalar (b, MOP_F32, NAN)));
}

MopValue *
mop_hf_linear (MopHfModel *m, MopValue *x, const char *module, gint64 n_outputs, gboolean has_bias)
{
  gboolean inputs_first = mop_hf_has (m, MOP_HF_INPUTS_FIRST);
  gint64 n_inputs = mop_size_of (x, -1);
  MopValue *weights = mop_hf_tensor (m, module, ".weight",
                                     inputs_first ? MOP_INTS (n_inputs, n_outputs)
                                                  : MOP_INTS (n_outputs, n_inputs));
  MopValue *y = mop_matmul (m->b, x, weights, FALSE, !inputs_first);

  if (!has_bias && !mop_hf_has (m, MOP_HF_BIASED))
    return y;
  return mop_add (m->b, y, mop_hf_tensor (m, module, ".bias", MOP_INTS (mop_size_of (y, -1))));
}

MopValue *
mop_hf_norm (MopHfModel *m, MopValue *x, const char *module)
{
  MopBuilder *b = m->b;
  MopInts shape = MOP_INTS (mop_size_of (x, -1));
  MopNormSpec spec = { NULL };

  if (!module)
    return x;
  if (mop_hf_has (m, MOP_HF_LAYER_NORM))
    {
      gboolean from_tensorflow = mop_hf_has_tensor (m, module, ".gamma");

      spec.scale = mop_hf_tensor (m, module, from_tensorflow ? ".gamma" : ".weight", shape);
      spec.bias = mop_hf_tensor (m, module, from_tensorflow ? ".beta" : ".bias", shape);
      spec.epsilon = mop_hf_config_factor (m->config, "layer_norm_eps", 1e-12);
      return mop_lower_layer_norm (b, x, MOP_VECTOR (b, -1), &spec);
    }

  spec.scale = mop_hf_tensor (m, module, ".weight", shape);
  spec.epsilon = mop_hf_config_factor (m->config, "rms_norm_eps", 0);
  if (mop_hf_has (m, MOP_HF_NORM_FROM_ONE))
    spec.scale = mop_materialize (b, mop_affine (b, spec.scale, 1, 1));
  return mop_lower_rms_norm (b, x, MOP_VECTOR (b, -1), &spec);
}

MopValue *
mop_hf_activate (MopHfModel *m, MopValue *x, const char *name)
{
  const MopJsonValue *setting = mop_hf_config_get (m->config, "hidden_act");
  MopBuilder *b = m->b;

  name = name ? name : mop_json_string (m->config->json, setting, "null");
  if (mop_hf_is_among (name, "silu swish"))
    return mop_swish (b, x, NULL);
  if (mop_hf_is_among (name, "gelu_new gelu_fast gelu_accurate gelu_pytorch_tanh gelu_python_tanh")
      || (g_str_equal (name, "gelu") && mop_hf_has (m, MOP_HF_TANH_GELU)))
    return mop_gelu (b, x, MOP_GELU_TANH);
  if (mop_hf_is_among (name, "gelu gelu_python"))
    return mop_gelu (b, x, MOP_GELU_ERF);
  if (g_str_equal (name, "quick_gelu"))
    return mop_swish (b, x, mop_scalar_like (b, x, 1.702));
  if (g_str_equal (name, "relu"))
    return mop_relu (b, x);
  if (g_str_equal (name, "relu2"))
    return mop_power (b, mop_relu (b, x), mop_scalar_like (b, x, 2));
  if (g_str_equal (name, "mish"))
    return mop_mish (b, x);
  if (g_str_equal (name, "tanh"))
    return mop_tanh (b, x);
  mop_builder_set_origin (b, NULL, NULL);
  return mop_refuse (b,
                     MOP_HF_CONFIG
                     ": the activation '%s' is none of silu, gelu and its "
                     "approximations, relu, relu2, mish and tanh; export the model to "
                     "ONNX and convert that",
                     name);
}

MopValue *
mop_hf_mlp (MopHfModel *m, MopValue *x)
{
  const MopHfMlp *names = m->family->mlp;
  MopBuilder *b = m->b;
  gint64 inner = mop_hf_config_size (m->config, "intermediate_size", 4 * m->width);
  gboolean has_bias = mop_hf_config_flag (m->config, "mlp_bias", FALSE);
  gboolean is_fused = g_strcmp0 (names->gate, names->up) == 0;
  MopValue *gate = mop_hf_linear (m, x, names->gate ? names->gate : names->up,
                                  is_fused ? 2 * inner : inner, has_bias);

  if (is_fused)
    gate = mop_variadic_split (b, gate, mop_index (b, -1), MOP_VECTOR (b, inner, inner));

  MopValue *y = mop_hf_activate (m, gate, NULL);

  if (names->gate)
    y = mop_multiply (b, y,
                      is_fused ? mop_sibling (b, gate, 1)
                               : mop_hf_linear (m, x, names->up, inner, has_bias));
  return mop_hf_linear (m, y, names->down, m->width, has_bias);
}

/* From [batch, length, heads * size], by way of the family's norm if it is called @norm. */
static MopValue *
split_heads (MopHfModel *m, MopValue *x, gint64 n_heads, const char *norm)
{
  x = mop_hf_norm (m, x, mop_hf_has (m, MOP_HF_QK_NORMS) ? norm : NULL);
  x = mop_reshape (m->b, x, MOP_VECTOR (m->b, 0, 0, n_heads, m->head_size), TRUE);
  x = mop_hf_norm (m, x, mop_hf_has (m, MOP_HF_HEAD_NORMS) ? norm : NULL);
  return mop_permute (m->b, x, MOP_INTS (0, 2, 1, 3));
}

MopHfProjections
mop_hf_project (MopHfModel *m, MopValue *x)
{
  const MopHfAttention *names = m->family->attention;
  MopBuilder *b = m->b;
  gint64 wide = m->n_heads * m->head_size, narrow = m->n_kv_heads * m->head_size;
  gboolean has_bias =
      mop_hf_has (m, MOP_HF_QKV_BIASED) || mop_hf_config_flag (m->config, "attention_bias", FALSE);
  MopHfProjections heads;

  if (names->key)
    {
      heads.query = mop_hf_linear (m, x, names->query, wide, has_bias);
      heads.key = mop_hf_linear (m, x, names->key, narrow, has_bias);
      heads.value = mop_hf_linear (m, x, names->value, narrow, has_bias);
    }
  else
    {
      x = mop_hf_linear (m, x, names->query, wide + 2 * narrow, has_bias);
      heads.query =
          mop_variadic_split (b, x, mop_index (b, -1), MOP_VECTOR (b, wide, narrow, narrow));
      heads.key = mop_sibling (b, heads.query, 1);
      heads.value = mop_sibling (b, heads.query, 2);
    }
  heads.query = split_heads (m, heads.query, m->n_heads, "self_attn.q_norm");
  heads.key = split_heads (m, heads.key, m->n_kv_heads, "self_attn.k_norm");
  heads.value = split_heads (m, heads.value, m->n_kv_heads, NULL);
  return heads;
}

MopValue *
mop_hf_attend (MopHfModel *m, MopHfProjections heads, const MopAttentionSpec *spec)
{
  MopValue *y = mop_lower_attention (m->b, heads.query, heads.key, heads.value, spec);

  return mop_hf_linear (m, mop_merge_heads (m->b, y), m->family->attention->output, m->width,
                        mop_hf_config_flag (m->config, "attention_bias", FALSE));
}
