#include "core/ops/ops.h"

/* clang-format off */
#define MOP_CHOICES(...)
#define MOP_VARIADIC_OP MOP_OP

#define MOP_OP(Name, ...) extern const MopOpInfo mop_row_##Name;
#include "core/ops/table.def"
#undef MOP_OP

#define MOP_OP(Name, ...) &mop_row_##Name,
const MopOpInfo *const mop_op_table[MOP_N_OPS] = {
#include "core/ops/table.def"
};
/* clang-format on */

static gpointer
index_by_name (gpointer unused)
{
  GHashTable *rows = g_hash_table_new (g_str_hash, g_str_equal);

  for (guint op = 0; op < MOP_N_OPS; op++)
    g_hash_table_insert (rows, (gpointer)mop_op_table[op]->name, (gpointer)&mop_op_table[op]);
  return rows;
}

gboolean
mop_op_from_name (const char *name, MopOp *op)
{
  static GOnce once = G_ONCE_INIT;
  const MopOpInfo *const *row = g_hash_table_lookup (g_once (&once, index_by_name, NULL), name);

  if (row)
    *op = (MopOp)(row - mop_op_table);
  return row != NULL;
}
