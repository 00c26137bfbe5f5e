/* Moving one op at a time either stalls at the first residual connection or multiplies Transposes
 * at every fork. So this takes each connected region of ops whole, counts the Transposes
 * that its border would have in each layout that the border suggests, and moves it if that count
 * falls. */
#include "core/rewrite/regions.h"

#include "core/rewrite/ancestry.h"

/* Each costs a walk over the region, so their number is bounded to keep the pass linear. */
#define MOST_CANDIDATES 4

typedef struct
{
  MopBuilder *b;
  guint n_nodes;
  guint *leaders; /* by node id: a union-find forest; G_MAXUINT outside every region */
  guint *next;    /* by node id: the region's next node, or 0 */
  guint first;    /* of the region at hand, which is also its leader */
  MopNode **nodes;
  gboolean with_layers;
} Regions;

#define FOREACH_MEMBER(id, r) for (guint id = (r)->first; (id) != 0; (id) = (r)->next[id])

/* Finding the regions */

static guint
find_leader (const Regions *r, guint id)
{
  while (r->leaders[id] != id)
    id = r->leaders[id] = r->leaders[r->leaders[id]];
  return id;
}

static gboolean
is_in_a_region (const Regions *r, const MopNode *node)
{
  return node->id < r->n_nodes && r->leaders[node->id] != G_MAXUINT;
}

static void
find_regions (Regions *r)
{
  for (guint id = 0; id < r->n_nodes; id++)
    {
      const MopNode *node = r->nodes[id];
      gboolean can_move = mop_can_relayout (node) || (r->with_layers && mop_works_on_pixels (node));

      r->leaders[id] = can_move ? id : G_MAXUINT;
      for (guint i = 0; i < node->n_inputs && is_in_a_region (r, node); i++)
        {
          const MopValue *operand = mop_input (node, i);

          if (mop_follows_layout (node, i) && is_in_a_region (r, operand->node)
              && mop_relayout_rank (operand->node) == mop_rank (operand))
            {
              guint one = find_leader (r, id), other = find_leader (r, operand->node->id);

              r->leaders[MAX (one, other)] = MIN (one, other);
            }
        }
    }
  /* A leader is its region's first node, so threading from the back leaves the rest in order. */
  for (guint id = r->n_nodes; id-- > 0;)
    if (r->leaders[id] != G_MAXUINT && find_leader (r, id) != id)
      {
        r->next[id] = r->next[r->leaders[id] = find_leader (r, id)];
        r->next[r->leaders[id]] = id;
      }
}

/* Weighing a layout */

static gboolean
is_member (const Regions *r, const MopNode *node)
{
  return is_in_a_region (r, node) && r->leaders[node->id] == r->first;
}

static gboolean
stays_inside (const Regions *r, const MopUse *use)
{
  return use->user->op == MOP_OP_ShapeOf
         || (is_member (r, use->user) && mop_follows_layout (use->user, mop_use_index (use)));
}

static gboolean
undoes (const MopOrder *a, const MopOrder *b)
{
  MopOrder inverse = mop_order_invert (b);

  return mop_ints_equal (MOP_ORDER_INTS (*a), MOP_ORDER_INTS (inverse));
}

typedef struct
{
  gint change;          /* in the number of Transposes */
  gboolean frees_an_op; /* takes one from behind an op that scales and shifts can then fold into */
} Verdict;

static void
weigh_operand (const Regions *r, const MopValue *operand, const MopOrder *layout, Verdict *verdict)
{
  gboolean dies = TRUE;
  MopOrder order;

  if (mop_rank (operand) < (gint)layout->n || operand->knowledge == MOP_STORABLE
      || (operand->knowledge == MOP_COMPUTED && mop_follows_from_constants (operand)))
    return;
  if (!mop_get_order (operand->node, &order))
    {
      verdict->change += !mop_order_moves_nothing (layout, operand->shape);
      return;
    }
  for (const MopUse *use = operand->uses; use && dies; use = use->next)
    dies = stays_inside (r, use);
  verdict->change += !undoes (&order, layout) - dies;
  verdict->frees_an_op |=
      dies && undoes (&order, layout)
      && !mop_node_has (mop_input (operand->node, 0)->node, MOP_MOVES | MOP_INTERFACE);
}

