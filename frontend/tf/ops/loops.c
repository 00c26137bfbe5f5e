/* While loops.
 *
 * TensorFlow carries everything from turn to turn: weights, counters and the lists that collect the
 * results. Telling those apart leaves the Loop that one would have written: a number of turns,
 * constant weights, and outputs that the runtime concatenates. TensorFlow Lite's loops are the
 * same, apart from the names of the ops.
 */
#include "frontend/common/driver/body.h"
#include "frontend/tf/ops/lists.h"

typedef enum
{
  CARRIED,
  FIXED,
  COUNTER,   /* goes up by 1 */
  COLLECTED, /* a list that gets one more element in each turn, and is not read meanwhile */
  LATEST,    /* the same, but it has room for one element, which each turn overwrites */
} Fate;

typedef struct
{
  MopItem first;
  Fate fate;
  guint slot; /* among what is carried or collected */
} Variable;

typedef struct
{
  MopRawGraph *test, *body;
  Variable *variables;
  guint n_variables;
  MopValue *n_turns; /* if the test only compares counters with fixed limits */
} Loop;

static MopRawTensor *
port_tensor (const GPtrArray *ports, guint index)
{
  return ((const MopRawPort *)ports->pdata[index])->tensor;
}

/* The variable that @tensor is a copy of, in the test or in the body; or NULL. A function's inputs
 * need not be its first tensors, so they are looked up. */
static Variable *
find_variable (GHashTable *inputs, MopRawTensor *tensor)
{
  return g_hash_table_lookup (inputs, mop_tf_skip_copies (tensor));
}

static gboolean
is_literal (MopRawTensor *tensor, gint64 number)
{
  MopTensor *literal = mop_tf_get_literal (tensor);
  gint64 held;

  return literal && literal->shape.n == 0 && mop_dtype_is_integer (literal->dtype)
         && mop_tensor_read_as (literal, MOP_I64, 0, 1, &held, NULL) && held == number;
}

static gboolean
is_known (const MopValue *value, gint64 number)
{
  gint64 held;

  return mop_value_is_constant (value) && mop_value_get_int (value, &held) && held == number;
}

/* What happens to each variable */

/* How often each tensor is read, by index. Reading a copy is reading the tensor. */
static guint *
count_reads (const MopRawGraph *graph)
{
  guint *reads = g_new0 (guint, graph->tensors->len);

  for (guint i = 0; i < graph->nodes->len; i++)
    {
      const MopRawNode *node = graph->nodes->pdata[i];

      for (guint k = 0; k < node->n_inputs && !g_str_equal (node->op, "Identity"); k++)
        if (node->inputs[k])
          reads[mop_tf_skip_copies (node->inputs[k])->index]++;
    }
  for (guint i = 0; i < graph->outputs->len; i++)
    reads[mop_tf_skip_copies (port_tensor (graph->outputs, i))->index]++;
  return reads;
}

static Fate
find_plain_fate (const Variable *variable, const MopRawTensor *before, MopRawTensor *after)
{
  const MopRawNode *sum = mop_tf_get_producer (after, "Add AddV2 ADD", 2);
  const MopValue *first = variable->first.value;

  if (mop_tf_skip_copies (after) == before)
    return FIXED;
  for (guint i = 0; i < 2 && sum && !mop_raw_find_attr (sum->attrs, "activation") && first
                    && mop_rank (first) == 0;
       i++)
    if (mop_tf_skip_copies (sum->inputs[i]) == before && is_literal (sum->inputs[!i], 1)
        && mop_dtype_bits (first->dtype) >= 32)
      return COUNTER;
  return CARRIED;
}

