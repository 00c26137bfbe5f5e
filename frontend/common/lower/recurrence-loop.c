/* A recurrent layer spelt out, for the cells that the IR's sequence ops cannot compute. The product
 * with w is taken for all steps at once, before the Loop. */
#include "frontend/common/lower/recurrence-private.h"
#include "frontend/common/lower/scan.h"

typedef struct
{
  const MopRecurrenceSpec *spec;
  const MopActivation *activations;
  guint direction;
  gint64 hidden;

  MopBuilder *outer, *b; /* around the Loop, and of its body */
  MopScan *scan;
} Step;

static MopValue *
of_direction (Step *step, MopValue *value, gint64 axis)
{
  return mop_take (step->outer, value, mop_index (step->outer, step->direction), axis);
}

/* This direction's share of some weights, inside the body. */
static MopValue *
weights (Step *step, MopValue *all)
{
  return mop_scan_pass (step->scan, of_direction (step, all, 0));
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
store (MopBuilder *b, const MopRecurrenceSpec *spec, MopValue *h)
{
  if (spec->h_step == 0)
    return h;
  h = mop_affine (b, mop_clamp (b, h, spec->h_low, spec->h_high), 1 / spec->h_step, 0);
  return mop_affine (b, mop_round (b, h, MOP_ROUND_HALF_AWAY_FROM_ZERO), spec->h_step, 0);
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

  return store (b, step->spec,
                mop_multiply (b, show, mop_lower_activation (b, *c, step->activations[2])));
}

/* What is not @live, if that is given, must not widen the range of the rounding. */
static MopValue *
as_factor (MopBuilder *b, const MopRecurrenceSpec *spec, MopValue *x, MopValue *live)
{
  if (!spec->round_factor)
    return x;
  return spec->round_factor (b, live ? mop_select (b, live, x, mop_scalar_like (b, x, 0)) : x);
}

/* Replaces the @state, h and perhaps c, by the next. */
static void
advance (Step *step, MopValue *input, MopValue *live, MopValue **state)
{
  MopValue *r = weights (step, step->spec->r), *bias = weights (step, step->spec->recurrent_bias);

  if (step->spec->cell == MOP_CELL_GRU)
    {
      state[0] = gru_step (step, input, state[0], r, bias);
      return;
    }

  MopValue *h = as_factor (step->b, step->spec, state[0], live);
  MopValue *sums = mop_add (step->b, input, project (step->b, h, r, bias));

  state[0] = step->spec->c ? lstm_step (step, sums, &state[1]) : activate (step, sums, 0);
}

static MopValue *
in_running_order (Step *step, MopValue *sequence)
{
  gboolean backward = step->direction == 1 || step->spec->direction == MOP_REVERSE;

  return backward ? mop_flip (step->outer, sequence, 0) : sequence;
}

/* [time, batch, 1] */
static MopValue *
find_live_steps (Step *step, MopValue *n_steps)
{
  MopBuilder *b = step->outer;
  MopValue *times = mop_add_axes (b, mop_iota (b, n_steps, MOP_I64), MOP_INTS (1, 2));
  MopValue *lengths = mop_add_axes (b, mop_cast (b, step->spec->lengths, MOP_I64), MOP_INTS (1));

  return mop_less (b, times, lengths);
}

/* Past its length, a sequence keeps its state. Returns the output, which is then zero. */
static MopValue *
hold_finished (Step *step, MopValue *live, MopValue *const *before, MopValue **after)
{
  MopValue *output = mop_select (step->b, live, after[0], mop_scalar_like (step->b, after[0], 0));

  for (guint i = 0; i < 2 && before[i]; i++)
    after[i] = mop_select (step->b, live, after[i], before[i]);
  return output;
}

MopRecurrence
mop_recurrence_loop (MopBuilder *b, MopValue *x, const MopRecurrenceSpec *spec, guint direction)
{
  MopValue *n_steps = mop_size (b, x, 1), *before[2] = { NULL }, *after[2] = { NULL }, *y;
  g_autoptr (MopScan) scan = mop_scan_new (b, n_steps);
  Step step = {
    .spec = spec,
    .activations = spec->activations[direction],
    .direction = direction,
    .hidden = mop_size_of (spec->r, 2),
    .outer = b,
    .b = mop_scan_builder (scan),
    .scan = scan,
  };
  MopValue *live = spec->lengths ? find_live_steps (&step, n_steps) : NULL;
  MopValue *busy = live ? mop_reduce_logical_or (b, live, MOP_VECTOR (b, 1), TRUE) : NULL;
  MopValue *inputs =
      project (b, as_factor (b, spec, mop_permute (b, x, MOP_INTS (1, 0, 2)), busy),
               of_direction (&step, spec->w, 0), of_direction (&step, spec->bias, 0));

  before[0] = after[0] = mop_scan_carry (scan, of_direction (&step, spec->h, 1));
  if (spec->c)
    before[1] = after[1] = mop_scan_carry (scan, of_direction (&step, spec->c, 1));
  if (live)
    live = mop_scan_slice (scan, in_running_order (&step, live));
  advance (&step, mop_scan_slice (scan, in_running_order (&step, inputs)), live, after);

  MopValue *output = live ? hold_finished (&step, live, before, after) : after[0];
  MopValue *h = mop_scan_finish (scan, after, output, &y);

  return (MopRecurrence){
    mop_add_axes (b, mop_permute (b, in_running_order (&step, y), MOP_INTS (1, 0, 2)),
                  MOP_INTS (1)),
    mop_add_axes (b, h, MOP_INTS (1)),
    spec->c ? mop_add_axes (b, mop_sibling (b, h, 1), MOP_INTS (1)) : NULL,
  };
}