static void
weigh_result (const Regions *r, const MopValue *result, const MopOrder *layout, Verdict *verdict)
{
  MopOrder back = mop_relayout_undo (result->node, layout), order;
  gboolean is_needed = FALSE;

  MOP_FOREACH_USE (use, result)
    if (mop_get_order (use->user, &order))
      verdict->change -= undoes (&order, &back);
    else
      is_needed |= !stays_inside (r, use);

  MopOrder forth = mop_order_invert (&back);

  verdict->change += is_needed && !mop_order_moves_nothing (&forth, result->shape);
}

static Verdict
weigh (const Regions *r, const MopOrder *layout)
{
  g_autoptr (GHashTable) seen = g_hash_table_new (NULL, NULL);
  Verdict verdict = { 0 };

  FOREACH_MEMBER (id, r)
  {
    const MopNode *node = r->nodes[id];

    if (!mop_relayout_suits (node, layout))
      return (Verdict){ G_MAXINT };
    for (guint i = 0; i < node->n_inputs; i++)
      if (mop_follows_layout (node, i) && !is_member (r, mop_input (node, i)->node)
          && g_hash_table_add (seen, mop_input (node, i)))
        weigh_operand (r, mop_input (node, i), layout, &verdict);
    for (guint i = 0; i < node->n_outputs; i++)
      weigh_result (r, &node->outputs[i], layout, &verdict);
  }
  return verdict;
}

typedef struct
{
  MopOrder at[MOST_CANDIDATES];
  guint n;
} Candidates;

static void
suggest (Candidates *candidates, const MopNode *member, MopOrder layout)
{
  for (guint i = 0; i < candidates->n; i++)
    if (mop_ints_equal (MOP_ORDER_INTS (candidates->at[i]), MOP_ORDER_INTS (layout)))
      return;
  if (candidates->n < MOST_CANDIDATES && (gint)layout.n == mop_relayout_rank (member))
    candidates->at[candidates->n++] = layout;
}

/* The layouts in which some Transpose on the border vanishes. */
static void
find_candidates (const Regions *r, Candidates *candidates)
{
  MopOrder order;

  FOREACH_MEMBER (id, r)
  {
    const MopNode *node = r->nodes[id];

    for (guint i = 0; i < node->n_inputs; i++)
      if (mop_get_order (mop_input (node, i)->node, &order) && mop_follows_layout (node, i))
        suggest (candidates, node, mop_order_invert (&order));
    for (guint i = 0; i < node->n_outputs; i++)
      MOP_FOREACH_USE (use, &node->outputs[i])
        if (mop_get_order (use->user, &order))
          suggest (candidates, node, order);
  }
}

static void
settle_region (Regions *r, MopPassRun *run)
{
  Candidates candidates;
  const MopOrder *best = NULL;
  /* Layers change their kernels only for fewer Transposes. */
  gint best_score = r->with_layers ? 1 : 0;

  candidates.n = 0;
  find_candidates (r, &candidates);
  for (guint i = 0; i < candidates.n; i++)
    {
      Verdict verdict = weigh (r, &candidates.at[i]);
      gint score = verdict.change > 0 ? 0 : -2 * verdict.change + verdict.frees_an_op;

      if (score > best_score)
        {
          best = &candidates.at[i];
          best_score = score;
        }
    }
  if (best && mop_pass_run_may_edit (run, r->nodes[r->first]))
    FOREACH_MEMBER (id, r)
  mop_relayout (r->b, r->nodes[id], best);
}

static gboolean
has_layer (const Regions *r)
{
  FOREACH_MEMBER (id, r)
  {
    if (mop_works_on_pixels (r->nodes[id]))
      return TRUE;
  }
  return FALSE;
}

void
mop_settle_layouts (MopBuilder *b, MopPassRun *run, gboolean with_layers)
{
  MopNodes all = mop_graph_get_nodes (mop_builder_get_graph (b));
  g_autofree MopNode **nodes = g_memdup2 (all.at, all.n * sizeof (MopNode *));
  g_autofree guint *leaders = g_new (guint, all.n);
  g_autofree guint *next = g_new0 (guint, all.n);
  Regions r = { b, all.n, leaders, next, 0, nodes, with_layers };

  find_regions (&r);
  for (r.first = 0; r.first < r.n_nodes; r.first++)
    if (leaders[r.first] == r.first && (!with_layers || has_layer (&r)))
      settle_region (&r, run);
}
