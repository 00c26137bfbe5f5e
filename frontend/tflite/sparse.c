/* Sparse weights. Their axes, some of them split into blocks, are stored as levels of a tree, each
 * either dense or a list of the entries that it has, as in the compressed-row form. */
#include "frontend/common/sparse.h"
#include "frontend/tflite/reader.h"

enum
{
  SPARSITY_ORDER,
  SPARSITY_BLOCK_MAP,
  SPARSITY_LEVELS,
};

/* A list is a union: its type, then its table. */
enum
{
  LEVEL_IS_SPARSE,
  LEVEL_SIZE,
  LEVEL_SEGMENTS,
  LEVEL_INDICES = 4,
};

typedef struct
{
  MopFlatTable table;
  gint64 size, stride;
} Level;

typedef struct
{
  gint64 place, value;
} Entry;

static MopFlatVector
open_list (MopFlatTable level, guint field)
{
  gint64 type = mop_flat_int (level, field, 1);

  return mop_flat_vector (mop_flat_table (level, field + 1), 0, type == 1 ? 4 : type == 2 ? 2 : 1);
}

static gint64
get_unsigned (MopFlatVector list, guint64 index)
{
  return mop_flat_int_at (list, index) & (((gint64)1 << (8 * list.width)) - 1);
}

/* Returns how many levels there are, or 0 if they do not fit @sizes. */
static guint
read_levels (MopFlatTable sparsity, MopInts sizes, Level *levels)
{
  MopFlatVector order = mop_flat_vector (sparsity, SPARSITY_ORDER, 4);
  MopFlatVector blocked = mop_flat_vector (sparsity, SPARSITY_BLOCK_MAP, 4);
  MopFlatVector tables = mop_flat_vector (sparsity, SPARSITY_LEVELS, 4);
  Level axes[MOP_MAX_RANK];
  guint64 seen = 0;

  if (blocked.n > sizes.n || order.n != sizes.n + blocked.n)
    return 0;
  for (gint64 i = (gint64)sizes.n - 1, stride = 1; i >= 0; stride *= sizes.at[i--])
    axes[i] = (Level){ .size = sizes.at[i], .stride = stride };

  /* The blocks come last, and going backwards takes them out of their axes first. */
  for (guint i = order.n; i-- > 0;)
    {
      guint64 axis = mop_flat_int_at (order, i);
      MopFlatTable table = mop_flat_table_at (tables, i);
      gint64 block = mop_flat_int (table, LEVEL_SIZE, 4);

      if (axis >= order.n || (seen >> axis & 1) || (axis < sizes.n) != (i < sizes.n))
        return 0;
      seen |= (guint64)1 << axis;
      if (axis < sizes.n)
        {
          levels[i] = (Level){ table, axes[axis].size, axes[axis].stride };
          continue;
        }
      axis = mop_flat_int_at (blocked, axis - sizes.n);
      if (axis >= sizes.n || block < 1 || axes[axis].size % block != 0)
        return 0;
      levels[i] = (Level){ table, block, axes[axis].stride };
      axes[axis].size /= block;
      axes[axis].stride *= block;
    }
  return order.n;
}

/* Replaces the places of a level's parents by those of its entries, of which there may be @most. */
static gboolean
descend (GArray **places, const Level *level, guint most)
{
  g_autoptr (GArray) parents = g_steal_pointer (places);
  gboolean is_sparse = mop_flat_int (level->table, LEVEL_IS_SPARSE, 1) != 0;
  MopFlatVector segments = open_list (level->table, LEVEL_SEGMENTS);
  MopFlatVector indices = open_list (level->table, LEVEL_INDICES);

  *places = g_array_new (FALSE, FALSE, sizeof (Entry));
  for (guint i = 0; i < parents->len; i++)
    for (gint64 k = is_sparse ? get_unsigned (segments, i) : 0,
                end = is_sparse ? get_unsigned (segments, i + 1) : level->size;
         k < end; k++)
      {
        gint64 index = is_sparse ? get_unsigned (indices, k) : k;
        Entry entry = { g_array_index (parents, Entry, i).place, (*places)->len };

        if (index >= level->size || (*places)->len >= most || mop_flat_failed (level->table.flat))
          return FALSE;
        entry.place += index * level->stride;
        g_array_append_val (*places, entry);
      }
  return TRUE;
}

static gint
compare_entries (gconstpointer a, gconstpointer b)
{
  gint64 first = ((const Entry *)a)->place, second = ((const Entry *)b)->place;

  return (first > second) - (first < second);
}

static MopTensor *
lay_out (MopInts sizes, MopTensor *values, GArray *entries, GError **error)
{
  const guint8 *stored = mop_tensor_get_data (values, error);
  gsize width = mop_dtype_size (values->dtype);
  g_autoptr (MopTensor) sorted = NULL;
  gint64 *places;
  guint8 *data;

  if (!stored)
    return NULL;
  sorted = mop_tensor_new_blank (values->dtype, values->shape, (gpointer *)&data);
  places = g_new (gint64, entries->len);
  g_array_sort (entries, compare_entries);
  for (guint i = 0; i < entries->len; i++)
    {
      places[i] = g_array_index (entries, Entry, i).place;
      memcpy (data + i * width, stored + g_array_index (entries, Entry, i).value * width, width);
    }
  return mop_tensor_new_sparse (sizes, sorted, places, entries->len, 1, error);
}

MopTensor *
mop_tflite_densify (MopFlatTable sparsity, MopInts sizes, MopTensor *values, GError **error)
{
  g_autoptr (GArray) entries = g_array_new (FALSE, TRUE, sizeof (Entry));
  Level levels[2 * MOP_MAX_RANK];
  guint n_levels, done = 0;
  gint64 count;

  if (!mop_tensor_check_shape (values->dtype, sizes, &count, error)
      || !mop_tensor_get_data (values, error))
    return NULL;
  n_levels = count > 0 ? read_levels (sparsity, sizes, levels) : 0;
  g_array_set_size (entries, 1);

  /* An entry leads to a value, or else has a segment of its own that says it is empty. */
  for (; done < n_levels; done++)
    {
      guint most = (guint)values->count;

      for (guint i = done + 1; i < n_levels; i++)
        {
          guint n = mop_flat_blob (mop_flat_table (levels[i].table, LEVEL_SEGMENTS + 1), 0).n;

          most = MAX (most, n);
        }
      if (!descend (&entries, &levels[done], most))
        break;
    }
  if (n_levels > 0 && done == n_levels && entries->len == values->count)
    return lay_out (sizes, values, entries, error);
  g_set_error_literal (error, MOP_ERROR, MOP_ERROR_INVALID,
                       "its sparse indices do not fit its shape and its values");
  return NULL;
}
