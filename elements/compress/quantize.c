/* Matrices and embedding tables as integers, in the form that the CPU plugin keeps compressed. */
#include "elements/compress/compress.h"
#include "elements/compress/groups.h"

/* A row that the group size does not divide gets smaller groups, down to this. */
#define MIN_GROUP_SIZE 16
#define KERNEL_BLOCK 32

/* How a weight's users read it. */
typedef enum
{
  BY_ROWS = 1 << 0,
  BY_COLUMNS = 1 << 1,
  AS_TABLE = 1 << 2,
  OTHERWISE = 1 << 3,
} Reading;

typedef struct
{
  MopWeight *weight;
  Reading reading;
  MopGroups *groups; /* shared by the weights with one tensor */
} Matrix;

static Reading
reading_of (const MopValue *value)
{
  Reading reading = 0;

  MOP_FOREACH_USE (use, value)
    {
      const MopNode *user = use->user;
      gint64 axis;

      if (user->op == MOP_OP_MatMul && mop_use_index (use) == 1)
        reading |= MOP_ATTRS (user, MatMul)->transpose_b ? BY_ROWS : BY_COLUMNS;
      else if (user->op == MOP_OP_Gather && mop_value_get_int (mop_input (user, 2), &axis)
               && (axis == 0 || axis == -2))
        reading |= AS_TABLE;
      else
        reading |= OTHERWISE;
    }
  return reading;
}

static MopGroups *
groups_new (MopTensor *matrix)
{
  MopGroups *self = g_new0 (MopGroups, 1);
  /* Tiles are sized by the type in which they are held. */
  MopTensor *wide = mop_tensor_cast (matrix, MOP_F32);

  self->matrix = wide ? wide : mop_tensor_ref (matrix);
  self->dtype = MOP_U8;
  self->group_size = matrix->shape.at[1];
  return self;
}

static GArray *
list_matrices (GArray *weights, GPtrArray *all)
{
  g_autoptr (GHashTable) shared = g_hash_table_new (NULL, NULL);
  GArray *matrices = g_array_new (FALSE, FALSE, sizeof (Matrix));

  for (guint i = 0; i < weights->len; i++)
    {
      MopWeight *weight = &g_array_index (weights, MopWeight, i);
      Matrix matrix = { weight, reading_of (weight->value) };

      if (weight->need != MOP_NEED_ROUGH || mop_rank (weight->value) != 2
          || matrix.reading & OTHERWISE)
        continue;

      g_autoptr (MopTensor) rows =
          mop_tensor_transpose (mop_weight_get_tensor (weight),
                                matrix.reading == BY_COLUMNS ? MOP_INTS (1, 0) : MOP_INTS (0, 1));
      if (!rows || rows->shape.at[1] < MIN_GROUP_SIZE / 2 || rows->shape.at[1] > MOP_MAX_GROUP_SIZE)
        continue;

      matrix.groups = g_hash_table_lookup (shared, rows);
      if (!matrix.groups)
        {
          g_ptr_array_add (all, matrix.groups = groups_new (rows));
          g_hash_table_insert (shared, rows, matrix.groups);
        }
      g_array_append_val (matrices, matrix);
    }
  return matrices;
}

static void
use_four_bits (MopGroups *groups, gint64 group_size)
{
  gint64 length = groups->matrix->shape.at[1];

  group_size = group_size > 0 ? MIN (group_size, length) : length;
  while (length % group_size != 0 && group_size / 2 >= MIN_GROUP_SIZE)
    group_size /= 2;
  if (length % group_size == 0)
    {
      groups->dtype = MOP_U4;
      groups->group_size = group_size;
    }
}

/* The last matrix, if it has more rows than any other that is not a table: it scores a vocabulary.
 */
