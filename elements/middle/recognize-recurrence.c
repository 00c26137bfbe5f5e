/* A Loop that steps an LSTM, a GRU or a plain RNN along a sequence becomes the sequence op.
 *
 * Frameworks agree on the nonlinear part of a cell, which a pattern finds, and differ in how they
 * compute what goes into the gates: one product or several, of joined or separate operands, split
 * before or after a bias. So each of those is read as a sum, whatever its spelling.
 */
#include "core/rewrite/pattern.h"
#include "frontend/common/lower/recurrence.h"

#define MAX_SUM_DEPTH 8
/* The operands of a Loop, and the Parameters of its body, before what it carries. */
#define FIRST_OPERAND 2
#define FIRST_PARAMETER 1

typedef enum
{
  OF_X,
  OF_H,
  BIAS,
  OF_RESET_H, /* (reset * h) * weights */
  RESET_OF_H, /* reset * (h * weights) */
  RESET_BIAS, /* reset * bias */
  N_TERMS,
} Term;

/* Each term is a constant [rows, columns] of the graph around the Loop, or NULL. */
typedef struct
{
  MopValue *terms[N_TERMS];
} Sum;

typedef struct
{
  MopBuilder *b;
  const MopNode *loop;
  MopNodes parameters, results;
  guint n_carried, h_index;
  MopValue *h;        /* in the body */
  MopValue *sequence; /* around the Loop: [time, batch, in] */
  MopValue *reset;    /* what goes into a GRU's reset gate */
  MopRecurrenceSpec spec;
} Cell;

static MopValue *
parameter_at (const Cell *cell, guint index)
{
  return &cell->parameters.at[index]->outputs[0];
}

static MopValue *
result_at (const Cell *cell, guint index)
{
  return mop_input (cell->results.at[index], 0);
}

static gboolean
holds (const MopValue *value, gint64 number)
{
  gint64 held;

  return mop_value_is_constant (value) && mop_value_get_int (value, &held) && held == number;
}

/* Sums */

/* Whether @value is this turn's entry of the one sequence. */
static gboolean
is_step (Cell *cell, const MopValue *value)
{
  const MopNode *gather = value->node;
  const MopValue *index = gather->op == MOP_OP_Gather ? mop_input (gather, 1) : NULL;

  if (index && mop_value_is (index, MOP_OP_Convert) && index->dtype == MOP_I32)
    index = mop_input (index->node, 0);
  if (index != parameter_at (cell, 0) || !holds (mop_input (gather, 2), 0))
    return FALSE;
  for (guint i = FIRST_PARAMETER + cell->n_carried; i < cell->parameters.n; i++)
    if (parameter_at (cell, i) == mop_input (gather, 0))
      {
        MopValue *sequence = mop_input (cell->loop, i - FIRST_PARAMETER + FIRST_OPERAND);

        cell->sequence = cell->sequence ? cell->sequence : sequence;
        return cell->sequence == sequence;
      }
  return FALSE;
}

/* What the reset gate multiplies in @value, or NULL. */
static MopValue *
get_reset (Cell *cell, const MopValue *value)
{
  for (guint i = 0; i < 2 && mop_value_is (value, MOP_OP_Multiply); i++)
    {
      const MopValue *gate = mop_input (value->node, i);

      if (mop_value_is (gate, MOP_OP_Sigmoid)
          && (!cell->reset || cell->reset == mop_input (gate->node, 0)))
        {
          cell->reset = mop_input (gate->node, 0);
          return mop_input (value->node, !i);
        }
    }
  return NULL;
}

static gboolean
add_term (Cell *cell, Sum *sum, Term term, MopValue *weights)
{
  sum->terms[term] = sum->terms[term] ? mop_add (cell->b, sum->terms[term], weights) : weights;
  return TRUE;
}

static gboolean
add_product (Cell *cell, Sum *sum, const MopValue *operand, MopValue *weights)
{
  if (operand == cell->h)
    return add_term (cell, sum, OF_H, weights);
  if (is_step (cell, operand))
    return add_term (cell, sum, OF_X, weights);
  return get_reset (cell, operand) == cell->h && add_term (cell, sum, OF_RESET_H, weights);
}

