/* A recurrent layer spelt out, for the cells that the IR's sequence ops cannot compute. The product
 * with w is taken for all steps at once, before the Loop. */
#include "frontend/common/lower/recurrence-private.h"

typedef struct
{
  const MopRecurrenceSpec *spec;
  const MopActivation *activations;
  guint direction;
  gint64 hidden;

  MopBuilder *outer, *b; /* around the Loop, and of its body */
  MopValue *operands[12];
  guint n_operands;
} Step;

/* A Parameter of the body, fed with @value. */
static MopValue *
pass_in (Step *step, MopValue *value)
{
  step->operands[step->n_operands++] = value;
  return mop_parameter (step->b, value->dtype, value->shape, (MopStrings){ 0 }, NULL);
}

static MopValue *
of_direction (Step *step, MopValue *value, gint64 axis)
{
  return mop_take (step->outer, value, mop_index (step->outer, step->direction), axis);
}

/* This direction's share of some weights, inside the body. */
static MopValue *
weights (Step *step, MopValue *all)
{
  MopValue *own = of_direction (step, all, 0);

  return mop_value_is_constant (own) ? mop_const (step->b, own->tensor) : pass_in (step, own);
}

static MopValue *
gates (Step *step, MopValue *all, gint64 axis, gint64 first, gint64 count)
{
  return mop_narrow (step->b, all, axis, first * step->hidden, (first + count) * step->hidden);
}

static MopValue *
limit (MopBuilder *b, MopValue *x, gdouble clip)
{
  return clip > 0 ? mop_clamp (b, x, -clip, clip) : x;
}

static MopValue *
activate (Step *step, MopValue *x, guint which)
{
  return mop_lower_activation (step->b, limit (step->b, x, step->spec->clip),
                               step->activations[which]);
}

static MopValue *
project (MopBuilder *b, MopValue *x, MopValue *matrix, MopValue *bias)
{
  return mop_add (b, mop_matmul (b, x, matrix, FALSE, TRUE), bias);
}

static MopValue *
gru_step (Step *step, MopValue *input, MopValue *h, MopValue *r, MopValue *bias)
{
  MopBuilder *b = step->b;
  MopValue *from_state = project (b, h, gates (step, r, 0, 0, 2), gates (step, bias, 0, 0, 2));
  MopValue *both = activate (step, mop_add (b, gates (step, input, 1, 0, 2), from_state), 0);
  MopValue *update = gates (step, both, 1, 0, 1), *reset = gates (step, both, 1, 1, 1);
  gboolean late = step->spec->linear_before_reset;
  MopValue *memory = project (b, late ? h : mop_multiply (b, h, reset), gates (step, r, 0, 2, 1),
                              gates (step, bias, 0, 2, 1));

  if (late)
    memory = mop_multiply (b, memory, reset);

  MopValue *candidate = activate (step, mop_add (b, gates (step, input, 1, 2, 1), memory), 1);

  return mop_add (b, candidate, mop_multiply (b, update, mop_subtract (b, h, candidate)));
}

static MopValue *
lstm_gate (Step *step, MopValue *sums, gint64 gate, MopValue *peepholes, gint64 hole, MopValue *c)
{
  MopValue *x = gates (step, sums, 1, gate, 1);

  if (peepholes)
    x = mop_add (step->b, x, mop_multiply (step->b, c, gates (step, peepholes, 0, hole, 1)));
  return activate (step, x, 0);
}

static MopValue *
lstm_step (Step *step, MopValue *sums, MopValue **c)
{
  MopBuilder *b = step->b;
  MopValue *peepholes = step->spec->peepholes ? weights (step, step->spec->peepholes) : NULL;
  MopValue *admit = lstm_gate (step, sums, 1, peepholes, 0, *c);
  MopValue *keep = step->spec->couple_gates ? mop_affine (b, admit, -1, 1)
                                            : lstm_gate (step, sums, 0, peepholes, 2, *c);
  MopValue *candidate = activate (step, gates (step, sums, 1, 2, 1), 1);

  *c = mop_add (b, mop_multiply (b, keep, *c), mop_multiply (b, admit, candidate));
  *c = limit (b, *c, step->spec->cell_clip);

  MopValue *show = lstm_gate (step, sums, 3, peepholes, 1, *c);

  return mop_multiply (b, show, mop_lower_activation (b, *c, step->activations[2]));
}

