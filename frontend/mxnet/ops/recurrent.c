/* The fused RNN op, whose weights are all in one vector, as cuDNN lays them out: for each layer and
 * direction the two matrices, and after all of those the two biases in the same order. */
#include "frontend/mxnet/mxnet.h"

#define MAX_LAYERS 1024
#define MAX_WIDTH (1 << 20)

typedef struct
{
  MopValue *flat;
  gint64 next_matrix, next_bias;
  gint64 n_directions, hidden, rows;
} Weights;

static MopValue *
take_weights (MopBuilder *b, const Weights *self, gint64 *next, gint64 count, MopInts shape)
{
  *next += count;
  return mop_reshape (b, mop_narrow (b, self->flat, 0, *next - count, *next), mop_vector (b, shape),
                      FALSE);
}

/* Those of the next layer and direction. */
static MopRecurrentWeights
take_next (MopBuilder *b, Weights *self, gint64 in)
{
  gint64 rows = self->rows, hidden = self->hidden;
  MopRecurrentWeights next;

  next.w = take_weights (b, self, &self->next_matrix, rows * in, MOP_INTS (rows, in));
  next.r = take_weights (b, self, &self->next_matrix, rows * hidden, MOP_INTS (rows, hidden));
  next.bias = take_weights (b, self, &self->next_bias, rows, MOP_INTS (rows));
  next.recurrent_bias = take_weights (b, self, &self->next_bias, rows, MOP_INTS (rows));
  return next;
}

/* Finds where the biases start, and returns the size of the input that the vector implies. */
static gint64
measure (MopBuilder *b, Weights *self, gint64 n_layers)
{
  gint64 count = mop_need_size (b, self->flat, 0), rows = self->n_directions * self->rows;
  gint64 first_matrices;

  self->next_bias = count - 2 * n_layers * rows;
  first_matrices = self->next_bias - n_layers * rows * self->hidden
                   - (n_layers - 1) * rows * self->n_directions * self->hidden;
  if (first_matrices > 0 && first_matrices % rows == 0)
    return first_matrices / rows;
  mop_fail (b, "its parameters, %s, do not fit its settings", mop_type_text (b, self->flat));
  return 1;
}

/* Operand @index, [layers * directions, batch, hidden], with the batch of @x. */
static MopValue *
get_states (MopBuilder *b, MopCall *call, guint index, MopValue *x)
{
  MopValue *states = mop_arg (call, index);

  if (mop_dim_same (mop_dim_of (states, 1), mop_dim_of (x, 0)))
    return states;
  return mop_broadcast (b, states,
                        mop_replace_sizes (b, states, 1, 2, mop_sizes (b, x, MOP_INTS (0))),
                        MOP_BROADCAST_NUMPY);
}

static MopRecurrenceSpec
get_cell (MopCall *call)
{
  MopRecurrenceSpec spec =
      mop_describe_cudnn_cell (mop_get_choice (call, "mode", "lstm gru rnn_tanh rnn_relu", 0));

  mop_need_string (call, "mode");
  if (mop_get_bool (call, "bidirectional", FALSE))
    spec.direction = MOP_BIDIRECTIONAL;
  if (mop_get_bool (call, "use_sequence_length", FALSE))
    mop_refuse (call->b, "use_sequence_length is not supported");
  return spec;
}

static MopValue *
translate_rnn (MopBuilder *b, MopCall *call)
{
  static const gint64 n_gates[] = { [MOP_CELL_RNN] = 1, [MOP_CELL_GRU] = 3, [MOP_CELL_LSTM] = 4 };
  MopRecurrenceSpec spec = get_cell (call);
  gint64 hidden = mop_need_int (call, "state_size"), n_layers = mop_need_int (call, "num_layers"),
         in;
  Weights weights = { mop_arg (call, 1), .n_directions = 1 + (spec.direction == MOP_BIDIRECTIONAL),
                      .hidden = hidden, .rows = n_gates[spec.cell] * hidden };
  MopValue *x = mop_permute (b, mop_arg (call, 0), MOP_INTS (1, 0, 2));

  if (hidden < 1 || hidden > MAX_WIDTH || n_layers < 1 || n_layers > MAX_LAYERS)
    return mop_fail (b, "its state_size or its num_layers is out of range: 1 to %d, and 1 to %d",
                     MAX_WIDTH, MAX_LAYERS);
  in = measure (b, &weights, n_layers);

  gint64 n = weights.n_directions;
  g_autofree MopRecurrentWeights *sets = g_new (MopRecurrentWeights, n * n_layers);

  for (gint64 i = 0; i < n * n_layers; i++)
    sets[i] = take_next (b, &weights, i < n ? in : n * hidden);
  spec.h = get_states (b, call, 2, x);
  spec.c = spec.cell == MOP_CELL_LSTM ? get_states (b, call, 3, x) : NULL;

  MopRecurrence result = mop_lower_recurrent_layers (b, x, &spec, sets, n_layers);

  mop_give (call, 1, result.h);
  if (result.c)
    mop_give (call, 2, result.c);
  return mop_permute (b, result.y, MOP_INTS (1, 0, 2));
}

const MopTranslator mop_mxnet_recurrent[] = {
  { "RNN", 0, translate_rnn, .harmless = "p pkeep_ lstm_q_ state_outputs lstm_state_clip_nan" },
  { NULL },
};