static gboolean
add_bias (Cell *cell, Sum *sum, const MopValue *bias, gint64 width)
{
  MopDim count = mop_shape_count (bias->shape);
  MopValue *column;

  if (!mop_value_is (bias, MOP_OP_Const)
      || (count.max != 1 && (count.max != width || mop_size_of (bias, -1) != width)))
    return FALSE;
  column =
      mop_reshape (cell->b, mop_const (cell->b, bias->tensor), MOP_VECTOR (cell->b, -1, 1), FALSE);
  return add_term (
      cell, sum, BIAS,
      mop_broadcast (cell->b, column, MOP_VECTOR (cell->b, width, 1), MOP_BROADCAST_NUMPY));
}

static gboolean
add_layer (Cell *cell, Sum *sum, const MopNode *layer)
{
  const MopValue *x = mop_input (layer, 0), *bias = mop_input (layer, 2);
  MopValue *weights = mop_input (layer, 1);
  gint64 first = 0;

  if (!mop_value_is (weights, MOP_OP_Const)
      || (bias && !add_bias (cell, sum, bias, mop_size_of (weights, 0))))
    return FALSE;
  weights = mop_const (cell->b, weights->tensor);
  if (!mop_value_is (x, MOP_OP_Concat) || x->node->n_inputs != 2
      || MOP_ATTRS (x->node, Concat)->axis % 2 == 0)
    return add_product (cell, sum, x, weights);

  for (guint i = 0; i < 2; i++)
    {
      const MopValue *part = mop_input (x->node, i);
      gint64 width = mop_size_of (part, 1);

      if (width < 1
          || !add_product (cell, sum, part, mop_narrow (cell->b, weights, 1, first, first + width)))
        return FALSE;
      first += width;
    }
  return TRUE;
}

/* Where the columns of @value start in the first operand of its node, if it is a run of them. */
static gint64
find_columns (const MopValue *value)
{
  const MopNode *node = value->node;
  gint64 axis = 0, first = 0;

  if (node->op == MOP_OP_Split || node->op == MOP_OP_VariadicSplit)
    {
      mop_value_get_int (mop_input (node, 1), &axis);
      for (guint i = 0; i < value->index && axis % 2 != 0; i++)
        first += MAX (mop_size_of (&node->outputs[i], 1), 0);
    }
  else if (node->op == MOP_OP_Slice && holds (mop_input (node, 3), 1)
           && mop_value_get_int (mop_input (node, 1), &first))
    mop_value_get_int (mop_input (node, 4), &axis);
  return axis % 2 != 0 && mop_size_of (mop_input (node, 0), 1) > 0 ? first : -1;
}

static gboolean
add_sum (Cell *cell, Sum *sum, const MopValue *value, gint64 width, guint depth)
{
  const MopNode *node = value->node;
  gint64 first;
  Sum inner = { 0 };

  if (node->op == MOP_OP_Const)
    return add_bias (cell, sum, value, width);
  if (depth > MAX_SUM_DEPTH || mop_rank (value) != 2 || mop_size_of (value, 1) != width)
    return FALSE;
  if (node->op == MOP_OP_FullyConnected)
    return add_layer (cell, sum, node);
  if (node->op == MOP_OP_Add)
    return add_sum (cell, sum, mop_input (node, 0), width, depth + 1)
           && add_sum (cell, sum, mop_input (node, 1), width, depth + 1);

  if (get_reset (cell, value))
    {
      if (!add_sum (cell, &inner, get_reset (cell, value), width, depth + 1) || !inner.terms[OF_H]
          || inner.terms[OF_X] || inner.terms[OF_RESET_H] || inner.terms[RESET_OF_H])
        return FALSE;
      return add_term (cell, sum, RESET_OF_H, inner.terms[OF_H])
             && (!inner.terms[BIAS] || add_term (cell, sum, RESET_BIAS, inner.terms[BIAS]));
    }

  first = find_columns (value);
  if (first < 0
      || !add_sum (cell, &inner, mop_input (node, 0), mop_size_of (mop_input (node, 0), 1),
                   depth + 1))
    return FALSE;
  for (Term term = 0; term < N_TERMS; term++)
    if (inner.terms[term])
      add_term (cell, sum, term, mop_narrow (cell->b, inner.terms[term], 0, first, first + width));
  return TRUE;
}

/* Gates */

