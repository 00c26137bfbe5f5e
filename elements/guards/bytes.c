#include "elements/guards/bytes.h"

gboolean
mop_is_quantized (MopGraph *graph)
{
  return mop_graph_count (graph, MOP_OP_FakeQuantize) > 0;
}

static gboolean
is_narrow_integer (MopDType dtype)
{
  return mop_dtype_is_integer (dtype) && mop_dtype_bits (dtype) <= 8;
}

static gboolean
is_linear (const MopNode *node)
{
  return node->op == MOP_OP_Multiply || node->op == MOP_OP_Divide || node->op == MOP_OP_Add
         || node->op == MOP_OP_Subtract;
}

static gboolean
is_never_negative (const MopValue *value)
{
  MopFloats numbers;

  if (!mop_value_get_floats (value, &numbers))
    return FALSE;
  for (guint i = 0; i < numbers.n; i++)
    if (numbers.at[i] < 0)
      return FALSE;
  return TRUE;
}

gboolean
mop_keeps_bytes (const MopNode *node, guint index)
{
  switch (node->op)
    {
    case MOP_OP_Concat:
      return TRUE;
    case MOP_OP_AvgPool:
    case MOP_OP_Clamp:
    case MOP_OP_Convert:
    case MOP_OP_Interpolate:
    case MOP_OP_MaxPool:
    case MOP_OP_Negative:
    case MOP_OP_Pad:
    case MOP_OP_ReduceMax:
    case MOP_OP_ReduceMean:
    case MOP_OP_ReduceMin:
    case MOP_OP_Relu:
      return index == 0;
    default:
      return is_linear (node) ? mop_value_is_constant (mop_input (node, 1 - index))
                              : index == 0 && mop_node_has (node, MOP_MOVES);
    }
}

static MopBytes
classify (const MopNode *node, const guint8 *kinds)
{
  MopBytes kind = MOP_BYTES_NONE;

  if (is_narrow_integer (node->outputs->dtype))
    return mop_dtype_is_signed (node->outputs->dtype) ? MOP_BYTES_SIGNED : MOP_BYTES_UNSIGNED;
  if (node->op == MOP_OP_FakeQuantize && MOP_ATTRS (node, FakeQuantize)->levels <= 256)
    return is_never_negative (mop_input (node, 3)) ? MOP_BYTES_UNSIGNED : MOP_BYTES_EITHER;
  for (guint i = 0; i < node->n_inputs; i++)
    if (mop_keeps_bytes (node, i))
      kind = MAX (kind, kinds[mop_input (node, i)->node->id]);
  return kind;
}

/* What a rule has built counts as no bytes. */
static MopBytes
kind_of_operand (const MopNode *node, guint index, const guint8 *kinds, guint n_kinds)
{
  const MopValue *operand = mop_input (node, index);

  return operand && operand->node->id < n_kinds ? kinds[operand->node->id] : MOP_BYTES_NONE;
}

void
mop_rewrite_users_of_bytes (MopBuilder *b, MopPassRun *run)
{
  MopBytesRule rule = *(MopBytesRule *)mop_pass_run_get_data (run);
  MopGraph *graph = mop_builder_get_graph (b);
  guint n = mop_graph_get_nodes (graph).n;
  g_autofree guint8 *kinds = g_new0 (guint8, n);

  MOP_FOREACH_NODE (node, graph)
    kinds[node->id] = classify (node, kinds);
  MOP_FOREACH_NODE (node, graph)
    {
      MopBytes x = kind_of_operand (node, 0, kinds, n);
      MopValue *replacement;

      mop_builder_continue_from (b, node);
      if (x != MOP_BYTES_NONE
          && (replacement = rule (b, node, x, kind_of_operand (node, 1, kinds, n)))
          && mop_pass_run_may_edit (run, node))
        mop_replace (b, node->outputs, replacement);
    }
}

static gboolean
is_zero (const MopValue *value)
{
  gdouble number;

  return mop_value_get_float (value, &number) && number == 0;
}

MopDequantization
mop_trace_dequantization (MopValue *weights)
{
  MopDequantization way = { NULL };

  while (!is_narrow_integer (weights->dtype))
    {
      const MopNode *step = weights->node;

      if (way.n_steps == MOP_MAX_FUSED_STEPS || step->op == MOP_OP_Concat
          || !mop_keeps_bytes (step, 0))
        return way;
      if (step->op == MOP_OP_Subtract || step->op == MOP_OP_Add)
        way.has_zero_point |= !is_zero (mop_input (step, 1));
      way.steps[way.n_steps++] = step;
      weights = mop_input (step, 0);
    }
  way.integers = weights;
  return way;
}

MopValue *
mop_put_weights_first (MopBuilder *b, const MopMatch *m)
{
  MopValue *k = mop_input (mop_root (m), 0), *weights = mop_input (mop_root (m), 1);

  if (k->tensor->count >= weights->tensor->count || mop_value_is (weights, MOP_OP_Const))
    return NULL;
  return mop_rebuild (b, mop_root (m), (MopValue *[]){ weights, k });
}

gboolean
mop_repeats_along (const MopValue *k, const MopValue *weights, gint axis)
{
  return (axis < -mop_rank (k) || mop_size_of (k, axis) == 1) && mop_size_of (weights, axis) > 1;
}

const MopValue *
mop_find_dequantizing_scale (const MopValue *value)
{
  const MopValue *scale = NULL;

  for (guint n = 0; n < MOP_MAX_FUSED_STEPS && value; n++)
    {
      const MopNode *step = value->node;

      if (step->op == MOP_OP_FakeQuantize)
        return scale ? scale : mop_input (step, 4);
      if (mop_node_has (step, MOP_MOVES | MOP_REDUCES) || step->op == MOP_OP_MaxPool
          || step->op == MOP_OP_AvgPool || step->op == MOP_OP_Interpolate)
        value = mop_input (step, 0);
      else if ((value = mop_step_operand (step, MOP_ELEMENTWISE)) && step->op == MOP_OP_Multiply)
        scale = mop_input (step, mop_input (step, 0) == value);
    }
  return NULL;
}
