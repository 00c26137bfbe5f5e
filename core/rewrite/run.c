/* The rewrite driver. */
#include "core/rewrite/run.h"

#include "core/graph/private.h"
#include "core/rewrite/pattern.h"

/* Rules that make this many edits for each node are going round in circles. */
#define MOST_EDITS_PER_NODE 200
#define NODES_BETWEEN_CANCEL_CHECKS 1024
#define PREFETCH_DISTANCE 64

struct _MopPassRun
{
  const MopPassInfo *pass;
  MopPassOptions *options;
  gboolean logging;

  GPtrArray *patterns; /* one for each rule */
  MopOpSet roots;
  gboolean in_body;
};

/* The rules at work on one graph. */
typedef struct
{
  MopPassRun *run;
  MopBuilder *b;
  const MopRule *rule;
  guint unseen, end;   /* the ids of the graph's first nodes that are still to have their turn */
  GPtrArray *worklist; /* a stack of those that come before them */
  GArray *queued;      /* a byte for each node id */
} Rewriter;

static gboolean
is_spent (const MopPassRun *run)
{
  return run->options->rewrites_left == 0 && !run->pass->mandatory;
}

static void
log_node (const MopPassRun *run, const MopNode *node, const char *verdict, const char *detail)
{
  if (!run->logging)
    return;

  g_autofree char *where = mop_node_describe (node);

  g_debug ("%s: %s: %s%s", run->pass->name, where, verdict, detail);
}

gboolean
mop_pass_run_may_edit (MopPassRun *run, const MopNode *node)
{
  if (is_spent (run))
    return FALSE;
  if (run->options->rewrites_left > 0 && !run->pass->mandatory)
    run->options->rewrites_left--;
  run->options->n_edits++;
  log_node (run, node, "rewritten", "");
  return TRUE;
}

gboolean
mop_pass_run_is_in_body (const MopPassRun *run)
{
  return run->in_body;
}

gpointer
mop_pass_run_get_data (const MopPassRun *run)
{
  return run->pass->data;
}

/* Rules */

static void
enqueue (Rewriter *r, MopNode *node)
{
  if (node->dead || !mop_op_set_has (&r->run->roots, node->op)
      || (node->id >= r->unseen && node->id < r->end))
    return;
  if (r->queued->len <= node->id)
    g_array_set_size (r->queued, r->b->graph->nodes->len);
  if (!r->queued->data[node->id])
    g_ptr_array_add (r->worklist, node);
  r->queued->data[node->id] = TRUE;
}

/* So that they come off the stack with operands first. */
static void
enqueue_from (Rewriter *r, guint first_id)
{
  MopNodes nodes = mop_graph_get_nodes (r->b->graph);

  for (guint id = nodes.n; id-- > first_id;)
    enqueue (r, nodes.at[id]);
}

/* Matching a graph that is larger than the cache is mostly waiting for memory. So a root is asked
 * for well ahead of its turn, and its operands once it has arrived. */
static void
prefetch (const Rewriter *r, guint id)
{
  const MopGraph *graph = r->b->graph;
  guint far = id + PREFETCH_DISTANCE, near = id + PREFETCH_DISTANCE / 2;

  if (far >= r->end)
    return;
  if (mop_op_set_has (&r->run->roots, graph->ops->data[far]))
    for (gsize at = 0; at < sizeof (MopNode) + sizeof (MopValue) + 2 * sizeof (MopUse); at += 64)
      __builtin_prefetch ((char *)graph->nodes->pdata[far] + at);
  if (!mop_op_set_has (&r->run->roots, graph->ops->data[near]))
    return;

  const MopNode *root = graph->nodes->pdata[near];

  for (guint i = 0; i < MIN (root->n_inputs, 2); i++)
    {
      __builtin_prefetch (root->inputs[i].value);
      __builtin_prefetch ((char *)root->inputs[i].value - sizeof (MopNode));
    }
}

static MopNode *
dequeue (Rewriter *r)
{
  if (r->worklist->len > 0)
    {
      MopNode *node = g_ptr_array_steal_index_fast (r->worklist, r->worklist->len - 1);

      r->queued->data[node->id] = FALSE;
      return node;
    }
  while (r->unseen < r->end)
    {
      guint id = r->unseen++;

      prefetch (r, id);
      if (mop_op_set_has (&r->run->roots, r->b->graph->ops->data[id]))
        return r->b->graph->nodes->pdata[id];
    }
  return NULL;
}

static gboolean
apply_rule (MopMatch *m)
{
  Rewriter *r = m->user_data;
  MopBuilder *b = r->b;
  guint first_new_id = b->graph->nodes->len;

  mop_builder_continue_from (b, m->root);
  for (guint i = 0; i < m->n_nodes; i++)
    b->precise |= !m->nodes[i].shared && m->nodes[i].node->precise;

  MopValue *result = r->rule->rewrite (b, m);

  if (result)
    mop_replace (b, &m->root->outputs[0], result);

  gboolean applied = result && !b->error;

  mop_graph_sweep (b->graph, first_new_id);
  if (applied)
    {
      mop_pass_run_may_edit (r->run, m->root);
      for (guint i = 0; i < b->touched->len; i++)
        enqueue (r, b->touched->pdata[i]);
      enqueue_from (r, first_new_id);
    }
  g_ptr_array_set_size (b->touched, 0);
  return applied || b->error || m->root->dead;
}