/* Adds a gate to the spec. Its one term with h must be @recurrent. */
static gboolean
append_gate (Cell *cell, const Sum *sum, Term recurrent)
{
  MopBuilder *b = cell->b;
  MopValue *zeros = mop_full (b, MOP_VECTOR (b, mop_size_of (cell->h, 1), 1), cell->h->dtype, 0);
  MopValue *parts[] = { sum->terms[OF_X], sum->terms[recurrent], sum->terms[BIAS],
                        sum->terms[RESET_BIAS] };
  MopValue **stacks[] = { &cell->spec.w, &cell->spec.r, &cell->spec.bias,
                          &cell->spec.recurrent_bias };

  if (!parts[0] || !parts[1]
      || !!sum->terms[OF_H] + !!sum->terms[OF_RESET_H] + !!sum->terms[RESET_OF_H] > 1)
    return FALSE;
  for (guint i = 0; i < G_N_ELEMENTS (parts); i++)
    {
      MopValue *part = parts[i] ? parts[i] : zeros;

      *stacks[i] = *stacks[i] ? MOP_CONCAT (b, 0, *stacks[i], part) : part;
    }
  return TRUE;
}

static gboolean
read_sum (Cell *cell, const MopValue *value, Sum *sum)
{
  *sum = (Sum){ 0 };
  return add_sum (cell, sum, value, mop_size_of (cell->h, 1), 0);
}

static gboolean
read_gate (Cell *cell, const MopValue *value)
{
  Sum sum;

  return read_sum (cell, value, &sum) && append_gate (cell, &sum, OF_H);
}

static Cell *
begin (MopMatch *m, MopCellKind kind)
{
  Cell *cell = m->user_data;

  cell->sequence = cell->reset = NULL;
  cell->spec = (MopRecurrenceSpec){ kind };
  return cell;
}

static gboolean
accept_lstm (MopMatch *m)
{
  Cell *cell = begin (m, MOP_CELL_LSTM);
  guint c_index = !cell->h_index;

  return mop_bound (m, "c") == parameter_at (cell, FIRST_PARAMETER + c_index)
         && mop_shape_equal (
             mop_shape_slice (mop_bound (m, "c")->shape, 1, mop_rank (mop_bound (m, "c"))),
             mop_shape_slice (cell->h->shape, 1, 2))
         && mop_bound (m, "next") == result_at (cell, 1 + c_index)
         && read_gate (cell, mop_bound (m, "f")) && read_gate (cell, mop_bound (m, "i"))
         && read_gate (cell, mop_bound (m, "g")) && read_gate (cell, mop_bound (m, "o"));
}

static gboolean
accept_gru (MopMatch *m)
{
  Cell *cell = begin (m, MOP_CELL_GRU);
  Sum candidate;

  if (mop_bound (m, "h") != cell->h || !read_sum (cell, mop_bound (m, "n"), &candidate)
      || !cell->reset)
    return FALSE;
  cell->spec.linear_before_reset = candidate.terms[RESET_OF_H] != NULL;
  return read_gate (cell, mop_bound (m, "u")) && read_gate (cell, cell->reset)
         && append_gate (cell, &candidate,
                         cell->spec.linear_before_reset ? RESET_OF_H : OF_RESET_H);
}

static gboolean
accept_rnn (MopMatch *m)
{
  Cell *cell = begin (m, MOP_CELL_RNN);

  cell->spec.activations[0][0].kind =
      m->root->op == MOP_OP_Tanh ? MOP_ACTIVATION_TANH : MOP_ACTIVATION_RELU;
  return read_gate (cell, mop_bound (m, "sum"));
}

/* Each gives the next h. */
static const struct
{
  guint n_states;
  const char *pattern;
  gboolean (*accept) (MopMatch *m);
} cells[] = {
  { 2,
    "Multiply(Sigmoid*(o), Tanh*(next:Add*(Multiply*(Sigmoid*(f), c), Multiply*(Sigmoid*(i), "
    "Tanh*(g)))))",
    accept_lstm },
  { 1, "Add(Multiply*(z:Sigmoid*(u), h), Multiply*(Subtract*(1, z), Tanh*(n)))", accept_gru },
  { 1, "Add(next:Tanh*(n), Multiply*(Sigmoid*(u), Subtract*(h, next)))", accept_gru },
  { 1, "Tanh|Relu(sum)", accept_rnn },
};

