/* The fused recurrent cells of TensorFlow 1, and decoding their output. */
#include "frontend/tf/tf.h"

/* The outputs of an LSTM block, in order. */
enum
{
  INPUT_GATE,
  CELL,
  FORGET_GATE,
  OUTPUT_GATE,
  CANDIDATE,
  SQUASHED_CELL,
  HIDDEN,
  N_STAGES,
};

/* The operands of a block from x on. */
enum
{
  X,
  FIRST_CELL,
  FIRST_HIDDEN,
  WEIGHTS,
  PEEP_INPUT,
  PEEP_FORGET,
  PEEP_OUTPUT,
  BIAS,
};

static MopValue *
project (MopBuilder *b, MopValue *x, MopValue *h, MopValue *weights, MopValue *bias)
{
  return mop_add (b, mop_matmul (b, MOP_CONCAT (b, 1, x, h), weights, FALSE, FALSE), bias);
}

static MopValue *
gate (MopCall *call, MopValue *sum, MopValue *cell, guint peephole)
{
  if (mop_get_bool (call, "use_peephole", FALSE))
    sum = mop_add (call->b, sum, mop_multiply (call->b, cell, mop_arg (call, peephole)));
  return mop_sigmoid (call->b, sum);
}

/* The variant is the op's version, 0 for the single cell. The second has its gates as i, f, c, o
 * instead of i, c, f, o, and by default neither a bias on f nor a limit. */
static void
step_lstm (MopBuilder *b, MopCall *call, MopValue *x, MopValue *c, MopValue *h, MopValue **stages)
{
  gboolean is_v2 = call->row->variant == 2;
  guint first = call->row->variant > 0;
  gdouble clip = mop_get_float (call, "cell_clip", is_v2 ? 0 : 3);
  MopValue *weights = mop_arg (call, first + WEIGHTS);
  MopValue *sums =
      mop_split (b, project (b, x, h, weights, mop_arg (call, first + BIAS)), mop_index (b, 1), 4);
  MopValue *forget = mop_affine (b, mop_sibling (b, sums, is_v2 ? 1 : 2), 1,
                                 mop_get_float (call, "forget_bias", !is_v2));

  stages[INPUT_GATE] = gate (call, sums, c, first + PEEP_INPUT);
  stages[FORGET_GATE] = gate (call, forget, c, first + PEEP_FORGET);
  stages[CANDIDATE] = mop_tanh (b, mop_sibling (b, sums, is_v2 ? 2 : 1));
  c = mop_multiply (b, stages[FORGET_GATE], c);
  c = mop_add (b, c, mop_multiply (b, stages[INPUT_GATE], stages[CANDIDATE]));
  stages[CELL] = clip > 0 ? mop_clamp (b, c, -clip, clip) : c;
  stages[SQUASHED_CELL] = mop_tanh (b, stages[CELL]);
  stages[OUTPUT_GATE] = gate (call, mop_sibling (b, sums, 3), stages[CELL], first + PEEP_OUTPUT);
  stages[HIDDEN] = mop_multiply (b, stages[OUTPUT_GATE], stages[SQUASHED_CELL]);
}

static MopValue *
translate_lstm_cell (MopBuilder *b, MopCall *call)
{
  MopValue *x = mop_arg (call, X), *c = mop_arg (call, FIRST_CELL), *stages[N_STAGES];

  step_lstm (b, call, x, c, mop_arg (call, FIRST_HIDDEN), stages);
  for (guint i = 0; i < N_STAGES; i++)
    mop_give (call, i, stages[i]);
  return NULL;
}

static void
take_lstm_turn (MopBuilder *b, MopCall *call, MopTurn *turn, gpointer user_data)
{
  MopValue *x = mop_take (b, mop_arg (call, 1 + X), turn->iteration, 0), *stages[N_STAGES];
  guint n_slices = 0;

  step_lstm (b, call, x, turn->carried[0].value, turn->carried[1].value, stages);
  turn->carried[0].value = stages[CELL];
  turn->carried[1].value = stages[HIDDEN];
  for (guint i = 0; i < N_STAGES; i++)
    if (mop_wants_output (call, i))
      turn->slices[n_slices++] = stages[i];
}

/* The steps after the first operand's are zeros. */
static MopValue *
translate_lstm (MopBuilder *b, MopCall *call)
{
  MopValue *length = mop_arg (call, 0), *slices[N_STAGES];
  MopItem state[] = { { mop_arg (call, 1 + FIRST_CELL) }, { mop_arg (call, 1 + FIRST_HIDDEN) } };
  MopValue *idle = mop_subtract (b, mop_sizes (b, mop_arg (call, 1 + X), MOP_INTS (0)),
                                 mop_as_indices (b, length));
  MopValue *margin = MOP_CONCAT (b, 0, idle, MOP_VECTOR (b, 0, 0));
  MopLoopPlan plan = { length, NULL, state, G_N_ELEMENTS (state), slices };

  for (guint i = 0; i < N_STAGES; i++)
    plan.n_slices += mop_wants_output (call, i);
  mop_iterate (call, &plan, take_lstm_turn, NULL);
  for (guint i = 0, next = 0; i < N_STAGES; i++)
    if (mop_wants_output (call, i))
      mop_give (
          call, i,
          mop_pad (b, slices[next++], MOP_VECTOR (b, 0, 0, 0), margin, NULL, MOP_PAD_CONSTANT));
  return NULL;
}

