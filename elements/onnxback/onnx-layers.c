/* Attention, recurrent cells, CTC decoders and signal transforms. */
#include "elements/onnxback/lowering.h"

/* Attention */

static MopValue *
hide (MopBuilder *b, MopValue *scores, MopValue *visible)
{
  return mop_select (b, visible, scores,
                     mop_scalar_like (b, scores, scores->dtype == MOP_F16 ? -65504 : -0x1p127));
}

static MopValue *
attention (MopBuilder *b, const MopMatch *m)
{
  MopValue *query = MOP_OPERAND (m, 0), *mask = MOP_OPERAND (m, 3), *scale = MOP_OPERAND (m, 4);
  MopValue *scores = mop_matmul (b, query, MOP_OPERAND (m, 1), FALSE, TRUE);
  gdouble number;

  if (!scale)
    scale = mop_power (b, mop_cast (b, mop_size (b, query, -1), query->dtype),
                       mop_scalar_like (b, query, -0.5));
  scores = mop_multiply (b, scores, mop_as_scalar (b, scale));
  if (MOP_ROOT_ATTRS (m, ScaledDotProductAttention)->causal)
    scores =
        hide (b, scores, mop_less_equal (b, mop_lower_diagonals (b, scores), mop_index (b, 0)));
  else if (mask && mask->dtype == MOP_BOOLEAN)
    scores = hide (b, scores, mask);
  else if (mask && !(mop_value_get_float (mask, &number) && number == 0))
    scores = mop_add (b, scores, mask);
  return mop_matmul (b, mop_softmax (b, scores, -1), MOP_OPERAND (m, 2), FALSE, FALSE);
}

/* A cell is a sequence of one step. */
static MopValue *
cell (MopBuilder *b, const MopMatch *m)
{
  MopNode *node = mop_root (m);
  const MopRNNCellAttrs *attrs = node->attrs;
  guint n_data = node->n_inputs - 3;
  MopValue *operands[7], *states[2];
  MopGRUSequenceAttrs sequence = {
    attrs->hidden_size,
    attrs->activations,
    attrs->clip,
    MOP_FORWARD,
    node->op == MOP_OP_GRUCell && MOP_ATTRS (node, GRUCell)->linear_before_reset,
  };

  for (guint i = 0; i < node->n_inputs; i++)
    operands[i + (i >= n_data)] = mop_add_axes (b, mop_input (node, i), MOP_INTS (i < n_data));
  operands[n_data] = mop_full (b, mop_sizes (b, mop_input (node, 0), MOP_INTS (0)), MOP_I32, 1);

  MopValue *y = mop_build (b,
                           node->op == MOP_OP_LSTMCell  ? MOP_OP_LSTMSequence
                           : node->op == MOP_OP_GRUCell ? MOP_OP_GRUSequence
                                                        : MOP_OP_RNNSequence,
                           operands, node->n_inputs + 1, &sequence);

  for (guint i = 0; i < node->n_outputs; i++)
    states[i] = mop_drop_axes (b, mop_sibling (b, y, i + 1), MOP_INTS (1));
  return mop_replace_outputs (b, node, states);
}

/* The best class of each step of the logits [batch, time, classes], less blanks and repeats, then
 * -1. */
static MopValue *
decode_greedily (MopBuilder *b, const MopMatch *m)
{
  const MopCTCGreedyDecoderSeqLenAttrs *attrs = MOP_ROOT_ATTRS (m, CTCGreedyDecoderSeqLen);
  MopValue *logits = MOP_OPERAND (m, 0), *n_steps = mop_size (b, logits, 1),
           *none = mop_index (b, -1);
  MopValue *blank = MOP_OPERAND (m, 2) ? mop_cast (b, MOP_OPERAND (m, 2), MOP_I64)
                                       : mop_add (b, mop_size (b, logits, 2), none);
  MopValue *best = mop_drop_axes (
      b, mop_sibling (b, mop_lower_top (b, logits, mop_index (b, 1), 2, MOP_TOP_MAX), 1),
      MOP_INTS (2));
  MopValue *lengths = mop_add_axes (b, mop_cast (b, MOP_OPERAND (m, 1), MOP_I64), MOP_INTS (1));
  MopValue *kept = mop_logical_and (b, mop_not_equal (b, best, blank),
                                    mop_less (b, mop_iota (b, n_steps, MOP_I64), lengths));

  if (attrs->merge_repeated)
    kept =
        mop_logical_and (b, kept,
                         mop_not_equal (b, best,
                                        mop_pad (b, best, MOP_VECTOR (b, 0, 1),
                                                 MOP_VECTOR (b, 0, -1), none, MOP_PAD_CONSTANT)));

  MopValue *marks = mop_cast (b, kept, MOP_I64);
  MopValue *order = mop_sibling (b, mop_lower_top (b, marks, n_steps, 1, MOP_TOP_MAX), 1);
  MopValue *classes = mop_gather_elements (b, mop_select (b, kept, best, none), order, 1);
  MopValue *counts = mop_reduce_sum (b, marks, MOP_VECTOR (b, 1), FALSE);

  return mop_replace_outputs (b, mop_root (m),
                              (MopValue *[]){ mop_cast (b, classes, attrs->classes_index_type),
                                              mop_cast (b, counts, attrs->sequence_length_type) });
}

