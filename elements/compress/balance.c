/* Evening out the columns of matrices before they are rounded.
 *
 * The weights of a group share one step, so a small column is rounded coarsely, and it is the small
 * columns that large inputs multiply. Each column is therefore divided by a size, and the input
 * that it reads is multiplied by the same. That factor goes into the weights that make the input,
 * or becomes the scale of a normalization that has none, which the runtime fuses. Matrices with any
 * other input stay as they are. */
#include "elements/compress/columns.h"
#include "elements/compress/matrices.h"

/* The most layers between an input and the weights that take its factors. */
#define MAX_DISTANCE 8

typedef struct
{
  MopMatrix *matrix;
  float *row_factors, *column_factors;
} Change;

typedef struct
{
  GHashTable *changes; /* from a MatMul to the Change of its matrix */
  GHashTable *builders;
} Balance;

static guint
count_readers (const MopValue *value)
{
  guint n = 0;

  MOP_FOREACH_USE (use, value)
    n += use->user->op != MOP_OP_ShapeOf;
  return n;
}

static gboolean
has_length (const MopValue *value, gint64 length)
{
  return mop_rank (value) > 0 && mop_size_of (value, -1) == length;
}

/* Moving factors upstream. With no @factors, each of these only tells whether it could. */

static gboolean absorb (Balance *self, MopValue *value, const float *factors, guint distance);

static gboolean
absorb_in_operand (Balance *self, MopNode *node, guint index, const float *factors, guint distance)
{
  MopValue *operand = mop_input (node, index);

  return count_readers (operand) == 1 && has_length (operand, mop_size_of (node->outputs, -1))
         && absorb (self, operand, NULL, distance + 1)
         && (!factors || absorb (self, operand, factors, distance + 1));
}

/* For an operand with one constant for each element of the last axis. */
static gboolean
absorb_in_vector (Balance *self, MopNode *node, guint index, const float *factors)
{
  MopValue *operand = mop_input (node, index);
  gint64 length = mop_size_of (node->outputs, -1);
  float *scaled;

  if (!mop_value_is_constant (operand) || !has_length (operand, length)
      || operand->tensor->count != length)
    return FALSE;
  if (!factors)
    return TRUE;

  MopBuilder *b = mop_get_builder (operand->node, self->builders);
  g_autoptr (MopTensor) wide =
      mop_tensor_new_blank (MOP_F32, operand->tensor->shape, (gpointer)&scaled);
  GError *error = NULL;

  if (!mop_tensor_read_as (operand->tensor, MOP_F32, 0, length, scaled, &error))
    return mop_fail_with (b, error) != NULL;
  for (gint64 i = 0; i < length; i++)
    scaled[i] *= factors[i];
  mop_set_input (b, node, index, mop_const_take (b, mop_tensor_cast (wide, operand->dtype)));
  return TRUE;
}

static float *
new_ones (gint64 n)
{
  float *ones = g_new (float, n);

  for (gint64 i = 0; i < n; i++)
    ones[i] = 1;
  return ones;
}

static gboolean
absorb_in_rows (Change *change, const float *factors)
{
  gint64 n_rows = change ? change->matrix->groups->matrix->shape.at[0] : 0;

  if (change && factors && !change->row_factors)
    change->row_factors = new_ones (n_rows);
  for (gint64 i = 0; factors && i < n_rows; i++)
    change->row_factors[i] *= factors[i];
  return change != NULL;
}

static gboolean
absorb_in_whole (Balance *self, MopValue *piece, const float *factors, guint distance)
{
  MopValue *whole = mop_input (piece->node, 0);
  gint64 axis, start = 0, length = mop_rank (whole) > 0 ? mop_size_of (whole, -1) : -1;
  g_autofree float *all = NULL;

  if (length < 0 || !mop_value_get_int (mop_input (piece->node, 1), &axis)
      || (axis != -1 && axis != mop_rank (whole) - 1) || count_readers (whole) != 1)
    return FALSE;
  for (guint i = 0; i < piece->index; i++)
    if (mop_size_of (&piece->node->outputs[i], -1) < 0)
      return FALSE;
    else
      start += mop_size_of (&piece->node->outputs[i], -1);
  if (factors)
    memcpy ((all = new_ones (length)) + start, factors, mop_size_of (piece, -1) * sizeof (float));
  return absorb (self, whole, all, distance + 1);
}

/* Whether each row is scaled by a number that is computed for it. */
static gboolean
is_normalization (const MopNode *node)
{
  const MopValue *by = mop_input (node, 1);

  return node->op == MOP_OP_MVN
         || ((node->op == MOP_OP_Divide || node->op == MOP_OP_Multiply) && has_length (by, 1)
             && !mop_value_is_constant (by));
}

static gboolean
append_scale (Balance *self, MopValue *value, const float *factors)
{
  if (!factors)
    return TRUE;

  MopBuilder *b = mop_get_builder (value->node, self->builders);
  guint first_new_id = mop_graph_get_nodes (value->node->graph).n;
  g_autoptr (MopTensor) wide =
      mop_tensor_new (MOP_F32, MOP_INTS (mop_size_of (value, -1)), factors);
  MopValue *scale = mop_const_take (b, mop_tensor_cast (wide, value->dtype));

  mop_replace_older_uses (b, value, mop_multiply (b, value, scale), first_new_id);
  return TRUE;
}

