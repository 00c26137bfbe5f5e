/* Without VNNI, OpenVINO's int8 kernels add the products of input channels 0 and 1, of 2 and 3, and
 * so on, in 16 bits, and saturate: 255 * 127 * 2 does not fit. For a signed input, convolutions
 * avoid that by halving the weights, which loses their last bit.
 *
 * Depthwise kernels widen first, and two weights that sum to 128 at most cannot overflow, so those
 * layers stay. In others, each pair of channels that may overflow is there twice, each time with
 * one of its weights. Where that cannot be done, the layer becomes the sum of two, each with half
 * of every weight. Both are exact, and at worst double the work. What is left computes in floats.
 */
#include "elements/guards/bytes.h"
#include "frontend/common/lower/layout.h"

#define MAX_SAFE_WEIGHT 64
#define RUN 16384
/* Up to this many Slices take less time than the change of layout that a Gather of channels needs.
 */
#define MAX_SLICES 8
/* Gathering a byte takes about as long as this many of a kernel's products. */
#define GATHER_COST 200

static gboolean
is_product (const MopNode *node)
{
  return node->op == MOP_OP_Convolution || node->op == MOP_OP_GroupConvolution
         || node->op == MOP_OP_ConvolutionBackpropData || node->op == MOP_OP_MatMul;
}

static gboolean
halves_weights (const MopNode *layer, MopBytes x)
{
  gboolean takes_signed =
      layer->op == MOP_OP_ConvolutionBackpropData
      || (layer->op == MOP_OP_GroupConvolution && mop_rank (layer->outputs) == 5);

  return layer->op != MOP_OP_MatMul
         && (x == MOP_BYTES_SIGNED || (x == MOP_BYTES_EITHER && takes_signed));
}

static gboolean
is_depthwise (const MopNode *layer)
{
  const MopValue *w = mop_input (layer, 1);

  return layer->op == MOP_OP_GroupConvolution && mop_size_of (w, 1) == 1 && mop_size_of (w, 2) == 1;
}

static gboolean
cannot_overflow (const MopValue *integers)
{
  gint8 run[RUN];

  for (gint64 done = 0, n; done < integers->tensor->count; done += n)
    {
      n = MIN (integers->tensor->count - done, (gint64)sizeof run);
      if (!mop_value_read (integers, MOP_I8, done, n, run))
        return FALSE;
      for (gint64 i = 0; i < n; i++)
        if (ABS (run[i]) > MAX_SAFE_WEIGHT)
          return FALSE;
    }
  return TRUE;
}

static MopValue *
dequantize (MopBuilder *b, const MopDequantization *way, MopValue *integers)
{
  MopValue *w = mop_cast (b, integers, way->integers->dtype);

  for (guint i = way->n_steps; i-- > 0;)
    w = mop_rebuild_with_input (b, way->steps[i], 0, w);
  return w;
}

/* The runtime works out the halves as it loads, so the weights are stored once. */
static MopValue *
split (MopBuilder *b, const MopNode *layer, const MopDequantization *way)
{
  MopValue *whole = mop_cast (b, way->integers, MOP_I32);
  MopValue *half = mop_divide (b, whole, mop_scalar_like (b, whole, 2));
  MopValue *first = mop_rebuild_with_input (b, layer, 1, dequantize (b, way, half));
  MopValue *rest = dequantize (b, way, mop_subtract (b, whole, half));

  return mop_add (b, first, mop_rebuild_with_input (b, layer, 1, rest));
}

/* The axis of the stored integers that @layer sums over, if more can be appended along it;
 * or -1. */
static gint
find_channels (const MopNode *layer, const MopDequantization *way)
{
  gint rank = mop_rank (mop_input (layer, 1)), axis = 1;

  if (layer->op == MOP_OP_MatMul && rank == 2 && !MOP_ATTRS (layer, MatMul)->transpose_a)
    axis = MOP_ATTRS (layer, MatMul)->transpose_b;
  else if (layer->op != MOP_OP_Convolution)
    return -1;
  for (guint n = 0; n < way->n_steps; n++)
    {
      const MopValue *k = mop_input (way->steps[n], 1);

      if (!mop_node_has (way->steps[n], MOP_ELEMENTWISE)
          || (k && mop_rank (k) >= rank - axis && mop_size_of (k, axis - rank) != 1))
        return -1;
    }
  return mop_shape_equal (way->integers->shape, mop_input (layer, 1)->shape) ? axis : -1;
}

