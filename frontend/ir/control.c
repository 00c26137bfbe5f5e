/* If, Loop and TensorIterator, whose port maps become plain ops around a branch or a loop. */
#include "frontend/common/lower/layout.h"
#include "frontend/ir/ir.h"

static MopItem *
call_body (MopCall *call, const MopIrBody *body, const MopItem *arguments)
{
  MopRawGraph *graph = body->graph;
  MopItem *results = g_new0 (MopItem, graph->outputs->len + 1);

  mop_call_graph (call, graph, arguments, graph->inputs->len, results, graph->outputs->len);
  return results;
}

static void
build_branch (MopBuilder *b, MopCall *call, gboolean taken, MopItem *outputs, gpointer user_data)
{
  const MopIrBody *body = &MOP_IR_LAYER (call)->bodies[!taken];
  g_autofree MopItem *arguments = g_new0 (MopItem, body->graph->inputs->len);

  for (guint i = 0; i < body->graph->inputs->len; i++)
    arguments[i].value = mop_arg (call, body->inputs[i].outer);

  g_autofree MopItem *results = call_body (call, body, arguments);
  for (guint i = 0; i < call->n_outputs; i++)
    outputs[i] = results[body->outputs[i].inner];
}

MopValue *
mop_ir_translate_if (MopBuilder *b, MopCall *call)
{
  g_autofree MopItem *outputs = g_new0 (MopItem, call->n_outputs);

  mop_branch (call, mop_arg (call, 0), build_branch, NULL, outputs, call->n_outputs);
  for (guint i = 0; i < call->n_outputs; i++)
    mop_give_item (call, i, outputs[i]);
  return NULL;
}

/* Loops */

/* An input that is handed out in parts, or an output that is joined from them. */
typedef struct
{
  gint64 axis, size;
  gboolean backwards;
} Parts;

typedef struct
{
  const MopIrBody *body;
  guint n_parameters;
  gint *carrier;    /* for each Result, the position of a carried value that it feeds, or -1 */
  gboolean *is_row; /* for each slice, whether stacking it is all the joining that it needs */
} Loop;

static gint64
get_int (const MopIrTie *tie, const char *name, gint64 fallback)
{
  gint64 number;

  return mop_tag_get_int (tie->tag, name, &number) ? number : fallback;
}

static gboolean
has_parts (const MopIrTie *tie)
{
  return mop_tag_get (tie->tag, "axis") != NULL;
}

/* @value is the whole or one part. */
static Parts
parts_of (MopBuilder *b, const MopIrTie *tie, const MopValue *value, gboolean is_whole)
{
  gint64 stride = get_int (tie, "stride", 1), start = get_int (tie, "start", 0);
  gint64 end = get_int (tie, "end", -1), near = stride < 0 ? end : start;
  gint64 far = stride < 0 ? start : end;
  Parts parts = { mop_need_axis (b, get_int (tie, "axis", 0), mop_need_rank (b, value)),
                  get_int (tie, "part_size", 1), stride < 0 };

  if (parts.size < 1 || ABS (stride) != parts.size || near != 0
      || (far != -1 && !(is_whole && far == mop_size_of (value, parts.axis))))
    {
      mop_refuse (b, "a loop that skips or repeats parts of an axis is not supported");
      parts.size = 1;
    }
  return parts;
}

static MopValue *
count_parts (MopBuilder *b, MopValue *x, Parts parts)
{
  return mop_divide (b, mop_size (b, x, parts.axis), mop_index (b, parts.size));
}

static MopValue *
take_part (MopBuilder *b, MopValue *x, const MopIrTie *tie, MopValue *iteration)
{
  Parts parts = parts_of (b, tie, x, TRUE);
  MopValue *size = mop_index (b, parts.size);

  if (parts.backwards)
    iteration = mop_subtract (b, mop_index (b, -1), iteration);

  MopValue *within = mop_range (b, mop_index (b, 0), size, mop_index (b, 1), MOP_I64);
  return mop_take (b, x, mop_add (b, mop_multiply (b, iteration, size), within), parts.axis);
}

/* @stacked has the turns along a new first axis. */
static MopValue *
join_parts (MopBuilder *b, MopValue *stacked, const MopIrTie *tie)
{
  gint rank = mop_need_rank (b, stacked);

  MopValue one = { .shape = mop_shape_slice (stacked->shape, 1, rank) };
  Parts parts = parts_of (b, tie, &one, FALSE);

  if (mop_builder_failed (b))
    return stacked;
  if (parts.backwards)
    stacked = mop_flip (b, stacked, 0);

  MopValue *x = mop_move_axis (b, stacked, rank, 0, parts.axis);
  if (mop_size_of (x, parts.axis + 1) == 1)
    return mop_drop_axes (b, x, MOP_INTS (parts.axis + 1));

  MopValue *length = mop_multiply (b, mop_sizes (b, x, MOP_INTS (parts.axis)),
                                   mop_sizes (b, x, MOP_INTS (parts.axis + 1)));
  return mop_reshape (b, x,
                      MOP_CONCAT (b, 0, mop_size_range (b, x, 0, parts.axis), length,
                                  mop_size_range (b, x, parts.axis + 2, rank)),
                      FALSE);
}

static gboolean
is_next_row (MopBuilder *b, const MopIrTie *tie, const MopValue *part)
{
  if (!has_parts (tie))
    return FALSE;

  Parts parts = parts_of (b, tie, part, FALSE);

  return parts.axis == 0 && !parts.backwards && mop_size_of (part, 0) == 1;
}

