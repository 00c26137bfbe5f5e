/* What is done alike to every piece of a Split is done once, to the whole: cutting the last axis
 * into heads, and transposing. */

#include "core/rewrite/movement.h"

/* A Split, and the one user of each of its pieces. */
typedef struct
{
  MopNode *split;
  gint64 axis;
  MopValue *whole;
} Pieces;

static MopNode *
user_of (const Pieces *p, guint index)
{
  return p->split->outputs[index].uses->user;
}

static gboolean
all_feed (const Pieces *p, MopOp op)
{
  for (guint i = 0; i < p->split->n_outputs; i++)
    if (p->split->outputs[i].n_uses != 1 || user_of (p, i)->op != op
        || mop_use_index (p->split->outputs[i].uses) != 0)
      return FALSE;
  return TRUE;
}

/* Replaces the users by the pieces of @whole along @axis, and returns the new Split. */
static MopNode *
split_again (MopBuilder *b, const Pieces *p, MopValue *whole, gint64 axis)
{
  guint n = p->split->n_outputs;
  g_autofree gint64 *lengths = g_new (gint64, n);

  for (guint i = 0; i < n; i++)
    lengths[i] = mop_size_of (user_of (p, i)->outputs, axis);

  MopValue *first =
      mop_variadic_split (b, whole, mop_index (b, axis), mop_vector (b, (MopInts){ lengths, n }));

  for (guint i = 0; i < n; i++)
    mop_replace (b, user_of (p, i)->outputs, mop_sibling (b, first, i));
  return first->node;
}

/* The size of the heads into which every user cuts the last axis, after the same others; or 0. */
static gint64
get_head_size (const Pieces *p)
{
  MopShape first = user_of (p, 0)->outputs->shape;
  MopDim head = mop_shape_dim (first, -1);
  gint rank = mop_rank (p->whole);

  if (p->axis != rank - 1 || !mop_dim_is_fixed (head))
    return 0;
  for (guint i = 0; i < p->split->n_outputs; i++)
    {
      MopShape heads = user_of (p, i)->outputs->shape;

      if (heads.rank != rank + 1 || !mop_dim_same (heads.dims[rank], head)
          || !mop_dim_is_fixed (heads.dims[rank - 1])
          || !mop_shape_same (mop_shape_slice (heads, 0, rank - 1),
                              mop_shape_slice (first, 0, rank - 1))
          || heads.dims[rank - 1].min * head.min != mop_size_of (&p->split->outputs[i], -1))
        return 0;
    }
  return head.min;
}

static MopNode *
hoist_reshapes (MopBuilder *b, const Pieces *p, MopPassRun *run)
{
  gint64 head = all_feed (p, MOP_OP_Reshape) ? get_head_size (p) : 0;
  MopShapeBuffer shape;
  MopValue *whole;

  if (head == 0)
    return NULL;
  mop_shape_buffer_init (&shape, user_of (p, 0)->outputs->shape);
  shape.dims[p->axis] = mop_dim (mop_size_of (p->whole, -1) / head);
  whole = mop_reshape_symbolically (b, p->whole, mop_shape_of_buffer (&shape));
  return whole && mop_pass_run_may_edit (run, p->split) ? split_again (b, p, whole, p->axis) : NULL;
}

static MopNode *
hoist_transposes (MopBuilder *b, const Pieces *p, MopPassRun *run)
{
  MopOrder order, other;

  if (!all_feed (p, MOP_OP_Transpose) || !mop_get_order (user_of (p, 0), &order))
    return NULL;
  for (guint i = 1; i < p->split->n_outputs; i++)
    if (!mop_get_order (user_of (p, i), &other)
        || !mop_ints_equal (MOP_ORDER_INTS (order), MOP_ORDER_INTS (other)))
      return NULL;
  if (!mop_pass_run_may_edit (run, p->split))
    return NULL;
  return split_again (b, p, mop_permute_merging (b, p->whole, &order),
                      mop_order_invert (&order).at[p->axis]);
}

static gboolean
get_pieces (MopNode *node, Pieces *p)
{
  if (node == NULL || (node->op != MOP_OP_Split && node->op != MOP_OP_VariadicSplit))
    return FALSE;
  *p = (Pieces){ node, 0, mop_input (node, 0) };
  if (mop_rank (p->whole) < 1 || !mop_value_get_int (mop_input (node, 1), &p->axis))
    return FALSE;
  p->axis += p->axis < 0 ? mop_rank (p->whole) : 0;
  for (guint i = 0; i < node->n_outputs; i++)
    if (!mop_dim_is_fixed (mop_dim_of (&node->outputs[i], p->axis)))
      return FALSE;
  return mop_dim_is_static (mop_dim_of (p->whole, p->axis));
}

static void
split_last (MopBuilder *b, MopPassRun *run)
{
  Pieces p;

  MOP_FOREACH_NODE (node, mop_builder_get_graph (b))
    for (MopNode *split = node; get_pieces (split, &p);)
      {
        mop_builder_continue_from (b, split);
        if ((split = hoist_reshapes (b, &p, run)) == NULL)
          split = hoist_transposes (b, &p, run);
      }
}

static gboolean
has_splits (MopGraph *graph)
{
  return mop_graph_count (graph, MOP_OP_Split) + mop_graph_count (graph, MOP_OP_VariadicSplit) > 0;
}

MOP_DEFINE_PASS (split_last, "split-last",
                 "Reshape and transpose a tensor before it is split, not each piece after",
                 .run_after = MOP_PASSES ("merge-projections"), .condition = has_splits,
                 .function = split_last);