/* The older op has time first, and a mask of ones in place of each length. */
static MopValue *
decode_by_lengths (MopBuilder *b, const MopMatch *m)
{
  MopValue *logits = MOP_OPERAND (m, 0), *mask = MOP_OPERAND (m, 1);
  MopValue *ends = mop_cast (b, mop_equal (b, mask, mop_scalar_like (b, mask, 0)), MOP_I64);
  MopValue *before =
      mop_equal (b, mop_cum_sum (b, ends, mop_index (b, 0), FALSE, FALSE), mop_index (b, 0));
  MopValue *classes = mop_ctc_greedy_decoder_seq_len (
      b, mop_permute (b, logits, MOP_INTS (1, 0, 2)),
      mop_reduce_sum (b, mop_cast (b, before, MOP_I64), MOP_VECTOR (b, 0), FALSE), NULL,
      MOP_ROOT_ATTRS (m, CTCGreedyDecoder)->ctc_merge_repeated, MOP_I64, MOP_I64);

  return mop_add_axes (b, mop_cast (b, classes, logits->dtype), MOP_INTS (2, 3));
}

/* Signals */

static MopValue *
with_length (MopBuilder *b, MopValue *x, gint64 axis, MopValue *length)
{
  return mop_pad_axis (b, x, mop_index (b, axis), mop_subtract (b, length, mop_size (b, x, axis)),
                       NULL);
}

/* The other half of a real signal's spectrum mirrors the first, conjugated. */
static MopValue *
inverse_real_transform (MopBuilder *b, const MopMatch *m)
{
  MopValue *x = MOP_OPERAND (m, 0), *given = MOP_OPERAND (m, 2);
  MopInts axes;
  gint64 wanted = -1;

  if (mop_rank (x) == MOP_UNKNOWN_RANK || !mop_value_get_ints (MOP_OPERAND (m, 1), &axes)
      || axes.n == 0
      || (given && !mop_value_get_int (mop_take (b, given, mop_index (b, -1), 0), &wanted)))
    return mop_refuse_for_onnx (b, m, "with constant axes and sizes");

  gint64 axis = axes.at[axes.n - 1] + (axes.at[axes.n - 1] < 0 ? mop_rank (x) - 1 : 0);
  MopValue *length =
      wanted < 0 ? mop_affine (b, mop_size (b, x, axis), 2, -2) : mop_index (b, wanted);
  MopValue *places = mop_iota (b, length, MOP_I64), *mirrored = mop_subtract (b, length, places);
  MopValue *sign = mop_cast (b, mop_sign (b, mop_subtract (b, mirrored, places)), x->dtype);

  if (axes.n > 1)
    x = mop_idft (b, x, mop_narrow (b, MOP_OPERAND (m, 1), 0, 0, -1),
                  given ? mop_narrow (b, given, 0, 0, -1) : NULL);
  x = with_length (b, x, axis, mop_affine (b, mop_divide (b, length, mop_index (b, 2)), 1, 1));
  x = mop_take (b, x, mop_minimum (b, places, mirrored), axis);
  x = MOP_CONCAT (
      b, -1, mop_narrow (b, x, -1, 0, 1),
      mop_multiply (b, mop_narrow (b, x, -1, 1, 2), mop_along_axis (b, sign, axis, mop_rank (x))));
  return mop_take (b, mop_idft (b, x, MOP_VECTOR (b, axis), NULL), mop_index (b, 0), -1);
}

/* A window that is shorter than the frame stands in its middle. */
static MopValue *
short_time_transform (MopBuilder *b, const MopMatch *m)
{
  MopValue *x = MOP_OPERAND (m, 0), *window = MOP_OPERAND (m, 1);
  MopValue *size = mop_as_scalar (b, mop_cast (b, MOP_OPERAND (m, 2), MOP_I64));
  MopValue *step = mop_as_scalar (b, mop_cast (b, MOP_OPERAND (m, 3), MOP_I64));
  MopValue *spare = mop_as_vector (b, mop_subtract (b, size, mop_size (b, window, 0)));
  MopValue *before = mop_divide (b, spare, mop_index (b, 2));
  MopValue *frames = mop_lower_frames (b, x, -1, size, step, 1);

  window = mop_pad (b, window, before, mop_subtract (b, spare, before), NULL, MOP_PAD_CONSTANT);

  MopValue *y = mop_rdft (b, mop_multiply (b, frames, window), MOP_VECTOR (b, -1), NULL);

  return MOP_ROOT_ATTRS (m, STFT)->transpose_frames ? mop_move_axis (b, y, mop_rank (y), -2, -3)
                                                    : y;
}

MOP_DEFINE_PASS (
    onnx_layers, "onnx-layers",
    "Decompose attention, recurrent cells, CTC decoders and some signal transforms", MOP_LOWERING,
    MOP_RULES ({ "ScaledDotProductAttention", attention }, { "RNNCell|GRUCell|LSTMCell", cell },
               { "IRDFT", inverse_real_transform }, { "CTCGreedyDecoder", decode_by_lengths },
               { "CTCGreedyDecoderSeqLen", decode_greedily }, { "STFT", short_time_transform }));
