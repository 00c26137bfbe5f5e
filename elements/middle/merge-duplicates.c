/* Common subexpressions. Operands come first, so by the time a node is seen its operands are merged
 * and comparing their addresses is enough. */
#include <xxhash.h>

#include "core/rewrite/pass.h"

/* The contents of a small constant, by which it is compared; large ones are compared by address,
 * and the IR writer stores equal ones once. */
static gconstpointer
get_contents (MopTensor *tensor, gsize *size)
{
  *size = tensor->count * mop_dtype_size (tensor->dtype);
  return tensor->count <= MOP_SMALL_COUNT ? mop_tensor_get_data (tensor, NULL) : NULL;
}

static gboolean
tensors_equal (MopTensor *a, MopTensor *b)
{
  gsize size;
  gconstpointer in_a, in_b;

  return a == b
         || (a->dtype == b->dtype && mop_ints_equal (a->shape, b->shape)
             && (in_a = get_contents (a, &size)) && (in_b = get_contents (b, &size))
             && memcmp (in_a, in_b, size) == 0);
}

static gboolean
attrs_equal (MopAttrKind kind, const MopAttr *a, const MopAttr *b)
{
  switch (kind)
    {
    case MOP_ATTR_INT:
    case MOP_ATTR_AXIS:
    case MOP_ATTR_FLOAT:
      return a->integer == b->integer;
    case MOP_ATTR_BOOL:
    case MOP_ATTR_DTYPE:
    case MOP_ATTR_CHOICE:
      return a->choice == b->choice;
    case MOP_ATTR_STRING:
      return g_strcmp0 (a->string, b->string) == 0;
    case MOP_ATTR_INTS:
    case MOP_ATTR_FLOATS:
      return mop_ints_equal (a->ints, b->ints);
    case MOP_ATTR_TENSOR:
      return tensors_equal (a->tensor, b->tensor);
    default:
      return FALSE;
    }
}

static guint
hash_node (gconstpointer key)
{
  const MopNode *node = key;
  guint64 hash = node->op;

  if (node->op == MOP_OP_Const)
    {
      MopTensor *tensor = node->outputs[0].tensor;
      gsize size;
      gconstpointer contents = get_contents (tensor, &size);

      return (guint)(contents ? XXH3_64bits (contents, size) : GPOINTER_TO_SIZE (tensor) >> 4);
    }
  for (guint i = 0; i < node->n_inputs; i++)
    hash = hash * (mop_node_has (node, MOP_COMMUTES) ? 1 : 31)
           + (GPOINTER_TO_SIZE (mop_input (node, i)) >> 4) * 0x9e3779b1;
  for (guint i = 0; i < mop_node_info (node)->n_attrs; i++)
    if (mop_node_info (node)->attrs[i].kind <= MOP_ATTR_FLOAT)
      hash = hash * 31 + ((const MopAttr *)node->attrs)[i].integer;
  return (guint)(hash ^ hash >> 32);
}

static gboolean
operands_equal (const MopNode *a, const MopNode *b, gboolean swapped)
{
  for (guint i = 0; i < a->n_inputs; i++)
    if (mop_input (a, i) != mop_input (b, i ^ swapped))
      return FALSE;
  return TRUE;
}

static gboolean
nodes_equal (gconstpointer one, gconstpointer other)
{
  const MopNode *a = one, *b = other;
  const MopOpInfo *info = mop_node_info (a);

  if (a->op != b->op || a->n_inputs != b->n_inputs || a->n_outputs != b->n_outputs
      || !(operands_equal (a, b, FALSE)
           || (mop_node_has (a, MOP_COMMUTES) && operands_equal (a, b, TRUE))))
    return FALSE;
  for (guint i = 0; i < info->n_attrs; i++)
    if (!attrs_equal (info->attrs[i].kind, (const MopAttr *)a->attrs + i,
                      (const MopAttr *)b->attrs + i))
      return FALSE;
  return TRUE;
}

static void
merge_duplicates (MopBuilder *b, MopPassRun *run)
{
  g_autoptr (GHashTable) seen = g_hash_table_new (hash_node, nodes_equal);

  MOP_FOREACH_NODE (node, mop_builder_get_graph (b))
    {
      if (mop_node_has (node, MOP_IMPURE) || mop_node_get_body (node, 0))
        continue;

      MopNode *first = g_hash_table_lookup (seen, node);

      if (!first)
        g_hash_table_add (seen, node);
      else if (mop_pass_run_may_edit (run, node))
        for (guint i = 0; i < node->n_outputs; i++)
          mop_replace (b, &node->outputs[i], &first->outputs[i]);
    }
}

MOP_DEFINE_PASS (merge_duplicates, "merge-duplicates", "Compute common subexpressions once",
                 .function = merge_duplicates);
