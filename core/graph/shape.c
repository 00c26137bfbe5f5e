#include "core/graph/shape.h"

void
mop_shape_buffer_init (MopShapeBuffer *buffer, MopShape shape)
{
  buffer->rank = 0;
  mop_shape_buffer_extend (buffer, shape);
}

void
mop_shape_buffer_init_sizes (MopShapeBuffer *buffer, MopInts sizes)
{
  buffer->rank = 0;
  for (guint i = 0; i < sizes.n; i++)
    mop_shape_buffer_append (buffer, sizes.at[i] < 0 ? mop_dim_any () : mop_dim (sizes.at[i]));
}

void
mop_shape_buffer_init_rank (MopShapeBuffer *buffer, gint64 rank)
{
  buffer->rank = (gint)CLAMP (rank, MOP_UNKNOWN_RANK, G_MAXINT / 2);
  for (gint i = 0; i < MIN (rank, MOP_MAX_RANK); i++)
    buffer->dims[i] = mop_dim_any ();
}

void
mop_shape_buffer_append (MopShapeBuffer *buffer, MopDim dim)
{
  if (buffer->rank == MOP_UNKNOWN_RANK)
    return;
  if (buffer->rank < MOP_MAX_RANK)
    buffer->dims[buffer->rank] = dim;
  buffer->rank++;
}

void
mop_shape_buffer_extend (MopShapeBuffer *buffer, MopShape shape)
{
  if (shape.rank == MOP_UNKNOWN_RANK)
    buffer->rank = MOP_UNKNOWN_RANK;
  for (gint i = 0; i < shape.rank; i++)
    mop_shape_buffer_append (buffer, i < MOP_MAX_RANK ? shape.dims[i] : mop_dim_any ());
}

gboolean
mop_shape_buffer_widen (MopShapeBuffer *buffer, MopShape shape)
{
  gboolean changed = FALSE;

  if (buffer->rank != shape.rank)
    {
      changed = buffer->rank != MOP_UNKNOWN_RANK;
      buffer->rank = MOP_UNKNOWN_RANK;
    }
  for (gint i = 0; i < buffer->rank; i++)
    if (shape.dims[i].min < buffer->dims[i].min || shape.dims[i].max > buffer->dims[i].max)
      {
        buffer->dims[i] = mop_dim_any ();
        changed = TRUE;
      }
  return changed;
}

gboolean
mop_shape_is_static (MopShape shape)
{
  for (gint i = 0; i < shape.rank; i++)
    if (!mop_dim_is_static (shape.dims[i]))
      return FALSE;
  return shape.rank != MOP_UNKNOWN_RANK;
}

gboolean
mop_shape_is_fixed (MopShape shape)
{
  for (gint i = 0; i < shape.rank; i++)
    if (!mop_dim_is_fixed (shape.dims[i]))
      return FALSE;
  return shape.rank != MOP_UNKNOWN_RANK;
}

MopInts
mop_shape_get_sizes (MopShape shape, gint64 *sizes)
{
  for (gint i = 0; i < shape.rank; i++)
    sizes[i] = shape.dims[i].min;
  return (MopInts){ sizes, MAX (shape.rank, 0) };
}

MopDim
mop_shape_count (MopShape shape)
{
  MopDim count = shape.rank == MOP_UNKNOWN_RANK ? mop_dim_any () : mop_dim (1);

  for (gint i = 0; i < shape.rank; i++)
    count = i == 0 ? shape.dims[0] : mop_dim_multiply (count, shape.dims[i]);
  return count;
}

static gboolean
all_axes (gboolean (*test) (MopDim, MopDim), MopShape a, MopShape b)
{
  if (a.rank != b.rank || a.rank == MOP_UNKNOWN_RANK)
    return FALSE;
  for (gint i = 0; i < a.rank; i++)
    if (!test (a.dims[i], b.dims[i]))
      return FALSE;
  return TRUE;
}

gboolean
mop_shape_same (MopShape a, MopShape b)
{
  return all_axes (mop_dim_same, a, b);
}

gboolean
mop_shape_equal (MopShape a, MopShape b)
{
  return all_axes (mop_dim_equal, a, b);
}

