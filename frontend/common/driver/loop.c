#include "frontend/common/driver/body.h"

#define MAX_UNROLLED_TURNS 10000
#define MAX_FOREGONE_TURNS 1000

typedef struct
{
  MopCall *call;
  const MopLoopPlan *plan;
  MopTurnFunc func;
  gpointer user_data;
  MopValue *trip_count, *condition;
  GPtrArray *first;       /* the values carried into the first turn */
  MopShapeBuffer *shapes; /* that they have in any turn */
} Loop;

static MopValue *
truth (MopBuilder *b)
{
  return mop_scalar (b, MOP_BOOLEAN, 1);
}

static MopValue *
as_row (MopCall *call, MopValue *slice)
{
  return mop_add_axes (call->b, mop_import (call, slice), MOP_INTS (0));
}

/* A size that is not fixed may differ from turn to turn, whatever it equals in the first. */
static MopValue *
add_carried (MopBody *body, MopDType dtype, MopShapeBuffer shape)
{
  for (gint i = 0; i < shape.rank; i++)
    if (!mop_dim_is_fixed (shape.dims[i]))
      shape.dims[i] = mop_dim_fresh (shape.dims[i]);
  return mop_body_add_parameter (body, dtype, mop_shape_of_buffer (&shape));
}

/* Builds one turn in @body, and lists its condition, its carried values and its slices. */
static GPtrArray *
build_turn (const Loop *loop, MopBody *body)
{
  const MopLoopPlan *plan = loop->plan;
  g_autofree MopItem *carried = g_memdup2 (plan->carried, plan->n_carried * sizeof (MopItem));
  g_autofree MopValue **slices = g_new0 (MopValue *, plan->n_slices);
  g_autoptr (GPtrArray) parameters = g_ptr_array_new ();
  MopTurn turn = { .carried = carried, .slices = slices };
  GPtrArray *results;
  MopCall inner;
  guint next = 0;

  mop_body_init (body, loop->call, &inner);
  turn.iteration = mop_body_add_parameter (body, MOP_I64, MOP_SCALAR_SHAPE);
  turn.condition = truth (body->b);
  for (guint i = 0; i < loop->first->len; i++)
    g_ptr_array_add (parameters, add_carried (body, ((MopValue *)loop->first->pdata[i])->dtype,
                                              loop->shapes[i]));
  mop_items_refill (&inner, carried, plan->n_carried, parameters, &next);

  loop->func (body->b, &inner, &turn, loop->user_data);
  if (mop_items_find_unlike (carried, plan->carried, plan->n_carried) >= 0)
    mop_refuse (body->b, "what the loop carries changes in kind or in length between iterations");
  if (mop_builder_failed (body->b))
    return g_ptr_array_new ();

  results = mop_items_flatten (&inner, carried, plan->n_carried);
  g_ptr_array_insert (results, 0, mop_as_condition (body->b, mop_import (&inner, turn.condition)));
  for (guint i = 0; i < plan->n_slices; i++)
    g_ptr_array_add (results, as_row (&inner, slices[i]));
  return results;
}

/* Translators decide things by the shapes they see, so the body is translated afresh until the
 * shapes that it takes cover those that it gives. */
static gboolean
build_body (const Loop *loop, MopBody *body)
{
  for (;;)
    {
      g_autoptr (GPtrArray) results = build_turn (loop, body);
      gboolean changed = FALSE;

      for (guint i = 0; i < loop->first->len && results->len > 0; i++)
        changed |=
            mop_shape_buffer_widen (&loop->shapes[i], ((MopValue *)results->pdata[1 + i])->shape);
      if (!changed)
        return mop_body_finish (body, loop->call, results);
      mop_body_clear (body);
    }
}

/* The slices of a loop that never runs. */
static void
give_no_rows (const Loop *loop, MopGraph *body)
{
  MopNodes results = mop_graph_get_results (body);

  for (guint i = 0; i < loop->plan->n_slices; i++)
    {
      const MopValue *row = mop_input (results.at[1 + loop->first->len + i], 0);
      gint rank = mop_need_rank (loop->call->b, row);
      gint64 sizes[MOP_MAX_RANK] = { 0 };

      for (gint axis = 1; axis < rank; axis++)
        sizes[axis] = MAX (mop_size_of (row, axis), 0);
      loop->plan->slices[i] = mop_full (
          loop->call->b, mop_vector (loop->call->b, (MopInts){ sizes, rank }), row->dtype, 0);
    }
}

static gboolean
is_known_to_be_zero (const MopValue *value)
{
  gint64 number;

  return mop_value_is_constant (value) && mop_value_get_int (value, &number) && number == 0;
}

static gboolean
has_turn (const Loop *loop, gint64 iteration, MopValue *condition)
{
  MopBuilder *b = loop->call->b;
  gint64 trip_count, go_on;
  gboolean is_counted = mop_value_get_int (loop->trip_count, &trip_count);

  if (is_counted && iteration == trip_count)
    return FALSE;
  mop_rely_on (b, condition);
  if (!mop_value_get_int (condition, &go_on) || !is_counted)
    mop_refuse (b, "the loop must be unrolled, but its number of iterations is not known");
  else if (go_on && iteration == MAX_UNROLLED_TURNS)
    mop_fail_with (b,
                   g_error_new (MOP_ERROR, MOP_ERROR_LIMIT,
                                "a loop is unrolled to at most %d iterations", MAX_UNROLLED_TURNS));
  return !mop_builder_failed (b) && go_on;
}

