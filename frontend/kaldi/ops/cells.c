/* One frame's step of each recurrent cell, and attention over a few frames. */
#include "frontend/kaldi/net.h"

#define NNET1_CELL_CLIP 50

/* Cuts the last axis of @x into parts of @sizes. */
static void
cut (MopBuilder *b, MopValue *x, MopInts sizes, MopValue **parts)
{
  MopValue *axis = mop_index (b, -1);
  MopValue *first = mop_variadic_split (b, x, axis, mop_vector (b, sizes));

  for (guint i = 0; i < sizes.n; i++)
    parts[i] = mop_sibling (b, first, i);
}

typedef struct
{
  MopValue *part, *peephole;
  MopValue *scale; /* may be NULL */
} Gate;

static MopValue *
open_gate (MopBuilder *b, Gate gate, MopValue *cell)
{
  MopValue *opening =
      mop_sigmoid (b, mop_add (b, gate.part, mop_multiply (b, cell, gate.peephole)));

  return gate.scale ? mop_multiply (b, opening, gate.scale) : opening;
}

/* Advances *@cell through the gates i, f and o, and returns the output. */
static MopValue *
step_lstm (MopBuilder *b, const Gate *gates, MopValue *candidate, gdouble clip, MopValue **cell)
{
  MopValue *kept = mop_multiply (b, open_gate (b, gates[1], *cell), *cell);
  MopValue *admitted = open_gate (b, gates[0], *cell);

  *cell = mop_add (b, kept, mop_multiply (b, admitted, mop_tanh (b, candidate)));
  if (clip > 0)
    *cell = mop_clamp (b, *cell, -clip, clip);

  MopValue *shown = open_gate (b, gates[2], *cell);

  return mop_multiply (b, shown, mop_tanh (b, *cell));
}

static MopValue *
lstm_nonlinearity (MopBuilder *b, MopCall *call)
{
  MopValue *peepholes = mop_kaldi_matrix (call, "Params"), *parts[8] = { NULL };
  gint64 n = mop_size_of (peepholes, 1);
  Gate gates[3];

  cut (b, mop_arg (call, 0),
       mop_get_bool (call, "UseDropout", FALSE) ? MOP_INTS (n, n, n, n, n, 1, 1, 1)
                                                : MOP_INTS (n, n, n, n, n),
       parts);
  if (mop_size_of (peepholes, 0) != G_N_ELEMENTS (gates))
    return mop_fail (b, "the peepholes are %s", mop_type_text (b, peepholes));
  for (guint i = 0; i < G_N_ELEMENTS (gates); i++)
    gates[i] =
        (Gate){ parts[i < 2 ? i : 3], mop_take (b, peepholes, mop_index (b, i), 0), parts[5 + i] };

  MopValue *output = step_lstm (b, gates, parts[2], 0, &parts[4]);

  return MOP_CONCAT (b, 1, parts[4], output);
}

/* The name of nnet1's array @index of this direction. */
static const char *
array (MopCall *call, gint64 index)
{
  return mop_raw_printf (call->model, "%" G_GINT64_FORMAT,
                         mop_need_int (call, "FirstArray") + index);
}

/* x * arrays[0] + past * arrays[1] + arrays[2] */
static MopValue *
mix (MopBuilder *b, MopCall *call, MopValue *past)
{
  MopValue *weights = mop_kaldi_matrix (call, array (call, 0));
  MopValue *present =
      mop_kaldi_affine (b, mop_arg (call, 0), weights, mop_kaldi_vector (call, array (call, 2)));

  return mop_add (b, present,
                  mop_kaldi_affine (b, past, mop_kaldi_matrix (call, array (call, 1)), NULL));
}

static MopValue *
recurrent (MopBuilder *b, MopCall *call)
{
  return mop_tanh (b, mix (b, call, mop_arg (call, 1)));
}

/* Operand 1 and the result hold the cells and then the projection. */
static MopValue *
lstm_projected (MopBuilder *b, MopCall *call)
{
  gint64 n = mop_need_int (call, "CellDim");
  MopValue *past[2], *parts[4];
  Gate gates[3];

  cut (b, mop_arg (call, 1), MOP_INTS (n, -1), past);
  cut (b, mix (b, call, past[1]), MOP_INTS (n, n, n, n), parts);
  for (guint i = 0; i < G_N_ELEMENTS (gates); i++)
    gates[i] = (Gate){ parts[1 + i], mop_kaldi_vector (call, array (call, 3 + i)) };

  MopValue *output =
      step_lstm (b, gates, parts[0], mop_get_float (call, "CellClip", NNET1_CELL_CLIP), &past[0]);

  return MOP_CONCAT (b, 1, past[0],
                     mop_kaldi_affine (b, output, mop_kaldi_matrix (call, array (call, 6)), NULL));
}

