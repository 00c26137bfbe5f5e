/* LSTM and RNN. Their second bottom scales the state at each step, so that a 0 starts a new
 * sequence. The IR's sequence ops cannot do that, so both become a Loop. */
#include "frontend/caffe/caffe.h"

typedef struct
{
  gint64 hidden;
  guint n_states;
  gboolean has_static, exposed;
  MopValue *projected; /* [time, batch, gates * hidden]: what the inputs add to the gates */
} Recurrence;

static MopValue *
project (MopBuilder *b, MopCall *call, MopValue *x, guint blob, gint64 size)
{
  return mop_matmul (b, x, mop_caffe_blob (call, blob, MOP_INTS (size, mop_size_of (x, -1))), FALSE,
                     TRUE);
}

/* The blobs are the input's weights and bias, those of any static input, and @n_more. */
static Recurrence
begin (MopBuilder *b, MopCall *call, guint n_states, gint64 n_gates, guint n_more)
{
  Recurrence self = { mop_need_int (call, "num_output"), n_states,
                      .exposed = mop_get_bool (call, "expose_hidden", FALSE) };
  MopValue *x = mop_caffe_bottom (call, 0);
  gint64 size = n_gates * self.hidden;

  self.has_static = mop_caffe_count_bottoms (call) > 2 + (self.exposed ? n_states : 0);
  mop_caffe_need_blobs (call, 2 + self.has_static + n_more);
  x = project (b, call, mop_lower_flatten (b, x, 2, mop_rank (x)), 0, size);
  self.projected = mop_add (b, x, mop_caffe_blob (call, 1, MOP_INTS (size)));
  if (self.has_static)
    self.projected =
        mop_add (b, self.projected,
                 project (b, call, mop_lower_rows (b, mop_caffe_bottom (call, 2)), 2, size));
  return self;
}

static MopValue *
initial_state (MopBuilder *b, MopCall *call, const Recurrence *self, guint index)
{
  if (self->exposed)
    return mop_drop_axes (b, mop_caffe_bottom (call, 2 + self->has_static + index), MOP_INTS (0));
  return mop_full (
      b,
      MOP_CONCAT (b, 0, mop_sizes (b, self->projected, MOP_INTS (1)), MOP_VECTOR (b, self->hidden)),
      self->projected->dtype, 0);
}

/* The gates are i, f, o and the candidate. @states are h and c. */
static void
step_lstm (MopBuilder *b, MopValue *gates, MopValue *keep, MopValue **states)
{
  MopValue *i = mop_split (b, gates, mop_index (b, 1), 4);
  MopValue *f = mop_multiply (b, mop_sigmoid (b, mop_sibling (b, i, 1)), keep);
  MopValue *fresh = mop_multiply (b, mop_sigmoid (b, i), mop_tanh (b, mop_sibling (b, i, 3)));

  states[1] = mop_add (b, mop_multiply (b, f, states[1]), fresh);
  states[0] = mop_multiply (b, mop_sigmoid (b, mop_sibling (b, i, 2)), mop_tanh (b, states[1]));
}

/* Gives h at every step. */
static MopValue *
run (MopBuilder *b, MopCall *call, const Recurrence *self)
{
  g_autoptr (MopScan) scan = mop_scan_new (b, mop_size (b, self->projected, 0));
  MopBuilder *body = mop_scan_builder (scan);
  MopValue *r = mop_caffe_blob (call, 2 + self->has_static,
                                MOP_INTS (mop_size_of (self->projected, 2), self->hidden));
  MopValue *keep = mop_add_axes (b, mop_caffe_bottom (call, 1), MOP_INTS (2));
  MopValue *states[2], *gates, *last, *all;

  for (guint i = 0; i < self->n_states; i++)
    states[i] = mop_scan_carry (scan, initial_state (b, call, self, i));
  keep = mop_scan_slice (scan, keep);
  gates =
      mop_matmul (body, mop_multiply (body, states[0], keep), mop_scan_pass (scan, r), FALSE, TRUE);
  gates = mop_add (body, gates, mop_scan_slice (scan, self->projected));
  if (self->n_states == 2)
    step_lstm (body, gates, keep, states);
  else
    states[0] = mop_tanh (body, gates);

  last = mop_scan_finish (scan, states, states[0], &all);
  for (guint i = 0; i < self->n_states && self->exposed; i++)
    mop_give (call, i + 1, mop_add_axes (b, mop_sibling (b, last, i), MOP_INTS (0)));
  return all;
}

static MopValue *
translate_lstm (MopBuilder *b, MopCall *call)
{
  Recurrence self = begin (b, call, 2, 4, 1);

  return run (b, call, &self);
}

static MopValue *
translate_rnn (MopBuilder *b, MopCall *call)
{
  Recurrence self = begin (b, call, 1, 1, 3);
  MopValue *y = project (b, call, run (b, call, &self), 3 + self.has_static, self.hidden);

  return mop_tanh (
      b, mop_add (b, y, mop_caffe_blob (call, 4 + self.has_static, MOP_INTS (self.hidden))));
}

static MopValue *
translate_ctc_decoder (MopBuilder *b, MopCall *call)
{
  MopValue *logits = mop_caffe_bottom (call, 0);
  gint64 blank = mop_get_int (call, "blank_index", -1);

  if (blank != -1 && blank != mop_size_of (logits, 2) - 1)
    return mop_refuse (b, "the blank must be the last class");
  return mop_ctc_greedy_decoder (b, logits, mop_caffe_bottom (call, 1),
                                 mop_get_bool (call, "ctc_merge_repeated", TRUE));
}

const MopTranslator mop_caffe_recurrent[] = {
  { "CTCGreedyDecoder", 0, translate_ctc_decoder },
  { "LSTM", 0, translate_lstm, .harmless = "debug_info" },
  { "RNN", 0, translate_rnn, .harmless = "debug_info" },
  { NULL },
};