static Fate
find_list_fate (GHashTable *inputs, const Variable *variable, MopRawTensor *after)
{
  const MopRawNode *write =
      mop_tf_get_producer (after,
                           "TensorListSetItem TensorArrayWriteV3 TensorListPushBack "
                           "FlexTensorListSetItem FlexTensorListPushBack",
                           2);
  const MopValue *length = variable->first.bundle->values[0];
  const Variable *index;

  if (!write || find_variable (inputs, write->inputs[write->n_inputs == 4 ? 3 : 0]) != variable)
    return CARRIED;
  if (write->n_inputs == 2)
    return is_known (length, 0) ? COLLECTED : CARRIED;
  if (is_literal (write->inputs[1], 0) && is_known (length, 1))
    return LATEST;
  index = find_variable (inputs, write->inputs[1]);
  return index && index->fate == COUNTER && is_known (index->first.value, 0) ? COLLECTED : CARRIED;
}

static void
find_fates (const Loop *loop, GHashTable *inputs)
{
  g_autofree guint *reads = count_reads (loop->body), *test_reads = count_reads (loop->test);

  for (guint i = 0; i < loop->n_variables; i++)
    loop->variables[i].fate =
        find_plain_fate (&loop->variables[i], port_tensor (loop->body->inputs, i),
                         port_tensor (loop->body->outputs, i));
  for (guint i = 0; i < loop->n_variables; i++)
    {
      Variable *variable = &loop->variables[i];
      MopRawTensor *after = mop_tf_skip_copies (port_tensor (loop->body->outputs, i));

      if (variable->fate == CARRIED && mop_item_is (variable->first, MOP_TF_BLANK_LIST)
          && reads[after->index] == 1 && reads[port_tensor (loop->body->inputs, i)->index] == 1
          && test_reads[port_tensor (loop->test->inputs, i)->index] == 0)
        variable->fate = find_list_fate (inputs, variable, after);
    }
}

/* The number of turns */

/* For how many turns `counter < limit` holds; NULL if @tensor is something else. */
static MopValue *
count_below (MopBuilder *b, GHashTable *inputs, MopRawTensor *tensor)
{
  const MopRawNode *less = mop_tf_get_producer (tensor, "Less LESS", 2);
  const Variable *counter = less ? find_variable (inputs, less->inputs[0]) : NULL;
  const Variable *fixed = less ? find_variable (inputs, less->inputs[1]) : NULL;
  MopTensor *literal = less ? mop_tf_get_literal (less->inputs[1]) : NULL;
  MopValue *limit = literal                         ? mop_const (b, literal)
                    : fixed && fixed->fate == FIXED ? fixed->first.value
                                                    : NULL;

  if (!counter || counter->fate != COUNTER || !limit || mop_rank (limit) != 0)
    return NULL;
  limit = mop_cast (b, limit, MOP_I64);
  return is_known (counter->first.value, 0)
             ? limit
             : mop_subtract (b, limit, mop_cast (b, counter->first.value, MOP_I64));
}

/* A limit on the number of iterations adds a second comparison to the user's. */
static MopValue *
count_turns (MopBuilder *b, const Loop *loop, GHashTable *inputs)
{
  MopRawTensor *verdict = port_tensor (loop->test->outputs, 0);
  const MopRawNode *both = mop_tf_get_producer (verdict, "LogicalAnd LOGICAL_AND", 2);
  MopValue *first = count_below (b, inputs, both ? both->inputs[0] : verdict), *second;

  if (!first || !both)
    return first;
  second = count_below (b, inputs, both->inputs[1]);
  return second ? mop_minimum (b, first, second) : NULL;
}

/* Whether the turns follow the length of a tensor, as those of a recurrent layer do. */
static gboolean
runs_along_axis (const Loop *loop)
{
  MopDim count[MOP_SMALL_COUNT];

  return loop->n_turns && mop_value_get_elements (loop->n_turns, count) == 1 && count->min >= 0
         && count->max > 0;
}

static void
analyse (MopBuilder *b, Loop *loop)
{
  g_autoptr (GHashTable) inputs = g_hash_table_new (NULL, NULL);

  for (guint i = 0; i < loop->n_variables; i++)
    {
      g_hash_table_insert (inputs, port_tensor (loop->body->inputs, i), &loop->variables[i]);
      g_hash_table_insert (inputs, port_tensor (loop->test->inputs, i), &loop->variables[i]);
    }
  find_fates (loop, inputs);
  loop->n_turns = count_turns (b, loop, inputs);
  /* A loop that may well take no turn leaves the list's first element, which is no output of it. */
  for (guint i = 0; i < loop->n_variables; i++)
    if ((loop->variables[i].fate == COUNTER && !loop->n_turns)
        || (loop->variables[i].fate == LATEST && !runs_along_axis (loop)))
      loop->variables[i].fate = CARRIED;
}

