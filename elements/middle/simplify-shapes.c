/* Shape arithmetic, numbered by its symbols. A list of sizes that has been computed before is used
 * again, and one that is only put together from other lists is read straight from the first tensor
 * or list that has each size. The chain that every layer of an export repeats thus stands once. */
#include "core/rewrite/pass.h"

/* Where a number can be had: the size of an axis of a tensor, or an element of a list. */
typedef struct
{
  MopValue *value;
  gint64 index;
  gboolean is_axis;
} Source;

typedef struct
{
  MopBuilder *b;
  GHashTable *sources; /* symbol -> Source */
  GHashTable *lists;   /* a set of values, compared by their elements */
  GHashTable *shapes;  /* tensor -> its ShapeOf */
} Numbering;

static guint
hash_list (gconstpointer key)
{
  const MopValue *list = key;
  guint64 hash = list->dtype;

  for (gint i = mop_value_count_elements (list); i-- > 0;)
    hash = hash * 31
           + (list->elements[i].symbol ? list->elements[i].symbol : (guint64)list->elements[i].min);
  return (guint)(hash ^ hash >> 32);
}

static gboolean
lists_equal (gconstpointer one, gconstpointer other)
{
  const MopValue *a = one, *b = other;
  gint count = mop_value_count_elements (a);

  return a->dtype == b->dtype && mop_shape_same (a->shape, b->shape)
         && mop_shape_same ((MopShape){ a->elements, count }, (MopShape){ b->elements, count });
}

static gboolean
is_list (const MopValue *value)
{
  return value->elements && mop_rank (value) <= 1
         && (value->dtype == MOP_I64 || value->dtype == MOP_I32);
}

static const Source *
find_source (const Numbering *n, const MopDim *number)
{
  const Source *source = g_hash_table_lookup (n->sources, &number->symbol);

  return source && !source->value->node->dead ? source : NULL;
}

static void
offer (Numbering *n, const MopDim *number, Source source)
{
  if (number->symbol != 0 && !find_source (n, number))
    g_hash_table_replace (n->sources, (gpointer)&number->symbol,
                          g_memdup2 (&source, sizeof source));
}

/* The runtime fuses elementwise ops into the layer before them. A ShapeOf inside such a chain stops
 * that, and between a quantized convolution and its bias it makes the result wrong. */
static gboolean
is_inside_chain (const MopValue *value)
{
  return value->node->n_inputs > 0 && value->n_uses == 1
         && mop_node_has (value->uses->user, MOP_ELEMENTWISE);
}

static void
offer_numbers (Numbering *n, MopValue *value)
{
  const MopValue *operand = mop_input (value->node, 0);

  if (!is_inside_chain (value)
      && (!operand || operand->shape.dims != value->shape.dims || is_inside_chain (operand)))
    for (gint i = 0; i < mop_rank (value); i++)
      offer (n, &value->shape.dims[i], (Source){ value, i, TRUE });
  for (gint i = 0; is_list (value) && i < mop_value_count_elements (value); i++)
    offer (n, &value->elements[i], (Source){ value, i, FALSE });
}

/* Reading a list from its sources */

static MopValue *
get_list (Numbering *n, const Source *source)
{
  MopValue *shape = g_hash_table_lookup (n->shapes, source->value);

  if (!source->is_axis)
    return source->value;
  if (!shape || shape->node->dead)
    g_hash_table_insert (n->shapes, source->value, shape = mop_shape (n->b, source->value));
  return shape;
}

/* Reads as many of the @count numbers as one source has in a row; *@taken says how many. */
static MopValue *
read_run (Numbering *n, const MopDim *numbers, gint count, gboolean scalar, gint *taken)
{
  const Source *first = numbers[0].symbol ? find_source (n, &numbers[0]) : NULL;
  MopValue *list = first ? get_list (n, first) : NULL;
  gint length = list && list->elements ? mop_value_count_elements (list) : 0, i = 0;
  gint64 entries[MOP_SMALL_COUNT];
  gboolean in_order = TRUE;

  if (!first)
    {
      for (; i < count && numbers[i].symbol == 0; i++)
        entries[i] = numbers[i].min;
      *taken = i;
      return scalar ? mop_index (n->b, entries[0]) : mop_vector (n->b, (MopInts){ entries, i });
    }
  for (entries[i++] = first->index; i < count; i++)
    {
      for (entries[i] = 0;
           entries[i] < length && !mop_dim_same (list->elements[entries[i]], numbers[i]);)
        entries[i]++;
      if (entries[i] == length || mop_rank (list) == 0)
        break;
      in_order &= entries[i] == i;
    }
  *taken = i;
  if (mop_rank (list) == 0)
    return scalar ? list : mop_as_vector (n->b, list);
  if (!scalar && in_order && first->index == 0 && i == length)
    return list;
  return mop_take (
      n->b, list,
      scalar ? mop_index (n->b, first->index) : mop_vector (n->b, (MopInts){ entries, i }), 0);
}