static void
unroll (const Loop *loop)
{
  const MopLoopPlan *plan = loop->plan;
  MopBuilder *b = loop->call->b;
  MopTurn turn = { NULL, loop->condition, plan->carried, plan->slices };
  g_autoptr (GPtrArray) rows = g_ptr_array_new ();
  g_autofree MopValue **column = NULL;
  guint n_turns = 0;

  mop_rely_on (b, loop->trip_count);
  loop->call->model->forks.n_unrolling++;
  for (; has_turn (loop, n_turns, turn.condition); n_turns++)
    {
      turn.iteration = mop_index (b, n_turns);
      turn.condition = truth (b);
      loop->func (b, loop->call, &turn, loop->user_data);
      for (guint i = 0; i < plan->n_slices && !mop_builder_failed (b); i++)
        g_ptr_array_add (rows, as_row (loop->call, turn.slices[i]));
    }
  loop->call->model->forks.n_unrolling--;
  if (n_turns == 0 && plan->n_slices > 0)
    mop_refuse (b, "the loop must be unrolled, but has no iteration to give its outputs a shape");

  column = g_new (MopValue *, n_turns);
  for (guint i = 0; i < plan->n_slices && !mop_builder_failed (b); i++)
    {
      for (guint k = 0; k < n_turns; k++)
        column[k] = rows->pdata[(gsize)k * plan->n_slices + i];
      plan->slices[i] = mop_concat (b, column, n_turns, 0);
    }
}

/* The runtime tries to fold a Loop whose operands are all known, and often fails to compile it. */
static gboolean
is_foregone (const Loop *loop, const GPtrArray *operands, MopGraph *body)
{
  MopValue *goes_on = mop_input (mop_graph_get_results (body).at[0], 0);
  gint64 n_turns;

  for (guint i = 0; i < operands->len; i++)
    if (!((MopValue *)operands->pdata[i])->tensor)
      return FALSE;
  return mop_value_is_constant (goes_on) && mop_value_is_constant (loop->condition)
         && mop_value_is_constant (loop->trip_count)
         && mop_value_get_int (loop->trip_count, &n_turns) && n_turns > 0
         && n_turns <= MAX_FOREGONE_TURNS;
}

static void
build_loop (const Loop *loop)
{
  const MopLoopPlan *plan = loop->plan;
  MopBuilder *b = loop->call->b;
  g_auto (MopBody) body = { 0 };
  g_autoptr (GPtrArray) operands = g_ptr_array_new ();
  g_autoptr (GPtrArray) outputs = NULL;
  MopValue *first;
  guint next = 0;

  for (guint i = 0; i < loop->first->len; i++)
    mop_shape_buffer_init (&loop->shapes[i], ((MopValue *)loop->first->pdata[i])->shape);
  if (!build_body (loop, &body) || loop->first->len + plan->n_slices == 0)
    return;
  if (is_known_to_be_zero (loop->trip_count) || is_known_to_be_zero (loop->condition))
    {
      give_no_rows (loop, body.graph);
      return;
    }

  g_ptr_array_add (operands, loop->trip_count);
  g_ptr_array_add (operands, loop->condition);
  g_ptr_array_extend (operands, loop->first, NULL, NULL);
  g_ptr_array_extend (operands, body.imports, NULL, NULL);
  if (is_foregone (loop, operands, body.graph))
    {
      unroll (loop);
      return;
    }
  first = mop_loop (b, (MopValue **)operands->pdata, operands->len, body.graph, loop->first->len);

  outputs = mop_list_outputs (b, first, loop->first->len + plan->n_slices);
  mop_items_refill (loop->call, plan->carried, plan->n_carried, outputs, &next);
  for (guint i = 0; i < plan->n_slices; i++)
    plan->slices[i] = outputs->pdata[next + i];
}

void
mop_iterate (MopCall *call, const MopLoopPlan *plan, MopTurnFunc func, gpointer user_data)
{
  MopBuilder *b = call->b;
  g_autoptr (GPtrArray) first = mop_items_flatten (call, plan->carried, plan->n_carried);
  g_autofree MopShapeBuffer *shapes = g_new (MopShapeBuffer, first->len);
  Loop loop = { call, plan, func, user_data, mop_index (b, -1), truth (b), first, shapes };

  if (plan->trip_count)
    loop.trip_count = mop_cast (b, mop_as_scalar (b, plan->trip_count), MOP_I64);
  /* The IR takes a negative count for no limit. */
  if (plan->trip_count && !plan->negative_is_endless)
    loop.trip_count = mop_maximum (b, loop.trip_count, mop_index (b, 0));
  if (plan->condition)
    loop.condition = mop_as_condition (b, plan->condition);

  if (plan->unroll)
    unroll (&loop);
  else if (!mop_builder_failed (b))
    build_loop (&loop);

  if (!mop_builder_failed (b))
    return;
  mop_poison_items (b, plan->carried, plan->n_carried);
  for (guint i = 0; i < plan->n_slices; i++)
    plan->slices[i] = mop_fail (b, "a result is missing");
}