/* Marks the second channel of each pair whose products may not fit, or of all if those are more
 * than @most. Returns whether there is one. */
static gboolean
mark_clashes (const MopValue *integers, gint axis, gint64 most, guint8 *marks)
{
  gint64 n_channels = mop_size_of (integers, axis), count = integers->tensor->count, n_marks = 0;
  gint64 inner =
      mop_shape_count (mop_shape_slice (integers->shape, axis + 1, mop_rank (integers))).min;
  gint64 run = MAX (RUN / (2 * inner), 1) * 2 * inner;
  g_autofree gint8 *w = g_new (gint8, run);
  gboolean is_read = TRUE;

  for (gint64 done = 0, n; done < count; done += n)
    {
      n = MIN (count - done, run);
      if (n_marks > most || !(is_read = mop_value_read (integers, MOP_I8, done, n, w)))
        break;
      for (gint64 pair = 0; pair < n; pair += 2 * inner)
        for (gint64 i = pair; i < pair + inner; i++)
          if (ABS (w[i] + w[i + inner]) > 2 * MAX_SAFE_WEIGHT)
            {
              guint8 *mark = &marks[(done + pair) / inner % n_channels + 1];

              n_marks += !*mark;
              *mark = TRUE;
            }
    }
  /* A kernel may cut the channels in half, which must part no pair. */
  for (gint64 i = 1; i < n_channels; i += 2)
    if (!is_read || n_marks > most || (n_channels / 2 + n_marks) % 2 != 0)
      {
        n_marks += !marks[i];
        marks[i] = TRUE;
      }
  return n_marks > 0;
}

/* How many pairs can be picked out before it is faster to repeat them all. */
static gint64
most_pairs (const MopNode *layer, const MopValue *integers, gint axis)
{
  gint64 n = mop_size_of (integers, axis), uses = integers->tensor->count / n;

  if (layer->op == MOP_OP_MatMul)
    return n / 2 * uses / (uses + GATHER_COST);
  for (gint i = 0; i < mop_rank (integers) - 2; i++)
    uses /= MOP_ATTRS (layer, Convolution)->strides.at[i];
  return MAX (n / 2 * (uses - GATHER_COST) / (uses + GATHER_COST), MIN (n / 16, MAX_SLICES));
}

/* @x, and then the channels that @pairs lists. */
static MopValue *
append_pairs (MopBuilder *b, MopValue *x, gint axis, MopInts pairs)
{
  MopValue *parts[1 + MAX_SLICES] = { x };

  if (pairs.n == mop_size_of (x, axis))
    return MOP_CONCAT (b, axis, x, x);
  if (axis != 1 || pairs.n > 2 * MAX_SLICES)
    return MOP_CONCAT (b, axis, x, mop_take (b, x, mop_vector (b, pairs), axis));
  for (guint i = 0; i < pairs.n; i += 2)
    parts[1 + i / 2] = mop_narrow (b, x, axis, pairs.at[i], pairs.at[i] + 2);
  return mop_concat (b, parts, 1 + pairs.n / 2, axis);
}

/* Repeats each marked pair of channels at the end, and moves the marked weights there. The runtime
 * works those out as it loads, which it would not if a product came straight after the cast. */
static MopValue *
move_apart (MopBuilder *b, const MopNode *layer, const MopDequantization *way, gint axis,
            const guint8 *marks)
{
  guint n = (guint)mop_size_of (way->integers, axis), length = n;
  g_autofree gint64 *order = g_new (gint64, 2 * n), *counts = g_new (gint64, 2 * n);

  for (guint i = 0; i < n; i++)
    {
      order[i] = i;
      counts[i] = !marks[i];
      if (marks[i | 1])
        {
          order[length] = i;
          counts[length++] = marks[i];
        }
    }

  MopValue *x = append_pairs (b, mop_input (layer, 0), layer->op == MOP_OP_MatMul ? -1 : 1,
                              (MopInts){ order + n, length - n });
  MopValue *w = mop_cast (b, way->integers, MOP_I32);
  MopValue *mask = mop_cast (b, mop_vector (b, (MopInts){ counts, length }), MOP_I32);

  w = mop_take (b, w, mop_vector (b, (MopInts){ order, length }), axis);
  w = mop_multiply (b, w, mop_along_axis (b, mask, axis, mop_rank (w)));
  return mop_rebuild (b, layer, (MopValue *[]){ x, dequantize (b, way, w) });
}