static MopValue *
read_list (Numbering *n, const MopValue *value)
{
  gint count = mop_value_count_elements (value), taken;
  MopValue *runs[MOP_SMALL_COUNT];
  guint n_runs = 0;

  for (gint i = 0; i < count; i += taken)
    runs[n_runs++] = mop_cast (
        n->b, read_run (n, value->elements + i, count - i, mop_rank (value) == 0, &taken), MOP_I64);
  return mop_cast (n->b, n_runs > 1 ? mop_concat (n->b, runs, n_runs, 0) : runs[0], value->dtype);
}

/* Whether a node makes no numbers of its own. */
static gboolean
only_rearranges (const MopNode *node)
{
  return node->outputs[0].elements
         && (mop_node_has (node, MOP_MOVES) || node->op == MOP_OP_ShapeOf
             || node->op == MOP_OP_Convert || node->op == MOP_OP_Select);
}

/* Lists that only feed other lists go away with those. */
static gboolean
is_worth_reading (const Numbering *n, const MopValue *value)
{
  if (!only_rearranges (value->node) || !is_list (value) || mop_value_count_elements (value) == 0)
    return FALSE;
  for (gint i = mop_value_count_elements (value); i-- > 0;)
    if (value->elements[i].symbol != 0 && !find_source (n, &value->elements[i]))
      return FALSE;
  MOP_FOREACH_USE (use, value)
    if (!only_rearranges (use->user))
      return TRUE;
  return FALSE;
}

static void
number_value (Numbering *n, MopValue *value, MopPassRun *run)
{
  MopValue *earlier = value->elements ? g_hash_table_lookup (n->lists, value) : NULL,
           *standing = value;

  if (earlier && earlier->node->dead)
    earlier = NULL;
  if ((earlier || is_worth_reading (n, value)) && mop_pass_run_may_edit (run, value->node))
    {
      mop_builder_continue_from (n->b, value->node);
      standing = earlier ? earlier : read_list (n, value);
      mop_replace (n->b, value, standing);
    }
  if (standing->elements && !earlier && (standing != value || !only_rearranges (value->node)))
    g_hash_table_add (n->lists, standing);
  offer_numbers (n, standing);
}

/* The Maximum of a value and itself is what a guard has left in an IR, to know its own work by. */
static gboolean
is_deliberate (const MopNode *node)
{
  return node->op == MOP_OP_Maximum && mop_input (node, 0) == mop_input (node, 1);
}

static gboolean
reads_shapes (MopGraph *graph)
{
  return mop_graph_count (graph, MOP_OP_ShapeOf) > 0;
}

static void
simplify_shapes (MopBuilder *b, MopPassRun *run)
{
  g_autoptr (GHashTable) sources =
      g_hash_table_new_full (g_int64_hash, g_int64_equal, NULL, g_free);
  g_autoptr (GHashTable) lists = g_hash_table_new (hash_list, lists_equal);
  g_autoptr (GHashTable) shapes = g_hash_table_new (NULL, NULL);
  Numbering n = { b, sources, lists, shapes };

  MOP_FOREACH_NODE (node, mop_builder_get_graph (b))
    for (guint i = 0; i < node->n_outputs; i++)
      if (node->outputs[i].n_uses > 0 && !is_deliberate (node))
        number_value (&n, &node->outputs[i], run);
}

MOP_DEFINE_PASS (simplify_shapes, "simplify-shapes",
                 "Compute each shape once, from the first tensor that has its dimensions",
                 .run_after = MOP_PASSES ("simplify-targets"), .condition = reads_shapes,
                 .function = simplify_shapes);