/* Replaces the @state, h and perhaps c, by the next. */
static void
advance (Step *step, MopValue *input, MopValue **state)
{
  MopValue *r = weights (step, step->spec->r), *bias = weights (step, step->spec->recurrent_bias);

  if (step->spec->cell == MOP_CELL_GRU)
    {
      state[0] = gru_step (step, input, state[0], r, bias);
      return;
    }

  MopValue *sums = mop_add (step->b, input, project (step->b, state[0], r, bias));

  state[0] = step->spec->c ? lstm_step (step, sums, &state[1]) : activate (step, sums, 0);
}

static void
give (Step *step, MopValue *value)
{
  mop_result (step->b, value, (MopStrings){ 0 }, NULL);
}

/* @inputs is [time, batch, G * H] and @live, if there is one, [time, batch, 1]. */
static void
build_body (Step *step, MopValue *inputs, MopValue *live)
{
  MopBuilder *b = step->b;
  guint n_states = step->spec->c ? 2 : 1;
  MopValue *time = mop_parameter (b, MOP_I64, MOP_SCALAR_SHAPE, (MopStrings){ 0 }, NULL);
  MopValue *before[2] = { NULL }, *after[2] = { NULL };

  for (guint i = 0; i < n_states; i++)
    before[i] = after[i] =
        pass_in (step, of_direction (step, i ? step->spec->c : step->spec->h, 1));
  advance (step, mop_take (b, pass_in (step, inputs), time, 0), after);

  MopValue *shown = after[0];

  if (live)
    {
      live = mop_take (b, pass_in (step, live), time, 0);
      shown = mop_select (b, live, shown, mop_scalar_like (b, shown, 0));
    }
  give (step, mop_scalar (b, MOP_BOOLEAN, 1));
  for (guint i = 0; i < n_states; i++)
    give (step, live ? mop_select (b, live, after[i], before[i]) : after[i]);
  give (step, mop_add_axes (b, shown, MOP_INTS (0)));
}

static MopValue *
in_running_order (Step *step, MopValue *sequence)
{
  gboolean backward = step->direction == 1 || step->spec->direction == MOP_REVERSE;

  return backward ? mop_flip (step->outer, sequence, 0) : sequence;
}

static MopValue *
find_live_steps (Step *step, MopValue *n_steps)
{
  MopBuilder *b = step->outer;
  MopValue *times = mop_add_axes (b, mop_iota (b, n_steps, MOP_I64), MOP_INTS (1, 2));
  MopValue *lengths = mop_add_axes (b, mop_cast (b, step->spec->lengths, MOP_I64), MOP_INTS (1));

  return in_running_order (step, mop_less (b, times, lengths));
}

MopRecurrence
mop_recurrence_loop (MopBuilder *b, MopValue *x, const MopRecurrenceSpec *spec, guint direction)
{
  g_autoptr (MopGraph) body = mop_graph_new (NULL);
  g_autoptr (MopBuilder) inner = mop_builder_new (body);
  GError *error = NULL;
  guint n_states = spec->c ? 2 : 1;
  MopValue *n_steps = mop_size (b, x, 1);
  Step step = {
    .spec = spec,
    .activations = spec->activations[direction],
    .direction = direction,
    .hidden = mop_size_of (spec->r, 2),
    .outer = b,
    .b = inner,
    .operands = { n_steps, mop_scalar (b, MOP_BOOLEAN, 1) },
    .n_operands = 2,
  };
  MopValue *inputs =
      project (b, mop_permute (b, x, MOP_INTS (1, 0, 2)), of_direction (&step, spec->w, 0),
               of_direction (&step, spec->bias, 0));

  build_body (&step, in_running_order (&step, inputs),
              spec->lengths ? find_live_steps (&step, n_steps) : NULL);
  if (!mop_builder_finish (inner, &error))
    mop_fail_with (b, error);

  MopValue *h = mop_loop (b, step.operands, step.n_operands, body, n_states);
  MopValue *y = in_running_order (&step, mop_sibling (b, h, n_states));

  return (MopRecurrence){
    mop_add_axes (b, mop_permute (b, y, MOP_INTS (1, 0, 2)), MOP_INTS (1)),
    mop_add_axes (b, h, MOP_INTS (1)),
    spec->c ? mop_add_axes (b, mop_sibling (b, h, 1), MOP_INTS (1)) : NULL,
  };
}
