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

static void
take_layer (MopBuilder *b, Weights *self, gint64 in, MopRecurrenceSpec *spec)
{
  MopValue *parts[4][2], **joined[] = { &spec->w, &spec->r, &spec->bias, &spec->recurrent_bias };
  gint64 rows = self->rows, hidden = self->hidden;

  for (gint64 d = 0; d < self->n_directions; d++)
    {
      parts[0][d] = take_weights (b, self, &self->next_matrix, rows * in, MOP_INTS (1, rows, in));
      parts[1][d] =
          take_weights (b, self, &self->next_matrix, rows * hidden, MOP_INTS (1, rows, hidden));
      parts[2][d] = take_weights (b, self, &self->next_bias, rows, MOP_INTS (1, rows));
      parts[3][d] = take_weights (b, self, &self->next_bias, rows, MOP_INTS (1, rows));
    }
  for (guint i = 0; i < G_N_ELEMENTS (joined); i++)
    *joined[i] = mop_concat (b, parts[i], self->n_directions, 0);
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

/* One layer's part of [layers * directions, batch, hidden], with the batch of @x first. */
static MopValue *
get_state (MopBuilder *b, const Weights *self, MopValue *states, gint64 layer, MopValue *x)
{
  gint64 n = self->n_directions;
  MopValue *state = mop_narrow (b, states, 0, layer * n, (layer + 1) * n);

  state = mop_permute (b, state, MOP_INTS (1, 0, 2));
  if (mop_dim_same (mop_dim_of (state, 0), mop_dim_of (x, 0)))
    return state;
  return mop_broadcast (
      b, state, MOP_CONCAT (b, 0, mop_sizes (b, x, MOP_INTS (0)), MOP_VECTOR (b, n, self->hidden)),
      MOP_BROADCAST_NUMPY);
}

static MopRecurrenceSpec
get_cell (MopCall *call)
{
  static const MopRecurrenceSpec cells[] = {
    { MOP_CELL_RNN, .activations = { { { MOP_ACTIVATION_RELU } }, { { MOP_ACTIVATION_RELU } } } },
    { MOP_CELL_RNN },
    { MOP_CELL_GRU, .gate_order = "rzh", .linear_before_reset = TRUE },
    { MOP_CELL_LSTM, .gate_order = "ifco" },
  };
  MopRecurrenceSpec spec = cells[mop_get_choice (call, "mode", "rnn_relu rnn_tanh gru lstm", 0)];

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
  MopValue *h[MAX_LAYERS], *c[MAX_LAYERS];

  if (hidden < 1 || hidden > MAX_WIDTH || n_layers < 1 || n_layers > MAX_LAYERS)
    return mop_fail (b, "its state_size or its num_layers is out of range: 1 to %d, and 1 to %d",
                     MAX_WIDTH, MAX_LAYERS);
  in = measure (b, &weights, n_layers);
  for (gint64 i = 0; i < n_layers; i++, in = weights.n_directions * hidden)
    {
      take_layer (b, &weights, in, &spec);
      spec.h = get_state (b, &weights, mop_arg (call, 2), i, x);
      if (spec.cell == MOP_CELL_LSTM)
        spec.c = get_state (b, &weights, mop_arg (call, 3), i, x);

      MopRecurrence out = mop_lower_recurrence (b, x, &spec);

      h[i] = out.h;
      c[i] = out.c;
      x = mop_lower_flatten (b, mop_permute (b, out.y, MOP_INTS (0, 2, 1, 3)), 2, 4);
    }

  mop_give (call, 1, mop_permute (b, mop_concat (b, h, n_layers, 1), MOP_INTS (1, 0, 2)));
  if (spec.cell == MOP_CELL_LSTM && !mop_builder_failed (b))
    mop_give (call, 2, mop_permute (b, mop_concat (b, c, n_layers, 1), MOP_INTS (1, 0, 2)));
  return mop_permute (b, x, MOP_INTS (1, 0, 2));
}

const MopTranslator mop_mxnet_recurrent[] = {
  { "RNN", 0, translate_rnn, .harmless = "p pkeep_ lstm_q_ state_outputs lstm_state_clip_nan" },
  { NULL },
};