static MopGroups *
find_head (GArray *matrices)
{
  MopGroups *head = NULL;
  gint64 most_rows = 0;

  for (guint i = 0; i < matrices->len; i++)
    {
      const Matrix *matrix = &g_array_index (matrices, Matrix, i);

      if (!head && matrix->reading != AS_TABLE)
        head = matrix->groups;
      else if (!(matrix->reading & AS_TABLE))
        most_rows = MAX (most_rows, matrix->groups->matrix->shape.at[0]);
    }
  return most_rows > 0 && head->matrix->shape.at[0] > most_rows ? head : NULL;
}

/* The two ends of a language model suffer most from four bits. */
static void
choose_four_bits (GArray *matrices, GPtrArray *all, const MopQuantization *how)
{
  g_autoptr (GHashTable) spared = g_hash_table_new (NULL, NULL);

  g_hash_table_add (spared, find_head (matrices));
  for (guint i = 0; i < matrices->len; i++)
    if (g_array_index (matrices, Matrix, i).reading & AS_TABLE)
      g_hash_table_add (spared, g_array_index (matrices, Matrix, i).groups);
  for (guint i = 0; i < all->len; i++)
    if (how->all_layers || !g_hash_table_contains (spared, all->pdata[i]))
      use_four_bits (all->pdata[i], how->group_size);
}

static MopValue *
widened (MopBuilder *b, MopTensor *tensor)
{
  return mop_convert (b, mop_const (b, tensor), MOP_F32, FALSE);
}

/* The CPU plugin's kernels for compressed weights give wrong results for odd groups and, in older
 * releases, for rows or groups that its blocks of activations do not divide. */
static gboolean
suits_kernels (const Matrix *matrix)
{
  gint64 length = matrix->groups->matrix->shape.at[1], size = matrix->groups->group_size;

  return matrix->reading == AS_TABLE
             ? size % 2 == 0 || matrix->groups->dtype == MOP_U8
             : length % KERNEL_BLOCK == 0 && (size % KERNEL_BLOCK == 0 || size == KERNEL_BLOCK / 2);
}

/* A Reshape at this point makes the runtime expand the weights as it loads them. */
static MopValue *
widened_on_load (MopBuilder *b, MopTensor *codes)
{
  g_autoptr (MopTensor) flat = mop_tensor_reshape (codes, MOP_INTS (codes->count));

  return mop_reshape (b, widened (b, flat ? flat : codes), mop_vector (b, codes->shape), FALSE);
}

static void
dequantize (const Matrix *matrix, GHashTable *builders)
{
  const MopGroups *groups = matrix->groups;
  MopWeight *weight = matrix->weight;
  MopBuilder *b = mop_weight_get_builder (weight, builders);
  MopValue *x =
      suits_kernels (matrix) ? widened (b, groups->codes) : widened_on_load (b, groups->codes);

  x = mop_subtract (b, x, widened (b, groups->zero_points));
  x = mop_multiply (b, x, mop_const (b, groups->scales));
  if (mop_rank (x) > 2)
    x = mop_reshape (b, x, mop_vector (b, groups->matrix->shape), FALSE);
  if (matrix->reading == BY_COLUMNS)
    x = mop_permute (b, x, MOP_INTS (1, 0));

  weight->replacement = mop_cast (b, x, weight->value->dtype);
  weight->error = groups->error;
  weight->magnitude = groups->magnitude;
  weight->size = mop_tensor_get_stored_size (groups->codes)
                 + mop_tensor_get_stored_size (groups->zero_points)
                 + mop_tensor_get_stored_size (groups->scales);
}

gboolean
mop_quantize_weights (GArray *weights, const MopQuantization *how, GHashTable *builders,
                      const MopWork *work, GError **error)
{
  g_autoptr (GPtrArray) all = g_ptr_array_new_with_free_func ((GDestroyNotify)mop_groups_free);
  g_autoptr (GArray) matrices = list_matrices (weights, all);

  if (how->dtype == MOP_U4)
    choose_four_bits (matrices, all, how);
  if (!mop_groups_survey (all, work, error))
    return FALSE;
  for (guint i = 0; i < matrices->len; i++)
    if (g_array_index (matrices, Matrix, i).groups->codes)
      dequantize (&g_array_index (matrices, Matrix, i), builders);
  return TRUE;
}