/* Lists that must be carried */

static MopItem *
list_firsts (const Loop *loop)
{
  MopItem *items = g_new (MopItem, loop->n_variables);

  for (guint i = 0; i < loop->n_variables; i++)
    items[i] = loop->variables[i].first;
  return items;
}

static gboolean
must_be_joined (const Variable *variable)
{
  return variable->fate == COLLECTED
         && ((const MopTfList *)variable->first.bundle->data)->is_joined;
}

static gboolean
needs_a_shape (const Variable *variable)
{
  return must_be_joined (variable)
         || (variable->fate == CARRIED && mop_item_is (variable->first, MOP_TF_BLANK_LIST));
}

/* Gives the blank list @variable the shape of the elements that a turn left in @written. */
static void
shape_list (MopCall *call, Variable *variable, MopItem written)
{
  const MopValue *rows = mop_item_is (written, MOP_TF_LIST) ? written.bundle->values[0] : NULL;
  const MopBundle *blank = variable->first.bundle;
  gboolean joins = must_be_joined (variable);
  MopShapeBuffer merged;
  MopShape element;

  if (!rows)
    return;
  element = mop_shape_slice (rows->shape, 1 + joins, mop_need_rank (call->b, rows));
  if (joins)
    blank = mop_tf_list_with (call, blank, MOP_TF_BLANK_LIST, mop_index (call->b, 0)).bundle;
  else if (mop_shape_merge (element, ((const MopTfList *)blank->data)->element, &merged))
    element = mop_shape_of_buffer (&merged);
  variable->first = mop_tf_list_fill (call, blank, element);
  if (joins)
    variable->first =
        mop_tf_list_with (call, blank, MOP_TF_JOINED_LIST, variable->first.bundle->values[0]);
  variable->fate = CARRIED;
}

/* What a Loop carries must have a rank from the start, which a trial turn finds out. */
static void
shape_lists (MopCall *call, const Loop *loop)
{
  g_autofree MopItem *before = NULL, *after = NULL;
  g_auto (MopBody) trial = { 0 };
  gboolean is_needed = FALSE;
  MopCall inner;

  for (guint i = 0; i < loop->n_variables; i++)
    is_needed |= needs_a_shape (&loop->variables[i]);
  if (!is_needed)
    return;

  before = list_firsts (loop);
  after = g_new0 (MopItem, loop->n_variables);
  mop_body_init (&trial, call, &inner);
  mop_call_graph (&inner, loop->body, before, loop->n_variables, after, loop->n_variables);
  if (mop_builder_failed (trial.b))
    mop_fail_with (call->b, mop_builder_steal_error (trial.b));
  for (guint i = 0; i < loop->n_variables; i++)
    if (needs_a_shape (&loop->variables[i]))
      shape_list (call, &loop->variables[i], after[i]);
}

/* Building */

static MopValue *
run_test (MopCall *call, const Loop *loop, const MopItem *items)
{
  MopItem verdict = { NULL };

  mop_call_graph (call, loop->test, items, loop->n_variables, &verdict, 1);
  return verdict.value ? verdict.value : mop_fail (call->b, "its condition is not a tensor");
}

static MopValue *
advance (MopCall *call, MopValue *first, MopValue *n_turns)
{
  n_turns = mop_cast (call->b, n_turns, first->dtype);
  return is_known (first, 0) ? n_turns : mop_add (call->b, mop_import (call, first), n_turns);
}