static gboolean
match_cell (Cell *cell)
{
  MopValue *next = result_at (cell, 1 + cell->h_index);

  cell->h = parameter_at (cell, FIRST_PARAMETER + cell->h_index);
  if (mop_rank (cell->h) != 2 || mop_size_of (cell->h, 1) < 1 || cell->h->dtype != MOP_F32)
    return FALSE;
  for (guint i = 1 + cell->n_carried; i < cell->results.n; i++)
    {
      const MopNode *row = result_at (cell, i)->node;

      if (row->op != MOP_OP_Unsqueeze || mop_input (row, 0) != next
          || !holds (mop_input (row, 1), 0))
        return FALSE;
    }
  for (guint i = 0; i < G_N_ELEMENTS (cells); i++)
    if (cells[i].n_states == cell->n_carried
        && mop_match (&(MopMatch){ mop_pattern_get (cells[i].pattern, NULL), next->node,
                                   cells[i].accept, cell }))
      return TRUE;
  return FALSE;
}

/* The sequence op */

static MopValue *
first_state (const Cell *cell, guint index)
{
  MopValue *state = mop_input (cell->loop, FIRST_OPERAND + index);

  if (!mop_dim_equal (mop_dim_of (state, 0), mop_dim_of (cell->sequence, 1)))
    state =
        mop_broadcast (cell->b, state,
                       MOP_CONCAT (cell->b, 0, mop_sizes (cell->b, cell->sequence, MOP_INTS (1)),
                                   MOP_VECTOR (cell->b, 1)),
                       MOP_BROADCAST_BIDIRECTIONAL);
  return mop_add_axes (cell->b, state, MOP_INTS (1));
}

static MopRecurrence
build (MopBuilder *b, const Cell *cell, MopDim n_turns)
{
  MopRecurrenceSpec spec = cell->spec;
  MopValue *x = cell->sequence, *zero = MOP_VECTOR (b, 0);

  if (!mop_dim_same (n_turns, mop_dim_of (x, 0)))
    x = mop_slice (b, x, zero, mop_as_vector (b, mop_cast (b, mop_input (cell->loop, 0), MOP_I64)),
                   MOP_VECTOR (b, 1), zero);
  spec.w = mop_add_axes (b, spec.w, MOP_INTS (0));
  spec.r = mop_add_axes (b, spec.r, MOP_INTS (0));
  spec.bias = mop_reshape (b, spec.bias, MOP_VECTOR (b, 1, -1), FALSE);
  spec.recurrent_bias = mop_reshape (b, spec.recurrent_bias, MOP_VECTOR (b, 1, -1), FALSE);
  spec.h = first_state (cell, cell->h_index);
  spec.c = cell->n_carried == 2 ? first_state (cell, !cell->h_index) : NULL;
  return mop_lower_recurrence (b, mop_permute (b, x, MOP_INTS (1, 0, 2)), &spec);
}

static MopValue *
replace_loop (MopBuilder *b, const MopMatch *m)
{
  MopNode *loop = mop_root (m);
  MopGraph *body = mop_node_get_body (loop, 0);
  Cell cell = { b, loop, mop_graph_get_parameters (body), mop_graph_get_results (body),
                MOP_ATTRS (loop, Loop)->n_carried };
  g_autofree MopValue **outputs = g_new (MopValue *, loop->n_outputs);
  MopDim n_turns[MOP_SMALL_COUNT];
  MopRecurrence built;

  if (!holds (mop_input (loop, 1), TRUE) || !holds (result_at (&cell, 0), TRUE)
      || mop_value_get_elements (mop_input (loop, 0), n_turns) != 1
      || mop_dim_sign (*n_turns) == MOP_ANY_SIGN)
    return mop_decline (m, "the number of iterations is not known beforehand");
  if (mop_graph_count (body, MOP_OP_Assume) > 0)
    return mop_decline (m, "the body relies on sizes");
  while (cell.n_carried <= 2 && cell.h_index < cell.n_carried && !match_cell (&cell))
    cell.h_index++;
  if (cell.n_carried > 2 || cell.h_index == cell.n_carried)
    return mop_decline (m, "the body is not a plain recurrent cell");

  built = build (b, &cell, *n_turns);
  for (guint i = 0; i < loop->n_outputs; i++)
    {
      outputs[i] = mop_drop_axes (b,
                                  i >= cell.n_carried ? built.y
                                  : i == cell.h_index ? built.h
                                                      : built.c,
                                  MOP_INTS (1));
      if (i >= cell.n_carried)
        outputs[i] = mop_permute (b, outputs[i], MOP_INTS (1, 0, 2));
    }
  return mop_replace_outputs (b, loop, outputs);
}

MOP_DEFINE_PASS (recognize_recurrence, "recognize-recurrence",
                 "Turn a Loop over a recurrent cell into an LSTM, GRU or RNN sequence",
                 MOP_RULES ({ "Loop(...)", replace_loop }));