static MopValue *
translate_gru_cell (MopBuilder *b, MopCall *call)
{
  MopValue *x = mop_arg (call, 0), *h = mop_arg (call, 1), *gate_weights = mop_arg (call, 2),
           *weights = mop_arg (call, 3);
  MopValue *gates = mop_sigmoid (b, project (b, x, h, gate_weights, mop_arg (call, 4)));
  MopValue *reset = mop_split (b, gates, mop_index (b, 1), 2), *update = mop_sibling (b, reset, 1);
  MopValue *kept = mop_multiply (b, reset, h);
  MopValue *candidate = mop_tanh (b, project (b, x, kept, weights, mop_arg (call, 5)));

  mop_give (call, 1, update);
  mop_give (call, 2, candidate);
  mop_give (call, 3,
            mop_add (b, candidate, mop_multiply (b, update, mop_subtract (b, h, candidate))));
  return reset;
}

/* The logits are [time, batch, classes], and the classes come back as a sparse tensor. */
static MopValue *
translate_ctc_decoder (MopBuilder *b, MopCall *call)
{
  MopValue *logits = mop_permute (b, mop_arg (call, 0), MOP_INTS (1, 0, 2)),
           *lengths = mop_arg (call, 1);
  gint64 blank = mop_get_int (call, "blank_index", -1);
  MopValue *blank_class =
      blank < 0 ? mop_add (b, mop_size (b, logits, 2), mop_index (b, blank)) : mop_index (b, blank);
  MopValue *classes = mop_ctc_greedy_decoder_seq_len (
      b, logits, lengths, mop_cast (b, blank_class, MOP_I32),
      mop_get_bool (call, "merge_repeated", FALSE), MOP_I64, MOP_I64);
  MopValue *longest = mop_reduce_max (b, mop_sibling (b, classes, 1), MOP_VECTOR (b, 0), TRUE);
  MopValue *places = mop_lower_where (b, mop_greater_equal (b, classes, mop_index (b, 0)));
  MopValue *steps = mop_iota (b, mop_size (b, logits, 1), lengths->dtype);
  MopValue *counts = mop_less (b, steps, mop_add_axes (b, lengths, MOP_INTS (1)));
  MopValue *best = mop_reduce_max (b, logits, MOP_VECTOR (b, 2), FALSE);

  best = mop_select (b, counts, best, mop_scalar_like (b, best, 0));
  mop_give (call, 1, mop_gather_nd (b, classes, places, 0));
  mop_give (call, 2, MOP_CONCAT (b, 0, mop_sizes (b, logits, MOP_INTS (0)), longest));
  mop_give (call, 3, mop_negative (b, mop_reduce_sum (b, best, MOP_VECTOR (b, 1), TRUE)));
  return places;
}

/* The labels are a sparse tensor [batch, length]. */
static MopValue *
translate_ctc_loss (MopBuilder *b, MopCall *call)
{
  MopValue *logits = mop_permute (b, mop_arg (call, 0), MOP_INTS (1, 0, 2)),
           *places = mop_arg (call, 1);
  MopValue *shape = mop_size_range (b, logits, 0, 2), *zero = mop_scalar (b, MOP_I32, 0);
  MopValue *labels = mop_lower_sparse_to_dense (b, places, shape, mop_arg (call, 2), zero);
  MopValue *is_label =
      mop_lower_sparse_to_dense (b, places, shape, mop_scalar (b, MOP_I32, 1), zero);
  MopValue *lengths = mop_reduce_sum (b, is_label, MOP_VECTOR (b, 1), FALSE);

  if (mop_get_bool (call, "ignore_longer_outputs_than_inputs", FALSE))
    return mop_refuse (b, "the runtime cannot skip labels that are longer than their input");
  return mop_ctc_loss (b, logits, mop_arg (call, 3), labels, lengths, NULL,
                       mop_get_bool (call, "preprocess_collapse_repeated", FALSE),
                       mop_get_bool (call, "ctc_merge_repeated", TRUE), FALSE);
}

/* clang-format off */
const MopTranslator mop_tf_recurrent[] = {
  { "BlockLSTM",        0, translate_lstm, 1 },
  { "BlockLSTMV2",      0, translate_lstm, 2 },
  { "CTCGreedyDecoder", 0, translate_ctc_decoder },
  { "CTCLoss",          0, translate_ctc_loss },
  { "GRUBlockCell",     0, translate_gru_cell },
  { "LSTMBlockCell",    0, translate_lstm_cell },
  { NULL },
};
/* clang-format on */
