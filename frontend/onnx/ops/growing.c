/* Loops that carry sequences. One whose turns are known is unrolled. In any other, a sequence that
 * only gets one more tensor of one shape in each turn is an output that the runtime concatenates,
 * and the rest are carried as one tensor each, which every turn copies. */
#include "frontend/common/driver/body.h"
#include "frontend/onnx/ops/sequences.h"

typedef struct
{
  MopRawGraph *body;
  const MopLoopPlan *plan; /* as the node has it */
  MopTurnFunc func;
  gpointer user_data;
  gboolean *is_collected; /* for each of its carried items */
} Loop;

static MopRawTensor *
port_tensor (const GPtrArray *ports, guint index)
{
  return index < ports->len ? ((const MopRawPort *)ports->pdata[index])->tensor : NULL;
}

/* The node that gives the next value of carried item @index, if it is of this @op. */
static const MopRawNode *
find_writer (const Loop *loop, guint index, const char *op)
{
  const MopRawNode *node = port_tensor (loop->body->outputs, 1 + index)->producer;

  return node && g_str_equal (node->op, op) ? node : NULL;
}

/* Counts the reads in the bodies of @graph too, which go by name. */
static guint
count_reads (MopRawGraph *graph, const MopRawTensor *tensor)
{
  guint n = 0;

  for (guint i = 0; i < graph->nodes->len; i++)
    {
      const MopRawNode *node = graph->nodes->pdata[i];

      for (guint k = 0; k < node->n_inputs; k++)
        n += node->inputs[k] == tensor;
      for (const MopRawAttr *attr = node->attrs; attr; attr = attr->next)
        if (attr->kind == MOP_RAW_GRAPH)
          {
            const GPtrArray *captures = mop_raw_graph_get_plan (attr->graph)->captures;

            for (guint k = 0; k < captures->len; k++)
              n += g_strcmp0 (((MopRawTensor *)captures->pdata[k])->name, tensor->name) == 0;
          }
    }
  for (guint i = 0; i < graph->outputs->len; i++)
    n += port_tensor (graph->outputs, i) == tensor;
  return n;
}

static gboolean
only_appends (const Loop *loop, guint index)
{
  const MopRawNode *node = find_writer (loop, index, "SequenceInsert");
  const MopRawTensor *before = port_tensor (loop->body->inputs, 2 + index);

  return node && before && (node->n_inputs == 2 || (node->n_inputs == 3 && !node->inputs[2]))
         && node->inputs[0] == before && count_reads (loop->body, before) == 1
         && count_reads (loop->body, port_tensor (loop->body->outputs, 1 + index)) == 1;
}

/* The axis along which output @index is concatenated, and its tensors may so differ; or NULL. */
static const gint64 *
find_join (const MopCall *call, guint index)
{
  const GPtrArray *nodes = call->scope->graph->nodes;

  for (guint i = 0; i < nodes->len && index < call->n_outputs; i++)
    {
      const MopRawNode *node = nodes->pdata[i];
      const MopRawAttr *axis, *stacks;

      if (node->n_inputs != 1 || node->inputs[0] != call->node->outputs[index]
          || !g_str_equal (node->op, "ConcatFromSequence"))
        continue;
      axis = mop_raw_find_attr (node->attrs, "axis");
      stacks = mop_raw_find_attr (node->attrs, "new_axis");
      if (axis && axis->kind == MOP_RAW_INTS && axis->ints.n == 1
          && (!stacks
              || (stacks->kind == MOP_RAW_INTS && mop_ints_equal (stacks->ints, MOP_INTS (0)))))
        return axis->ints.at;
    }
  return NULL;
}

static MopItem
new_collector (MopCall *call, MopOnnxSample *sample)
{
  return mop_bundle (call, MOP_ONNX_COLLECTOR, NULL, 0, sample);
}

/* Trials */

typedef struct
{
  MopValue *condition;
  gboolean is_steady; /* whether the next turn is given the same shapes */
} Outcome;

/* Builds the first turn aside, in @trial. With @samples, the sequences that are empty or only grow
 * collect into those. */
static Outcome
try_turn (MopCall *call, const Loop *loop, MopBody *trial, MopOnnxSample *samples)
{
  const MopLoopPlan *plan = loop->plan;
  g_autofree MopItem *carried = g_new (MopItem, plan->n_carried);
  g_autofree MopValue **slices = g_new0 (MopValue *, plan->n_slices);
  MopTurn turn = { .carried = carried, .slices = slices };
  MopCall inner;

  mop_body_init (trial, call, &inner);
  turn.iteration =
      samples ? mop_body_add_parameter (trial, MOP_I64, MOP_SCALAR_SHAPE) : mop_index (trial->b, 0);
  turn.condition = mop_scalar (trial->b, MOP_BOOLEAN, TRUE);
  for (guint i = 0; i < plan->n_carried; i++)
    {
      MopItem first = plan->carried[i];

      if (samples && mop_item_is (first, MOP_ONNX_SEQUENCE)
          && (first.bundle->n_values == 0 || only_appends (loop, i)))
        carried[i] = new_collector (call, &samples[i]);
      else if (samples && first.value)
        carried[i] =
            (MopItem){ mop_body_add_parameter (trial, first.value->dtype, first.value->shape) };
      else
        carried[i] = mop_import_item (&inner, first);
    }
  loop->func (trial->b, &inner, &turn, loop->user_data);

  Outcome outcome = { turn.condition, !mop_builder_failed (trial->b) };

  for (guint i = 0; i < plan->n_carried && outcome.is_steady; i++)
    outcome.is_steady =
        carried[i].value && plan->carried[i].value
            ? mop_shape_equal (carried[i].value->shape, plan->carried[i].value->shape)
            : only_appends (loop, i);
  return outcome;
}

