#include "core/ops/checks.h"

typedef struct
{
  guint n_gates, n_states;
} Cell;

static gboolean
check_activations (MopBuilder *b, const MopNode *node, const Cell *cell)
{
  static const char *const known[] = { "sigmoid", "tanh", "relu", NULL };
  MopStrings names = MOP_ATTRS (node, RNNCell)->activations;
  guint wanted = MAX (cell->n_gates - 1, 1);

  if (names.n != wanted)
    return mop_infer_fail (b, node, "it takes %u activations, not %u", wanted, names.n);
  for (guint i = 0; i < names.n; i++)
    if (!g_strv_contains (known, names.at[i]))
      return mop_infer_fail (b, node, "there is no activation '%s'", names.at[i]);
  return TRUE;
}

static gboolean
has_recurrent_bias (const MopNode *node)
{
  return (node->op == MOP_OP_GRUCell && MOP_ATTRS (node, GRUCell)->linear_before_reset)
         || (node->op == MOP_OP_GRUSequence && MOP_ATTRS (node, GRUSequence)->linear_before_reset);
}

/* The last three operands. @n_directions is 0 for a cell. */
static gboolean
check_weights (MopBuilder *b, const MopNode *node, const Cell *cell, gint n_directions)
{
  gint64 hidden = MOP_ATTRS (node, RNNCell)->hidden_size, rows = cell->n_gates * hidden;
  guint w = node->n_inputs - 3, r = w + 1, bias = w + 2;
  MopDim features = mop_input_dim (node, 0, -1);

  for (guint i = w; i <= bias; i++)
    {
      gint rank = (n_directions > 0) + (i == bias ? 1 : 2);

      if (!mop_check_rank (b, node, i, rank, rank) || !mop_check_same_dtype (b, node, i, 0)
          || (n_directions > 0 && !mop_check_size (b, node, i, 0, n_directions)))
        return FALSE;
    }
  return mop_check_size (b, node, w, -2, rows) && mop_check_dim (b, node, w, -1, &features)
         && mop_check_size (b, node, r, -2, rows) && mop_check_size (b, node, r, -1, hidden)
         && mop_check_size (b, node, bias, -1, rows + (has_recurrent_bias (node) ? hidden : 0));
}

static gboolean
check_states (MopBuilder *b, const MopNode *node, const Cell *cell, gint n_directions,
              MopDim *batch)
{
  gint rank = n_directions > 0 ? 3 : 2;
  guint lengths = cell->n_states + 1;

  if (!mop_check_rank (b, node, 0, rank, rank) || !mop_check_floats (b, node, 0))
    return FALSE;
  for (guint i = 1; i <= cell->n_states; i++)
    if (!mop_check_rank (b, node, i, rank, rank) || !mop_check_same_dtype (b, node, i, 0)
        || !mop_check_dim (b, node, i, 0, batch)
        || !mop_check_size (b, node, i, -1, MOP_ATTRS (node, RNNCell)->hidden_size)
        || (n_directions > 0 && !mop_check_size (b, node, i, 1, n_directions)))
      return FALSE;
  return n_directions == 0
         || (mop_check_rank (b, node, lengths, 1, 1) && mop_check_integers (b, node, lengths)
             && mop_check_dim (b, node, lengths, 0, batch));
}

static void
recurrent_infer (MopBuilder *b, MopNode *node)
{
  const Cell *cell = mop_node_info (node)->data;
  MopDType dtype = mop_input (node, 0)->dtype;
  MopDim batch = mop_input_dim (node, 0, 0);
  MopDim hidden = mop_dim (MOP_ATTRS (node, RNNCell)->hidden_size);
  gboolean is_sequence = node->n_outputs > cell->n_states;
  gint n_directions = 0;

  if (is_sequence)
    n_directions = MOP_ATTRS (node, RNNSequence)->direction == MOP_BIDIRECTIONAL ? 2 : 1;
  if (!mop_check_count (b, node, "hidden_size", hidden.min, 1) || !check_activations (b, node, cell)
      || !check_states (b, node, cell, n_directions, &batch)
      || !check_weights (b, node, cell, n_directions))
    return;

  if (is_sequence)
    mop_infer_output (
        b, node, 0, dtype,
        MOP_SHAPE (batch, mop_dim (n_directions), mop_input_dim (node, 0, 1), hidden));
  for (guint i = is_sequence; i < node->n_outputs; i++)
    mop_infer_output (b, node, i, dtype,
                      is_sequence ? MOP_SHAPE (batch, mop_dim (n_directions), hidden)
                                  : MOP_SHAPE (batch, hidden));
}

static void
ctc_decoder_infer (MopBuilder *b, MopNode *node)
{
  MopDim time = mop_input_dim (node, 0, 0), batch = mop_input_dim (node, 0, 1);

  if (mop_check_ranks (b, node, "32") && mop_check_floats (b, node, 0)
      && mop_check_dim (b, node, 1, 0, &time) && mop_check_dim (b, node, 1, 1, &batch))
    mop_infer_output (b, node, 0, mop_input (node, 0)->dtype,
                      MOP_SHAPE (batch, time, mop_dim (1), mop_dim (1)));
}

/* Logits and their lengths, then integers. */
static gboolean
check_ctc_operands (MopBuilder *b, const MopNode *node, const char *ranks, MopDim *batch)
{
  for (guint i = 1; i < node->n_inputs; i++)
    if (!mop_check_integers (b, node, i))
      return FALSE;
  *batch = mop_input_dim (node, 0, 0);
  return mop_check_ranks (b, node, ranks) && mop_check_floats (b, node, 0)
         && mop_check_dim (b, node, 1, 0, batch);
}

static void
ctc_seq_len_infer (MopBuilder *b, MopNode *node)
{
  const MopCTCGreedyDecoderSeqLenAttrs *attrs = node->attrs;
  MopDim batch;

  if (!check_ctc_operands (b, node, "31", &batch) || !mop_check_rank (b, node, 2, 0, 1)
      || !mop_check_index_type (b, node, attrs->classes_index_type)
      || !mop_check_index_type (b, node, attrs->sequence_length_type))
    return;
  mop_infer_output (b, node, 0, attrs->classes_index_type,
                    MOP_SHAPE (batch, mop_input_dim (node, 0, 1)));
  mop_infer_output (b, node, 1, attrs->sequence_length_type, MOP_SHAPE (batch));
}

static void
ctc_loss_infer (MopBuilder *b, MopNode *node)
{
  MopDim batch;

  if (check_ctc_operands (b, node, "31210", &batch) && mop_check_dim (b, node, 2, 0, &batch)
      && mop_check_dim (b, node, 3, 0, &batch))
    mop_infer_output (b, node, 0, mop_input (node, 0)->dtype, MOP_SHAPE (batch));
}

#include "core/ops/define.h"

#include "core/ops/recurrent.def"