static void
take_turn (MopBuilder *b, MopCall *call, MopTurn *turn, gpointer user_data)
{
  const Loop *loop = user_data;
  g_autofree MopItem *before = list_firsts (loop), *after = g_new0 (MopItem, loop->n_variables);

  for (guint i = 0; i < loop->n_variables; i++)
    if (loop->variables[i].fate == CARRIED)
      before[i] = turn->carried[loop->variables[i].slot];
    else if (loop->variables[i].fate == COUNTER)
      before[i].value = advance (call, before[i].value, turn->iteration);
    else if (loop->variables[i].fate != FIXED)
      before[i] = mop_tf_list_with (call, before[i].bundle, MOP_TF_COLLECTOR, NULL);

  mop_call_graph (call, loop->body, before, loop->n_variables, after, loop->n_variables);
  for (guint i = 0; i < loop->n_variables && !mop_builder_failed (b); i++)
    if (loop->variables[i].fate == CARRIED)
      turn->carried[loop->variables[i].slot] = after[i];
    else if (loop->variables[i].fate >= COLLECTED && mop_wants_output (call, i))
      turn->slices[loop->variables[i].slot] = after[i].bundle->values[0];
  if (!loop->n_turns)
    turn->condition = run_test (call, loop, after);
}

static MopItem
get_last (MopCall *call, const Variable *variable, const MopLoopPlan *plan)
{
  MopBuilder *b = call->b;
  const MopBundle *list = variable->first.bundle;
  MopValue *rows;

  if (variable->fate == CARRIED)
    return plan->carried[variable->slot];
  if (variable->fate == FIXED)
    return variable->first;
  if (variable->fate == COUNTER)
    return (MopItem){ advance (call, variable->first.value,
                               mop_maximum (b, plan->trip_count, mop_index (b, 0))) };

  rows = plan->slices[variable->slot];
  if (variable->fate == LATEST)
    return mop_tf_list_with (call, list, MOP_TF_LIST, mop_narrow (b, rows, 0, -1, G_MAXINT64));
  return mop_tf_list_with (call, list, MOP_TF_LIST, mop_tf_lengthen (b, rows, list->values[0]));
}

static void
build (MopCall *call, Loop *loop)
{
  g_autofree MopItem *firsts = list_firsts (loop), *carried = g_new (MopItem, loop->n_variables);
  g_autofree MopValue **slices = g_new0 (MopValue *, loop->n_variables);
  MopLoopPlan plan = { loop->n_turns, loop->n_turns ? NULL : run_test (call, loop, firsts), carried,
                       .slices = slices };

  for (guint i = 0; i < loop->n_variables; i++)
    if (loop->variables[i].fate == CARRIED)
      carried[loop->variables[i].slot = plan.n_carried++] = firsts[i];
    else if (loop->variables[i].fate >= COLLECTED && mop_wants_output (call, i))
      loop->variables[i].slot = plan.n_slices++;

  mop_iterate (call, &plan, take_turn, loop);
  for (guint i = 0; i < loop->n_variables && !mop_builder_failed (call->b); i++)
    if (mop_wants_output (call, i))
      mop_give_item (call, i, get_last (call, &loop->variables[i], &plan));
}

MopValue *
mop_tf_while (MopBuilder *b, MopCall *call)
{
  g_autofree Variable *variables = g_new0 (Variable, call->n_args);
  Loop loop = { mop_tf_need_function (call, "cond"), mop_tf_need_function (call, "body"), variables,
                call->n_args };

  for (guint i = 0; i < call->n_args; i++)
    variables[i].first = mop_item_arg (call, i);
  if (mop_builder_failed (b))
    return NULL;
  if (loop.test->inputs->len != call->n_args || loop.test->outputs->len != 1
      || loop.body->inputs->len != call->n_args || loop.body->outputs->len != call->n_args)
    return mop_fail (b, "its functions do not take and give its %u operands", call->n_args);

  analyse (b, &loop);
  shape_lists (call, &loop);
  build (call, &loop);
  return NULL;
}

/* clang-format off */
const MopTranslator mop_tf_loops[] = {
  { "StatelessWhile", 0, mop_tf_while, .harmless = "output_shapes parallel_iterations" },
  { "While",          0, mop_tf_while, .harmless = "output_shapes parallel_iterations" },
  { NULL },
};
/* clang-format on */
