#include "serializer/report/cost.h"

static gint64
times (gint64 a, gint64 b)
{
  return mop_dim_multiply (mop_dim (a), mop_dim (b)).min;
}

static void
add (gint64 *sum, gint64 term)
{
  *sum = mop_dim_add (mop_dim (*sum), mop_dim (term)).min;
}

static gint64
size_of (MopCost *cost, const MopValue *value, gint64 axis)
{
  MopDim dim = mop_dim_of (value, axis);

  cost->inexact |= !mop_dim_is_static (dim);
  return mop_dim_is_static (dim) ? dim.min : MAX (dim.min, 1);
}

/* The product of the sizes from axis @first on. */
static gint64
count_from (MopCost *cost, const MopValue *value, gint first)
{
  gint64 count = 1;

  cost->inexact |= mop_rank (value) == MOP_UNKNOWN_RANK;
  for (gint axis = first; axis < mop_rank (value); axis++)
    count = times (count, size_of (cost, value, axis));
  return count;
}

/* One product for each combination of the indices. */
static gint64
count_einsum (MopCost *cost, const MopNode *node)
{
  g_auto (GStrv) terms = g_strsplit_set (MOP_ATTRS (node, Einsum)->equation, ",-", -1);
  gint64 sizes[128] = { 0 }, count = node->n_inputs > 1;

  for (guint i = 0; i < node->n_inputs && terms[i]; i++)
    {
      const MopValue *term = mop_input (node, i);
      gint axis = 0, n_letters = 0;
      gint64 elided = 1;

      for (const char *c = terms[i]; *c; c++)
        n_letters += g_ascii_isalpha (*c);
      for (const char *c = terms[i]; *c; c++)
        if (g_ascii_isalpha (*c))
          {
            gint64 size = size_of (cost, term, axis++);

            sizes[(guchar)*c] = MAX (sizes[(guchar)*c], size);
          }
        else if (g_str_has_prefix (c, "..."))
          for (gint left = mop_rank (term) - n_letters; left > 0; left--)
            elided = times (elided, size_of (cost, term, axis++));
      sizes['.'] = MAX (sizes['.'], elided);
    }
  for (guint i = 0; i < G_N_ELEMENTS (sizes); i++)
    count = times (count, MAX (sizes[i], 1));
  return count;
}

/* Every weight of w and r, which are the operands before the bias, is used once for each step. */
static gint64
count_recurrence (MopCost *cost, const MopNode *node, gboolean is_sequence)
{
  gint64 weights = count_from (cost, mop_input (node, node->n_inputs - 3), 0);

  add (&weights, count_from (cost, mop_input (node, node->n_inputs - 2), 0));
  return times (times (weights, size_of (cost, mop_input (node, 0), 0)),
                is_sequence ? size_of (cost, mop_input (node, 0), 1) : 1);
}

static gint64
count_attention (MopCost *cost, const MopNode *node)
{
  const MopValue *out = node->outputs;
  gint64 width = size_of (cost, out, -1), depth = size_of (cost, mop_input (node, 0), -1);
  gint64 rows = count_from (cost, out, 0) / MAX (width, 1);

  add (&depth, width);
  return times (times (rows, size_of (cost, mop_input (node, 1), -2)), depth);
}

static gint64
count_multiply_adds (MopCost *cost, const MopNode *node)
{
  const MopValue *x = mop_input (node, 0), *w = mop_input (node, 1), *out = node->outputs;

  switch (node->op)
    {
    case MOP_OP_Convolution:
    case MOP_OP_FullyConnected:
      return times (count_from (cost, out, 0), count_from (cost, w, 1));
    case MOP_OP_GroupConvolution:
      return times (count_from (cost, out, 0), count_from (cost, w, 2));
    case MOP_OP_DeformableConvolution:
      return times (count_from (cost, out, 0), count_from (cost, mop_input (node, 2), 1));
    case MOP_OP_ConvolutionBackpropData:
      return times (count_from (cost, x, 0), count_from (cost, w, 1));
    case MOP_OP_GroupConvolutionBackpropData:
      return times (count_from (cost, x, 0), count_from (cost, w, 2));
    case MOP_OP_MatMul:
    case MOP_OP_Gemm:
      return times (
          count_from (cost, out, 0),
          size_of (cost, x, MOP_ATTRS (node, MatMul)->transpose_a && mop_rank (x) != 1 ? -2 : -1));
    case MOP_OP_Einsum:
      return count_einsum (cost, node);
    case MOP_OP_ScaledDotProductAttention:
      return count_attention (cost, node);
    case MOP_OP_RNNCell:
    case MOP_OP_GRUCell:
    case MOP_OP_LSTMCell:
      return count_recurrence (cost, node, FALSE);
    case MOP_OP_RNNSequence:
    case MOP_OP_GRUSequence:
    case MOP_OP_LSTMSequence:
      return count_recurrence (cost, node, TRUE);
    default:
      return 0;
    }
}

/* Any op that is no product and moves no data counts one operation for each element. */
static void
add_work (MopCost *cost, const MopNode *node)
{
  gint64 products = count_multiply_adds (cost, node);

  add (&cost->multiply_adds, products);
  if (products > 0)
    add (&cost->flops, times (products, 2));
  else if (node->n_inputs > 0 && mop_dtype_is_float (node->outputs->dtype)
           && !mop_node_has (node, MOP_MOVES | MOP_RESHAPES | MOP_INTERFACE | MOP_IMPURE))
    {
      gint64 read = count_from (cost, mop_input (node, 0), 0);
      gint64 written = count_from (cost, node->outputs, 0);

      add (&cost->flops, MAX (read, written));
    }
}

static void
add_constant (MopCost *cost, const MopTensor *tensor)
{
  if (mop_dtype_is_float (tensor->dtype) || tensor->count > MOP_SMALL_COUNT)
    add (&cost->parameters, tensor->count);
  add (&cost->bytes, (gint64)mop_tensor_get_stored_size (tensor));
}

void
mop_cost_add_graph (MopCost *cost, MopGraph *graph)
{
  MOP_FOREACH_NODE (node, graph)
    {
      guint n_bodies = 0;

      cost->nodes++;
      cost->ops[node->op]++;
      for (MopGraph *body; (body = mop_node_get_body (node, n_bodies)); n_bodies++)
        mop_cost_add_graph (cost, body);

      if (n_bodies > 0)
        cost->inexact = TRUE;
      else if (node->op == MOP_OP_Const)
        add_constant (cost, node->outputs->tensor);
      else if (node->outputs->knowledge == MOP_COMPUTED)
        add_work (cost, node);
    }
}
