#include "frontend/common/lower/recurrence-private.h"

static const struct
{
  const char *gates;
  MopActivationKind activations[3];
} cells[] = {
  [MOP_CELL_RNN] = { "h", { MOP_ACTIVATION_TANH } },
  [MOP_CELL_GRU] = { "zrh", { MOP_ACTIVATION_SIGMOID, MOP_ACTIVATION_TANH } },
  [MOP_CELL_LSTM] = { "fico",
                      { MOP_ACTIVATION_SIGMOID, MOP_ACTIVATION_TANH, MOP_ACTIVATION_TANH } },
};

static guint
count_directions (const MopRecurrenceSpec *spec)
{
  return spec->direction == MOP_BIDIRECTIONAL ? 2 : 1;
}

/* Completing the spec */

static MopValue *
reorder_gates (MopBuilder *b, MopValue *weights, const MopRecurrenceSpec *spec, gint64 hidden)
{
  const char *wanted = cells[spec->cell].gates;
  MopValue *parts[4];
  guint n = 0;

  if (!weights || !spec->gate_order || g_str_equal (spec->gate_order, wanted))
    return weights;
  for (; wanted[n]; n++)
    {
      gint64 place = strchr (spec->gate_order, wanted[n]) - spec->gate_order;

      parts[n] = mop_narrow (b, weights, 1, place * hidden, (place + 1) * hidden);
    }
  return mop_concat (b, parts, n, 1);
}

static void
check_shape (MopBuilder *b, const char *name, const MopValue *value, MopShape wanted)
{
  MopShapeBuffer merged;

  if (value && !mop_shape_merge (value->shape, wanted, &merged))
    {
      g_autoptr (GString) text = g_string_new (NULL);

      mop_shape_append_to_string (wanted, text);
      mop_fail (b, "the %s should be [%s], not %s", name, text->str, mop_type_text (b, value));
    }
}

static gboolean
check_shapes (MopBuilder *b, const MopValue *x, const MopRecurrenceSpec *spec, gint64 hidden)
{
  MopDim d = mop_dim (count_directions (spec)), h = mop_dim (hidden), batch = mop_dim_of (x, 0);
  MopDim rows = mop_dim ((gint64)strlen (cells[spec->cell].gates) * hidden);

  check_shape (b, "input", x, MOP_SHAPE (batch, mop_dim_any (), mop_dim_any ()));
  check_shape (b, "weights", spec->w, MOP_SHAPE (d, rows, mop_dim_of (x, 2)));
  check_shape (b, "recurrent weights", spec->r, MOP_SHAPE (d, rows, h));
  check_shape (b, "bias", spec->bias, MOP_SHAPE (d, rows));
  check_shape (b, "recurrent bias", spec->recurrent_bias, MOP_SHAPE (d, rows));
  check_shape (b, "peepholes", spec->peepholes, MOP_SHAPE (d, mop_dim (3 * hidden)));
  check_shape (b, "initial state", spec->h, MOP_SHAPE (batch, d, h));
  check_shape (b, "initial cell", spec->c, MOP_SHAPE (batch, d, h));
  check_shape (b, "lengths", spec->lengths, MOP_SHAPE (batch));
  return !mop_builder_failed (b);
}

/* Exporters often fill the lengths with the size of the time axis. */
static gboolean
all_are_full (MopBuilder *b, MopValue *lengths, MopValue *x)
{
  MopDim elements[MOP_SMALL_COUNT], time = mop_dim_of (x, 1);
  gboolean always = TRUE;

  while (mop_value_is (lengths, MOP_OP_Broadcast) || mop_value_is (lengths, MOP_OP_Tile)
         || mop_value_is (lengths, MOP_OP_Convert))
    lengths = mop_input (lengths->node, 0);

  gint n = mop_value_get_elements (lengths, elements);

  for (gint i = 0; i < n; i++)
    if (!mop_dim_equal (elements[i], time))
      return FALSE;
    else
      always &= mop_dim_same (elements[i], time);
  if (!always)
    mop_rely_on (b, mop_equal (b, mop_cast (b, lengths, MOP_I64), mop_size (b, x, 1)));
  return n > 0;
}

/* A state of a static batch is broadcast to a dynamic one. */
static MopValue *
initial_state (MopBuilder *b, MopValue *x, MopValue *given, guint n_directions, gint64 hidden)
{
  if (given
      && (!mop_dim_is_static (mop_dim_of (given, 0)) || mop_dim_is_static (mop_dim_of (x, 0))))
    return given;
  return mop_broadcast (
      b, given ? given : mop_scalar_like (b, x, 0),
      MOP_CONCAT (b, 0, mop_sizes (b, x, MOP_INTS (0)), MOP_VECTOR (b, n_directions, hidden)),
      MOP_BROADCAST_NUMPY);
}