/* Whether two trials, which share nothing that changes from turn to turn, agree on a size. */
static gboolean
have_one_size (const MopOnnxSample *one, const MopOnnxSample *other, gint64 axis)
{
  MopShape a = mop_shape_of_buffer (&one->shape), b = mop_shape_of_buffer (&other->shape);

  axis += axis < 0 ? a.rank : 0;
  return axis >= 0 && axis < MIN (a.rank, b.rank) && mop_dim_equal (a.dims[axis], b.dims[axis]);
}

/* A turn that cannot be built aside may yet be in place, unless a branch decides what it adds. */
static gboolean
can_unroll (MopCall *call, const Loop *loop)
{
  const MopLoopPlan *plan = loop->plan;
  g_auto (MopBody) trial = { 0 };
  MopValue *goes_on;
  gint64 number;

  if (!plan->trip_count || !mop_value_get_int (plan->trip_count, &number)
      || (plan->condition && !mop_value_get_int (plan->condition, &number)))
    return FALSE;
  goes_on = try_turn (call, loop, &trial, NULL).condition;
  if (!mop_builder_failed (trial.b))
    return mop_value_get_int (goes_on, &number);
  for (guint i = 0; i < plan->n_carried; i++)
    if (plan->carried[i].bundle && find_writer (loop, i, "If"))
      return FALSE;
  return TRUE;
}

/* Building */

static void
take_turn (MopBuilder *b, MopCall *call, MopTurn *turn, gpointer user_data)
{
  const Loop *loop = user_data;
  guint n_items = loop->plan->n_carried;
  g_autofree MopItem *items = g_new (MopItem, n_items);
  g_autofree MopOnnxSample *samples = g_new0 (MopOnnxSample, n_items);
  MopTurn whole = { turn->iteration, turn->condition, items, turn->slices };

  for (guint i = 0, n_carried = 0; i < n_items; i++)
    items[i] =
        loop->is_collected[i] ? new_collector (call, &samples[i]) : turn->carried[n_carried++];
  loop->func (b, call, &whole, loop->user_data);
  turn->condition = whole.condition;
  for (guint i = 0, n_carried = 0, n_slices = loop->plan->n_slices; i < n_items; i++)
    if (loop->is_collected[i])
      turn->slices[n_slices++] = samples[i].value;
    else
      turn->carried[n_carried++] = items[i];
}

void
mop_onnx_iterate_sequences (MopCall *call, MopRawGraph *body, MopLoopPlan *plan, MopTurnFunc func,
                            gpointer user_data)
{
  guint n_items = plan->n_carried;
  Loop loop = { body, plan, func, user_data, mop_raw_new0 (call->model, gboolean, n_items) };
  MopLoopPlan real = { plan->trip_count, plan->condition, .n_slices = plan->n_slices };
  g_autofree MopOnnxSample *samples = g_new0 (MopOnnxSample, n_items);
  g_autofree MopOnnxSample *again = g_new0 (MopOnnxSample, n_items);
  g_auto (MopBody) trial = { 0 };
  g_auto (MopBody) retrial = { 0 };
  gboolean is_trial = FALSE; /* of a loop around this one */
  gboolean is_steady = FALSE;

  for (guint i = 0; i < n_items; i++)
    is_trial |= mop_item_is (plan->carried[i], MOP_ONNX_COLLECTOR);
  plan->unroll = !is_trial;
  if (is_trial || mop_builder_failed (call->b) || can_unroll (call, &loop))
    {
      mop_iterate (call, plan, func, user_data);
      return;
    }
  real.carried = mop_raw_new0 (call->model, MopItem, n_items);
  real.slices = mop_raw_new0 (call->model, MopValue *, plan->n_slices + n_items);

  for (guint i = 0; i < n_items; i++)
    {
      MopItem first = plan->carried[i];
      gboolean is_listed = mop_item_is (first, MOP_ONNX_SEQUENCE);
      gboolean is_empty = is_listed && first.bundle->n_values == 0;
      const gint64 *axis = is_listed ? find_join (call, i) : NULL;
      gboolean appends = is_listed && only_appends (&loop, i);

      if (!trial.b && (appends ? axis != NULL : is_empty))
        is_steady = try_turn (call, &loop, &trial, samples).is_steady;
      if (!retrial.b && appends && axis && is_steady)
        try_turn (call, &loop, &retrial, again);
      loop.is_collected[i] =
          appends && (!axis || (is_steady && have_one_size (&samples[i], &again[i], *axis)));
      if (loop.is_collected[i])
        {
          real.n_slices++;
          continue;
        }
      if (is_listed && (!is_empty || samples[i].value))
        first = mop_onnx_to_stack (call, first.bundle, axis, &samples[i]);
      real.carried[real.n_carried++] = first;
    }

  mop_iterate (call, &real, take_turn, &loop);
  for (guint i = 0; i < plan->n_slices; i++)
    plan->slices[i] = real.slices[i];
  for (guint i = 0, n_carried = 0, n_slices = plan->n_slices; i < n_items; i++)
    plan->carried[i] = loop.is_collected[i]
                           ? mop_onnx_extend (call, plan->carried[i].bundle, find_join (call, i),
                                              real.slices[n_slices++])
                           : real.carried[n_carried++];
}
