#include "frontend/common/driver/body.h"

/* One side of a branch. */
typedef struct
{
  MopBody body;
  MopCall call;
  MopItem *results;
  GPtrArray *values;
} Side;

static void
side_clear (Side *side)
{
  mop_body_clear (&side->body);
  g_clear_pointer (&side->values, g_ptr_array_unref);
  g_free (side->results);
}

G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC (Side, side_clear)

/* Both bodies take the same operands, so each gets Parameters for what the other reads. */
static void
share_imports (Side *side, const Side *other)
{
  for (guint i = 0; other && i < other->body.imports->len; i++)
    mop_body_import (&side->body, other->body.imports->pdata[i]);
}

static void
build_side (Side *side, const Side *first, MopCall *call, MopBranchFunc func, gpointer user_data,
            guint n_results)
{
  mop_body_init (&side->body, call, &side->call);
  share_imports (side, first);
  side->results = g_new0 (MopItem, n_results);
  func (side->body.b, &side->call, first == NULL, side->results, user_data);
  side->values = mop_items_flatten (&side->call, side->results, n_results);
}

/* Models that serve several kinds of input branch on which they got, and only one side fits it. */
static void
suggest_freezing (Side *side, const Side *other)
{
  g_autoptr (GError) error = NULL;

  if (mop_builder_failed (other->body.b) || side->body.outer->outer)
    return;
  error = mop_builder_steal_error (side->body.b);
  if (!error)
    return;
  mop_builder_set_origin (side->body.b, NULL, NULL);
  mop_fail_with (side->body.b,
                 g_error_new (error->domain, error->code,
                              "%s; if this branch is never taken, freeze the inputs that decide it",
                              error->message));
}

static gboolean
differ_in_rank (const GPtrArray *these, const GPtrArray *those)
{
  for (guint i = 0; i < these->len; i++)
    {
      gint one = mop_rank (these->pdata[i]), other = mop_rank (those->pdata[i]);

      if (one != other && MIN (one, other) != MOP_UNKNOWN_RANK)
        return TRUE;
    }
  return FALSE;
}

static void
build_if (MopCall *call, MopValue *condition, MopBranchFunc func, gpointer user_data,
          MopItem *results, guint n_results)
{
  g_auto (Side) then = { 0 }, otherwise = { 0 };
  g_autoptr (GPtrArray) outputs = NULL;
  GPtrArray *operands;
  MopValue *first;
  guint next = 0;
  gint unlike;

  build_side (&then, NULL, call, func, user_data, n_results);
  build_side (&otherwise, &then, call, func, user_data, n_results);
  share_imports (&then, &otherwise);
  suggest_freezing (&then, &otherwise);
  suggest_freezing (&otherwise, &then);
  if (!mop_body_finish (&then.body, call, then.values)
      || !mop_body_finish (&otherwise.body, call, otherwise.values))
    return;

  unlike = mop_items_find_unlike (then.results, otherwise.results, n_results);
  if (unlike >= 0)
    {
      mop_refuse (call->b, "result %d differs in kind or in length between the branches", unlike);
      return;
    }
  for (guint i = 0; i < n_results; i++)
    results[i] = then.results[i];
  if (then.values->len == 0)
    return;
  if (differ_in_rank (then.values, otherwise.values))
    {
      mop_forks_report (call);
      mop_raw_warn (call->model,
                    "the branches of node '%s' differ in rank, which OpenVINO's CPU plugin cannot "
                    "compile; static input shapes may decide which is taken",
                    mop_raw_node_label (call->node));
    }

  operands = then.body.imports;
  g_ptr_array_insert (operands, 0, condition);
  first = mop_if (call->b, (MopValue **)operands->pdata, operands->len, then.body.graph,
                  otherwise.body.graph);
  outputs = mop_list_outputs (call->b, first, then.values->len);
  mop_items_refill (call, results, n_results, outputs, &next);
}

void
mop_branch (MopCall *call, MopValue *condition, MopBranchFunc func, gpointer user_data,
            MopItem *results, guint n_results)
{
  gint64 known;
  gboolean side;

  call->n_branches++;
  condition = mop_as_condition (call->b, condition);
  if (mop_value_get_int (condition, &known))
    {
      mop_rely_on (call->b, condition);
      func (call->b, call, known != 0, results, user_data);
    }
  else if (mop_forks_get_side (call, &side))
    func (call->b, call, side, results, user_data);
  else if (!mop_builder_failed (call->b))
    build_if (call, condition, func, user_data, results, n_results);

  if (mop_builder_failed (call->b))
    mop_poison_items (call->b, results, n_results);
}