static void
complete (MopBuilder *b, MopValue *x, MopRecurrenceSpec *spec, gint64 hidden)
{
  guint n_directions = count_directions (spec);
  gint64 rows = (gint64)strlen (cells[spec->cell].gates) * hidden;
  MopValue *no_bias = mop_full (b, MOP_VECTOR (b, n_directions, rows), x->dtype, 0);

  spec->w = reorder_gates (b, spec->w, spec, hidden);
  spec->r = reorder_gates (b, spec->r, spec, hidden);
  spec->bias = spec->bias ? reorder_gates (b, spec->bias, spec, hidden) : no_bias;
  spec->recurrent_bias =
      spec->recurrent_bias ? reorder_gates (b, spec->recurrent_bias, spec, hidden) : no_bias;
  spec->h = initial_state (b, x, spec->h, n_directions, hidden);
  spec->c =
      spec->cell == MOP_CELL_LSTM ? initial_state (b, x, spec->c, n_directions, hidden) : NULL;
  if (spec->lengths && all_are_full (b, spec->lengths, x))
    spec->lengths = NULL;
  for (guint d = 0; d < n_directions; d++)
    for (guint i = 0; i < 3; i++)
      if (spec->activations[d][i].kind == MOP_ACTIVATION_DEFAULT)
        spec->activations[d][i].kind = cells[spec->cell].activations[i];
}

/* The IR's sequence ops */

/* The runtime's kernel takes only the usual cell, and at dynamic shapes it ignores the lengths. */
static gboolean
suits_sequence_op (const MopRecurrenceSpec *spec)
{
  MopActivationKind first = spec->activations[0][0].kind;

  for (guint d = 0; d < count_directions (spec); d++)
    for (guint i = 0; i < 3; i++)
      {
        gboolean is_free = spec->cell == MOP_CELL_RNN && i == 0 && first <= MOP_ACTIVATION_RELU;

        if (spec->activations[d][i].kind != (is_free ? first : cells[spec->cell].activations[i]))
          return FALSE;
      }
  return !spec->lengths && !spec->peepholes && !spec->couple_gates && spec->clip == 0
         && spec->cell_clip == 0 && spec->h_step == 0 && !spec->round_factor
         && mop_value_is_constant (spec->w) && mop_value_is_constant (spec->r)
         && mop_value_is_constant (spec->bias) && mop_value_is_constant (spec->recurrent_bias);
}

static MopValue *
join_biases (MopBuilder *b, const MopRecurrenceSpec *spec, gint64 hidden)
{
  MopValue *sum = mop_add (b, spec->bias, spec->recurrent_bias);

  if (spec->cell == MOP_CELL_GRU && spec->linear_before_reset)
    sum = MOP_CONCAT (b, 1, mop_narrow (b, sum, 1, 0, 2 * hidden),
                      mop_narrow (b, spec->bias, 1, 2 * hidden, 3 * hidden),
                      mop_narrow (b, spec->recurrent_bias, 1, 2 * hidden, 3 * hidden));
  return mop_materialize (b, sum);
}

static MopRecurrence
build_sequence_op (MopBuilder *b, MopValue *x, const MopRecurrenceSpec *spec, gint64 hidden)
{
  static const char *const names[] = {
    [MOP_ACTIVATION_SIGMOID] = "sigmoid",
    [MOP_ACTIVATION_TANH] = "tanh",
    [MOP_ACTIVATION_RELU] = "relu",
  };
  MopValue *lengths =
      mop_broadcast (b, mop_size (b, x, 1), mop_sizes (b, x, MOP_INTS (0)), MOP_BROADCAST_NUMPY);
  MopValue *bias = join_biases (b, spec, hidden), *y;

  if (spec->cell == MOP_CELL_LSTM)
    y = mop_lstm_sequence (b, x, spec->h, spec->c, lengths, spec->w, spec->r, bias, hidden,
                           MOP_STRINGS ("sigmoid", "tanh", "tanh"), 0, spec->direction);
  else if (spec->cell == MOP_CELL_GRU)
    y = mop_gru_sequence (b, x, spec->h, lengths, spec->w, spec->r, bias, hidden,
                          MOP_STRINGS ("sigmoid", "tanh"), 0, spec->direction,
                          spec->linear_before_reset);
  else
    y = mop_rnn_sequence (b, x, spec->h, lengths, spec->w, spec->r, bias, hidden,
                          MOP_STRINGS (names[spec->activations[0][0].kind]), 0, spec->direction);
  return (MopRecurrence){ y, mop_sibling (b, y, 1), spec->c ? mop_sibling (b, y, 2) : NULL };
}

MopRecurrence
mop_lower_recurrence (MopBuilder *b, MopValue *x, const MopRecurrenceSpec *spec)
{
  MopRecurrenceSpec full = *spec;
  gint64 hidden = mop_size_of (full.r, 2);

  if (hidden < 1 || hidden > G_MAXINT32 || !check_shapes (b, x, &full, hidden))
    {
      MopValue *poison = mop_refuse (b, "the recurrent weights %s do not give the hidden size",
                                     mop_type_text (b, full.r));

      return (MopRecurrence){ poison, poison, poison };
    }
  complete (b, x, &full, hidden);
  if (suits_sequence_op (&full))
    return build_sequence_op (b, x, &full, hidden);

  MopRecurrence ahead = mop_recurrence_loop (b, x, &full, 0);

  if (full.direction != MOP_BIDIRECTIONAL)
    return ahead;

  MopRecurrence back = mop_recurrence_loop (b, x, &full, 1);

  return (MopRecurrence){ MOP_CONCAT (b, 1, ahead.y, back.y), MOP_CONCAT (b, 1, ahead.h, back.h),
                          full.c ? MOP_CONCAT (b, 1, ahead.c, back.c) : NULL };
}