static MopValue *
counter_for (MopBuilder *b, const MopRawPort *port, MopValue *iteration)
{
  MopValue *counter = mop_cast (b, iteration, port->tensor->dtype);

  return port->tensor->shape.rank == 1 ? mop_as_vector (b, counter) : counter;
}

static gboolean
is_carried (const MopIrBody *body, guint parameter)
{
  return body->sources[parameter] >= 0 && body->inputs[parameter].outer >= 0;
}

/* Any other output is collected from every turn. */
static gboolean
is_last_carried (const Loop *self, const MopIrTie *output)
{
  return !has_parts (output) && self->carrier[output->inner] >= 0;
}

static void
build_turn (MopBuilder *b, MopCall *call, MopTurn *turn, gpointer user_data)
{
  const Loop *self = user_data;
  const MopIrBody *body = self->body;
  g_autofree MopItem *arguments = g_new0 (MopItem, self->n_parameters);

  for (guint i = 0, n = 0; i < self->n_parameters; i++)
    {
      const MopIrTie *tie = &body->inputs[i];

      if (tie->outer < 0)
        arguments[i].value = counter_for (b, body->graph->inputs->pdata[i], turn->iteration);
      else if (is_carried (body, i))
        arguments[i] = turn->carried[n++];
      else if (has_parts (tie))
        arguments[i].value = take_part (b, mop_arg (call, tie->outer), tie, turn->iteration);
      else
        arguments[i].value = mop_arg (call, tie->outer);
    }

  g_autofree MopItem *results = call_body (call, body, arguments);
  for (guint i = 0, n = 0; i < self->n_parameters; i++)
    if (is_carried (body, i))
      turn->carried[n++] = results[body->sources[i]];
  for (guint i = 0, n = 0; i < call->n_outputs; i++)
    if (!is_last_carried (self, &body->outputs[i]))
      {
        MopValue *part = results[body->outputs[i].inner].value;

        self->is_row[n] = part && is_next_row (b, &body->outputs[i], part);
        turn->slices[n] = self->is_row[n] ? mop_drop_axes (b, part, MOP_INTS (0)) : part;
        n++;
      }
  if (body->condition >= 0)
    turn->condition = results[body->condition].value;
}

/* A negative count is no limit; parts that run out are one. */
static MopValue *
count_turns (MopBuilder *b, MopCall *call, const Loop *self, MopValue *limit)
{
  gint64 known;

  if (limit && mop_value_is_constant (limit) && mop_value_get_int (limit, &known))
    limit = known < 0 ? NULL : mop_index (b, known);
  else if (limit)
    limit = mop_cast (b, mop_as_scalar (b, limit), MOP_I64);

  for (guint i = 0; i < self->n_parameters; i++)
    if (self->body->inputs[i].outer >= 0 && has_parts (&self->body->inputs[i]))
      {
        MopValue *x = mop_arg (call, self->body->inputs[i].outer);
        MopValue *n = count_parts (b, x, parts_of (b, &self->body->inputs[i], x, TRUE));

        limit = limit ? mop_select (b, mop_less (b, limit, mop_index (b, 0)), n,
                                    mop_minimum (b, limit, n))
                      : n;
      }
  return limit;
}

MopValue *
mop_ir_translate_loop (MopBuilder *b, MopCall *call)
{
  const MopIrBody *body = MOP_IR_LAYER (call)->bodies;
  gboolean has_controls = call->row->variant == MOP_OP_Loop;
  guint n_parameters = body->graph->inputs->len, n_results = body->graph->outputs->len;
  g_autofree gint *carrier = g_new (gint, n_results);
  g_autofree MopItem *carried = g_new0 (MopItem, n_parameters);
  g_autofree MopValue **slices = g_new0 (MopValue *, call->n_outputs);
  g_autofree gboolean *is_row = g_new0 (gboolean, call->n_outputs);
  Loop self = { body, n_parameters, carrier, is_row };
  MopLoopPlan plan = {
    .trip_count = count_turns (b, call, &self, has_controls ? mop_arg (call, 0) : NULL),
    .condition = has_controls ? mop_arg (call, 1) : NULL,
    .carried = carried,
    .slices = slices,
    .negative_is_endless = TRUE,
  };

  if (!has_controls && !plan.trip_count)
    return mop_refuse (b, "it slices no input, so its number of iterations is not known");
  for (guint i = 0; i < n_results; i++)
    carrier[i] = -1;
  for (guint i = 0; i < n_parameters; i++)
    if (is_carried (body, i))
      {
        carrier[body->sources[i]] = (gint)plan.n_carried;
        carried[plan.n_carried++].value = mop_arg (call, body->inputs[i].outer);
      }
  for (guint i = 0; i < call->n_outputs; i++)
    plan.n_slices += !is_last_carried (&self, &body->outputs[i]);

  mop_iterate (call, &plan, build_turn, &self);

  for (guint i = 0, n = 0; i < call->n_outputs; i++)
    {
      const MopIrTie *tie = &body->outputs[i];

      if (is_last_carried (&self, tie))
        mop_give_item (call, i, carried[carrier[tie->inner]]);
      else if (is_row[n])
        mop_give (call, i, slices[n++]);
      else if (has_parts (tie))
        mop_give (call, i, join_parts (b, slices[n++], tie));
      else
        mop_give (call, i, mop_take (b, slices[n++], mop_index (b, -1), 0));
    }
  return NULL;
}