gboolean
mop_shape_merge (MopShape a, MopShape b, MopShapeBuffer *merged)
{
  if (a.rank == MOP_UNKNOWN_RANK || b.rank == MOP_UNKNOWN_RANK)
    {
      mop_shape_buffer_init (merged, a.rank == MOP_UNKNOWN_RANK ? b : a);
      return TRUE;
    }
  merged->rank = a.rank;
  for (gint i = 0; i < a.rank && a.rank == b.rank; i++)
    if (!mop_dim_merge (a.dims[i], b.dims[i], &merged->dims[i]))
      return FALSE;
  return a.rank == b.rank;
}

gboolean
mop_shape_broadcast (MopShape a, MopShape b, MopShapeBuffer *result)
{
  gint rank = MIN (a.rank, b.rank) == MOP_UNKNOWN_RANK ? MOP_UNKNOWN_RANK : MAX (a.rank, b.rank);

  /* From the last axis down, so that @result may be the buffer behind @a. */
  for (gint i = 1; i <= rank; i++)
    if (!mop_dim_broadcast (i <= a.rank ? a.dims[a.rank - i] : mop_dim (1),
                            i <= b.rank ? b.dims[b.rank - i] : mop_dim (1),
                            &result->dims[rank - i]))
      return FALSE;
  result->rank = rank;
  return TRUE;
}

void
mop_shape_either (MopShape a, MopShape b, MopShapeBuffer *result)
{
  result->rank = a.rank == b.rank ? a.rank : MOP_UNKNOWN_RANK;
  for (gint i = 0; i < result->rank; i++)
    result->dims[i] = mop_dim_either (a.dims[i], b.dims[i]);
}

/* Text */

static void
append_dim (MopDim dim, GString *out)
{
  if (dim.min <= 0 && dim.max == MOP_UNBOUNDED)
    {
      g_string_append_c (out, '?');
      return;
    }
  if (dim.min > 0 || mop_dim_is_static (dim))
    g_string_append_printf (out, "%" G_GINT64_FORMAT, dim.min);
  if (!mop_dim_is_static (dim))
    g_string_append (out, "..");
  if (!mop_dim_is_static (dim) && dim.max != MOP_UNBOUNDED)
    g_string_append_printf (out, "%" G_GINT64_FORMAT, dim.max);
}

void
mop_shape_append_to_string (MopShape shape, GString *out)
{
  if (shape.rank == MOP_UNKNOWN_RANK)
    g_string_append (out, "...");
  for (gint i = 0; i < shape.rank; i++)
    {
      if (i > 0)
        g_string_append_c (out, ',');
      append_dim (shape.dims[i], out);
    }
}

static gboolean
parse_bound (const char *text, gint64 *bound)
{
  return *text == '\0' || g_ascii_string_to_signed (text, 10, 0, MOP_UNBOUNDED, bound, NULL);
}

static gboolean
parse_dim (const char *text, MopDim *dim)
{
  g_auto (GStrv) bounds = g_strsplit (text, "..", 2);

  *dim = mop_dim_any ();
  if (g_str_equal (text, "?") || g_str_equal (text, "-1"))
    return TRUE;
  return bounds[0] && parse_bound (bounds[0], &dim->min)
         && parse_bound (bounds[1] ? bounds[1] : bounds[0], &dim->max) && dim->min <= dim->max;
}

gboolean
mop_shape_parse (const char *text, MopShapeBuffer *shape, GError **error)
{
  g_autofree char *bare = g_strstrip (g_strdup (text));
  gboolean commas = strchr (bare, ',') != NULL;
  g_auto (GStrv) words = g_strsplit_set (bare, commas ? "," : " \t", -1);

  shape->rank = g_str_equal (bare, "...") ? MOP_UNKNOWN_RANK : 0;
  for (char **word = words; *word && shape->rank != MOP_UNKNOWN_RANK; word++)
    {
      MopDim dim;

      if (*g_strstrip (*word) == '\0' && !commas)
        continue;
      if (!parse_dim (*word, &dim))
        {
          g_set_error (error, MOP_ERROR, MOP_ERROR_INVALID,
                       "'%s' in the shape [%s] is not a size, '?' or a range such as 1..8", *word,
                       text);
          return FALSE;
        }
      mop_shape_buffer_append (shape, dim);
    }
  if (shape->rank > MOP_MAX_RANK)
    g_set_error (error, MOP_ERROR, MOP_ERROR_LIMIT, "a shape of %d axes is past the limit of %d",
                 shape->rank, MOP_MAX_RANK);
  return shape->rank <= MOP_MAX_RANK;
}