static gboolean
try_rules (Rewriter *r, MopNode *node)
{
  MopMatch m;

  m.root = node;
  m.accept = apply_rule;
  m.user_data = r;
  for (guint i = 0; i < r->run->patterns->len; i++)
    {
      r->rule = &r->run->pass->rules[i];
      m.pattern = r->run->patterns->pdata[i];
      if (!mop_op_set_has (&m.pattern->root->ops, node->op))
        continue;
      if (mop_match (&m))
        return TRUE;
      if (m.reason)
        log_node (r->run, node, "declined: ", m.reason);
    }
  return FALSE;
}

static gboolean
has_roots (const MopPassRun *run, const MopGraph *graph)
{
  return mop_op_sets_meet (&run->roots, &graph->present);
}

static void
run_rules (MopPassRun *run, MopBuilder *b)
{
  guint n_nodes = b->graph->nodes->len;
  g_autoptr (GPtrArray) worklist = g_ptr_array_new ();
  g_autoptr (GPtrArray) touched = g_ptr_array_new ();
  g_autoptr (GArray) queued = g_array_new (FALSE, TRUE, 1);
  Rewriter r = { run, b, .end = n_nodes, .worklist = worklist, .queued = queued };
  gint64 edits_left = (gint64)MOST_EDITS_PER_NODE * n_nodes;
  MopNode *node;

  b->touched = touched;
  for (guint step = 1; !b->error && !is_spent (run) && (node = dequeue (&r)); step++)
    {
      if (!node->dead && try_rules (&r, node) && --edits_left < 0)
        mop_builder_fail (b, MOP_ERROR_INTERNAL, "the rules undo one another");
      if (step % NODES_BETWEEN_CANCEL_CHECKS == 0 && !b->error)
        g_cancellable_set_error_if_cancelled (run->options->cancellable, &b->error);
    }
  b->touched = NULL;
}

static gboolean
compile_rules (MopPassRun *run, GError **error)
{
  for (const MopRule *rule = run->pass->rules; rule && rule->pattern; rule++)
    {
      const MopPattern *pattern = mop_pattern_get (rule->pattern, error);

      if (!pattern)
        return FALSE;
      g_ptr_array_add (run->patterns, (gpointer)pattern);
      mop_op_set_add_all (&run->roots, &pattern->root->ops);
    }
  return TRUE;
}

/* Passes */

static gboolean
tidy (MopGraph *graph, GError **error)
{
  g_autoptr (MopBuilder) b = graph->untidy ? mop_builder_new (graph) : NULL;

  return !b || mop_builder_finish (b, error);
}

static gboolean
run_on_graph (MopPassRun *run, MopGraph *graph, GError **error)
{
  g_autoptr (MopBuilder) b = mop_builder_new (graph);

  if (run->pass->function)
    run->pass->function (b, run);
  if (has_roots (run, graph) && mop_builder_finish (b, NULL))
    run_rules (run, b);
  return mop_builder_finish (b, error);
}

static gboolean
may_apply (const MopPassRun *run, MopGraph *graph)
{
  return (run->pass->function || has_roots (run, graph))
         && (!run->pass->condition || run->pass->condition (graph));
}

/* Each graph comes before its bodies. */
static gboolean
list_graphs (GPtrArray *graphs, GError **error)
{
  for (guint i = 0; i < graphs->len; i++)
    {
      MopGraph *graph = graphs->pdata[i];

      if (!tidy (graph, error))
        return FALSE;
      for (guint k = 0; k < graph->n_live_bodies; k++)
        g_ptr_array_add (graphs, graph->live_bodies[k]);
    }
  return TRUE;
}

static gboolean
run_on_all (MopPassRun *run, MopGraph *outermost, GError **error)
{
  g_autoptr (GPtrArray) graphs = g_ptr_array_new ();

  g_ptr_array_add (graphs, outermost);
  if (!list_graphs (graphs, error))
    return FALSE;
  for (guint i = graphs->len; i-- > 0;)
    {
      run->in_body = i > 0;
      if (may_apply (run, graphs->pdata[i]) && !run_on_graph (run, graphs->pdata[i], error))
        return FALSE;
    }
  return TRUE;
}

gboolean
mop_run_pass (const MopPassInfo *pass, MopGraph *graph, MopPassOptions *options, GError **error)
{
  MopPassOptions defaults = { .rewrites_left = -1 };
  g_autoptr (GPtrArray) patterns = g_ptr_array_new ();
  MopPassRun run = {
    .pass = pass,
    .options = options ? options : &defaults,
    .logging = !g_log_writer_default_would_drop (G_LOG_LEVEL_DEBUG, G_LOG_DOMAIN),
    .patterns = patterns,
  };

  if (g_cancellable_set_error_if_cancelled (run.options->cancellable, error))
    return FALSE;
  if (is_spent (&run)
      || (compile_rules (&run, error) && run_on_all (&run, graph, error)
          && (!run.options->verify || mop_graph_verify (graph, error))))
    return TRUE;
  g_prefix_error (error, "pass '%s': ", pass->name);
  return FALSE;
}