/* The runtime joins bytes rightly if they have one range, and are not signed by their type. */
static gboolean
can_be_joined (const MopValue *x, MopBytes kind)
{
  const MopValue *scale = mop_find_dequantizing_scale (x);

  return kind != MOP_BYTES_SIGNED && scale && scale->tensor && scale->tensor->count == 1;
}

/* The runtime moves a permutation of the channels into the next filter, where other pairs meet. */
static gboolean
may_be_permuted (const MopValue *x)
{
  for (guint n = 0; n < MOP_MAX_NODES_FOLLOWED; n++)
    {
      const MopNode *step = x->node;

      if (step->op == MOP_OP_Gather)
        return TRUE;
      if (step->op == MOP_OP_Concat)
        return mop_input (step, 0) != mop_input (step, step->n_inputs - 1)
               && mop_input (step, 0)->node == mop_input (step, step->n_inputs - 1)->node;
      if (!mop_node_has (step, MOP_ELEMENTWISE) && step->op != MOP_OP_GroupConvolution
          && step->op != MOP_OP_Transpose && step->op != MOP_OP_Pad)
        return FALSE;
      x = mop_input (step, step->n_inputs > 1 && mop_input (step, 0)->tensor);
    }
  return TRUE;
}

static MopValue *
part_large_weights (MopBuilder *b, const MopNode *layer, const MopDequantization *way, MopBytes x)
{
  gint axis = find_channels (layer, way);

  if (axis < 0 || mop_size_of (way->integers, axis) % 2 != 0
      || (layer->op == MOP_OP_Convolution && may_be_permuted (mop_input (layer, 0))))
    return split (b, layer, way);

  g_autofree guint8 *marks = g_new0 (guint8, mop_size_of (way->integers, axis));

  if (!mark_clashes (way->integers, axis, most_pairs (layer, way->integers, axis), marks))
    return NULL;
  return can_be_joined (mop_input (layer, 0), x) ? move_apart (b, layer, way, axis, marks)
                                                 : split (b, layer, way);
}

/* A barrier on a filter is passed only once. A matrix stays narrow if it is left alone. */
static MopValue *
compute_in_floats (MopBuilder *b, const MopNode *layer)
{
  guint index = layer->op != MOP_OP_MatMul || mop_value_is_constant (mop_input (layer, 0));

  return mop_rebuild_with_input (b, layer, index, mop_barrier (b, mop_input (layer, index)));
}

static MopValue *
avoid_overflow (MopBuilder *b, MopNode *layer, MopBytes x, MopBytes w)
{
  /* There are no kernels for unsigned weights. */
  if (!is_product (layer) || w == MOP_BYTES_NONE || w == MOP_BYTES_UNSIGNED)
    return NULL;
  if (halves_weights (layer, x))
    return compute_in_floats (b, layer);
  if (is_depthwise (layer))
    return NULL;

  MopDequantization way = mop_trace_dequantization (mop_input (layer, 1));

  if (!way.integers || way.has_zero_point || !mop_value_is_constant (way.integers))
    return compute_in_floats (b, layer);
  return cannot_overflow (way.integers) ? NULL : part_large_weights (b, layer, &way, x);
}

MOP_DEFINE_GUARD (byte_products, "guard-byte-products",
                  "Keep the large weights of an int8 layer apart, or compute it in floats",
                  MOP_FAULT ("Int8 kernels saturate on weights beyond 7 bits, and drop the last "
                             "bit of a filter if the input is signed.",
                             .only_on = MOP_WITHOUT_VNNI),
                  MOP_BYTES_RULE (avoid_overflow));