static MopValue *
finish_gru (MopBuilder *b, MopValue *update, MopValue *candidate, MopValue *cell)
{
  MopValue *h = mop_tanh (b, candidate);

  return MOP_CONCAT (b, 1, h, mop_add (b, h, mop_multiply (b, update, mop_subtract (b, cell, h))));
}

/* z, r, the candidate's part, the last cell and, if it is projected, the last projection. */
static MopValue *
gru_nonlinearity (MopBuilder *b, MopCall *call)
{
  gint64 n = mop_need_int (call, "CellDim"), r = mop_need_int (call, "RecurrentDim");
  MopValue *parts[5];

  cut (b, mop_arg (call, 0), r == n ? MOP_INTS (n, r, n, n) : MOP_INTS (n, r, n, n, r), parts);

  MopValue *reset = mop_multiply (b, parts[1], parts[r == n ? 3 : 4]);

  return finish_gru (
      b, parts[0],
      mop_add (b, parts[2], mop_kaldi_affine (b, reset, mop_kaldi_matrix (call, "w_h"), NULL)),
      parts[3]);
}

static MopValue *
output_gru_nonlinearity (MopBuilder *b, MopCall *call)
{
  gint64 n = mop_need_int (call, "CellDim");
  MopValue *parts[3];

  cut (b, mop_arg (call, 0), MOP_INTS (n, n, n), parts);
  return finish_gru (
      b, parts[0],
      mop_add (b, parts[1], mop_multiply (b, parts[2], mop_kaldi_vector (call, "w_h"))), parts[2]);
}

/* The frames have been appended. Each head holds a key, a value, a query and a bias for each frame.
 */
static MopValue *
restricted_attention (MopBuilder *b, MopCall *call)
{
  gint64 present = mop_need_int (call, "NumLeftInputs"),
         n_frames = present + 1 + mop_need_int (call, "NumRightInputs");
  gint64 n_keys = mop_need_int (call, "KeyDim");
  MopValue *x = mop_kaldi_rows (b, mop_arg (call, 0),
                                MOP_INTS (n_frames, mop_need_int (call, "NumHeads"), -1)),
           *parts[4];

  cut (b, mop_permute (b, x, MOP_INTS (0, 2, 1, 3)),
       MOP_INTS (n_keys, mop_need_int (call, "ValueDim"), n_keys, n_frames), parts);

  MopValue *query = mop_narrow (b, parts[2], 2, present, present + 1);
  MopValue *scores = mop_affine (b, mop_matmul (b, query, parts[0], FALSE, TRUE),
                                 mop_need_float (call, "KeyScale"), 0);
  MopValue *weights =
      mop_softmax (b, mop_add (b, scores, mop_narrow (b, parts[3], 2, present, present + 1)), -1);
  MopValue *y = mop_matmul (b, weights, parts[1], FALSE, FALSE);

  return mop_lower_rows (
      b, mop_get_bool (call, "OutputContext", FALSE) ? MOP_CONCAT (b, -1, y, weights) : y);
}

/* Each direction of a BLSTM leaves the arrays of the other unread. */
#define BOTH_DIRECTIONS .harmless = "0 1* 2 3 4 5 6 7 8 9"

const MopTranslator mop_kaldi_cells[] = {
  { "BlstmProjected", 1, lstm_projected, BOTH_DIRECTIONS },
  { "BlstmProjectedStreams", 1, lstm_projected, BOTH_DIRECTIONS },
  { "GruNonlinearityComponent", 3, gru_nonlinearity },
  { "LstmNonlinearityComponent", 3, lstm_nonlinearity },
  { "LstmProjected", 1, lstm_projected },
  { "LstmProjectedStreams", 1, lstm_projected },
  { "OutputGruNonlinearityComponent", 3, output_gru_nonlinearity },
  { "RecurrentComponent", 1, recurrent },
  { "RestrictedAttentionComponent", 3, restricted_attention,
    .harmless = "StatsCount EntropyStats PosteriorStats" },
  { NULL },
};