/* Multiplies @value along its last axis by @factors, which are positive. */
static gboolean
absorb (Balance *self, MopValue *value, const float *factors, guint distance)
{
  MopNode *node = value->node;

  if (distance > MAX_DISTANCE || !mop_dtype_is_float (value->dtype))
    return FALSE;
  if (is_normalization (node))
    return append_scale (self, value, factors);
  /* It is no longer the source's tensor of that name. */
  if (factors)
    value->name = NULL;

  switch (node->op)
    {
    case MOP_OP_MatMul:
      return absorb_in_rows (g_hash_table_lookup (self->changes, node), factors);
    case MOP_OP_Multiply:
      return absorb_in_vector (self, node, 0, factors) || absorb_in_vector (self, node, 1, factors)
             || absorb_in_operand (self, node, 0, factors, distance)
             || absorb_in_operand (self, node, 1, factors, distance);
    case MOP_OP_Add:
      for (guint i = 0; i < 2; i++)
        if (absorb_in_vector (self, node, i, NULL))
          return absorb_in_operand (self, node, 1 - i, factors, distance)
                 && absorb_in_vector (self, node, i, factors);
      return FALSE;
    case MOP_OP_Maximum: /* of a value and itself, as guards write it */
      return mop_input (node, 0) == mop_input (node, 1) && count_readers (mop_input (node, 0)) == 2
             && absorb (self, mop_input (node, 0), factors, distance + 1);
    case MOP_OP_Split:
    case MOP_OP_VariadicSplit:
      return absorb_in_whole (self, value, factors, distance);
    case MOP_OP_Convert:
    case MOP_OP_Relu:
    case MOP_OP_Reshape:
      return absorb_in_operand (self, node, 0, factors, distance);
    default:
      return FALSE;
    }
}

/* Choosing the inputs */

/* The matrices that multiply @input, if nothing else reads it and they all get four bits. */
static GPtrArray *
list_readers (Balance *self, MopValue *input)
{
  g_autoptr (GPtrArray) matrices = g_ptr_array_new ();

  MOP_FOREACH_USE (use, input)
    {
      const Change *change = g_hash_table_lookup (self->changes, use->user);

      if (change && mop_dtype_bits (change->matrix->groups->dtype) == 4)
        g_ptr_array_add (matrices, change->matrix->groups->matrix);
      else if (use->user->op != MOP_OP_ShapeOf)
        return NULL;
    }
  return has_length (input, mop_row_length (matrices->pdata[0])) && absorb (self, input, NULL, 0)
             ? g_steal_pointer (&matrices)
             : NULL;
}

static void
divide_columns (Balance *self, MopValue *input, const float *sizes)
{
  gint64 length = mop_size_of (input, -1);

  MOP_FOREACH_USE (use, input)
    {
      Change *change = g_hash_table_lookup (self->changes, use->user);

      if (!change)
        continue;
      change->column_factors = g_new (float, length);
      for (gint64 i = 0; i < length; i++)
        change->column_factors[i] = 1 / sizes[i];
    }
  absorb (self, input, sizes, 0);
}

static gboolean
apply (const Change *change)
{
  MopGroups *groups = change->matrix->groups;
  g_autoptr (MopTensor) before = groups->matrix;

  groups->matrix = mop_rescale_matrix (before, change->row_factors, change->column_factors);
  change->matrix->is_rescaled = TRUE;
  return groups->matrix != NULL;
}

static void
columns_clear (gpointer data)
{
  MopColumns *columns = data;

  g_ptr_array_unref (columns->matrices);
  g_free (columns->sizes);
}

/* The one product that reads a matrix, or NULL. */
static MopNode *
find_product (const MopMatrix *matrix)
{
  const MopValue *value = matrix->weight->value;
  MopNode *user = value->n_uses == 1 ? value->uses->user : NULL;

  return user && user->op == MOP_OP_MatMul && !MOP_ATTRS (user, MatMul)->transpose_a
                 && mop_rank (value) == 2 && !matrix->is_shared
             ? user
             : NULL;
}

gboolean
mop_balance_matrices (GArray *matrices, GHashTable *builders, const MopWork *work, GError **error)
{
  g_autoptr (GHashTable) by_product = g_hash_table_new (NULL, NULL);
  g_autoptr (GHashTable) seen = g_hash_table_new (NULL, NULL);
  g_autoptr (GPtrArray) inputs = g_ptr_array_new ();
  g_autoptr (GArray) all = g_array_new (FALSE, FALSE, sizeof (MopColumns));
  g_autofree Change *changes = g_new0 (Change, matrices->len);
  Balance self = { by_product, builders };
  gboolean ok = TRUE;

  g_array_set_clear_func (all, columns_clear);
  for (guint i = 0; i < matrices->len; i++)
    {
      MopMatrix *matrix = changes[i].matrix = &g_array_index (matrices, MopMatrix, i);

      if (find_product (matrix))
        g_hash_table_insert (by_product, find_product (matrix), &changes[i]);
    }
  for (guint i = 0; i < matrices->len; i++)
    {
      MopNode *product = find_product (changes[i].matrix);
      MopColumns columns = { NULL };

      if (product && g_hash_table_add (seen, mop_input (product, 0))
          && (columns.matrices = list_readers (&self, mop_input (product, 0))))
        {
          g_ptr_array_add (inputs, mop_input (product, 0));
          g_array_append_val (all, columns);
        }
    }
  if (!mop_columns_survey (all, work, error))
    return FALSE;

  for (guint i = 0; i < all->len; i++)
    if (g_array_index (all, MopColumns, i).sizes)
      divide_columns (&self, inputs->pdata[i], g_array_index (all, MopColumns, i).sizes);
  for (guint i = 0; i < matrices->len; i++)
    if (changes[i].row_factors || changes[i].column_factors)
      ok &= apply (&changes[i]);
  if (!ok)
    g_set_error (error, MOP_ERROR, MOP_ERROR_LIMIT,
                 "a matrix is computed by too many ops to be rescaled; set `balance=false`");
  return ok;
}
