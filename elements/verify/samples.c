#include "elements/verify/samples.h"

#include "core/graph/port.h"
#include "elements/verify/npy.h"

#include <math.h>

#define MAX_MADE_UP_COUNT (1 << 27)
#define CHUNK 1024

/* The user's */

static void
free_sample (gpointer sample)
{
  if (sample)
    mop_tensor_unref (sample);
}

GPtrArray *
mop_samples_new (void)
{
  return g_ptr_array_new_with_free_func (free_sample);
}

/* The port that "NAME=FILE" or else @position stands for; sets @path. */
static guint
find_port (const char *entry, guint position, MopNodes ports, const char **path)
{
  const char *equals = strchr (entry, '=');
  g_autofree char *name = equals ? g_strndup (entry, equals - entry) : NULL;

  *path = entry;
  for (guint i = 0; name && i < ports.n; i++)
    if (mop_port_is_called (ports.at[i], name))
      {
        *path = equals + 1;
        return i;
      }
  return name && !g_file_test (entry, G_FILE_TEST_EXISTS) ? ports.n : position;
}

GPtrArray *
mop_samples_load (const char *list, MopNodes ports, GError **error)
{
  g_autoptr (GPtrArray) samples = mop_samples_new ();
  g_auto (GStrv) entries = g_strsplit (list ? list : "", ",", -1);

  g_ptr_array_set_size (samples, (gint)ports.n);
  for (guint i = 0; entries[i]; i++)
    {
      const char *path;
      guint port = find_port (g_strstrip (entries[i]), i, ports, &path);

      if (port >= ports.n || samples->pdata[port])
        {
          g_set_error (error, MOP_ERROR, MOP_ERROR_INVALID, "the model has no %s for '%s'",
                       port < ports.n ? "second tensor" : "tensor", entries[i]);
          return NULL;
        }
      if (!(samples->pdata[port] = mop_npy_open (path, error)))
        return NULL;
    }
  return g_steal_pointer (&samples);
}

/* Made-up ones */

/* One image of 64 by 64, or one sequence of 16, as far as the model lets us choose. */
static MopInts
choose_sizes (MopShape shape, gint64 *sizes)
{
  for (gint axis = 0; axis < shape.rank; axis++)
    {
      gint64 usual = axis == 0 ? 1 : shape.rank >= 4 ? 64 : 16;

      sizes[axis] = CLAMP (usual, shape.dims[axis].min, shape.dims[axis].max);
    }
  return (MopInts){ sizes, MAX (shape.rank, 0) };
}

/* The rows of the smallest table that @indices look up, as tokens do; G_MAXINT32 for none. */
static gint32
count_rows (const MopValue *indices, guint depth)
{
  gint64 rows = G_MAXINT32, axis;

  MOP_FOREACH_USE (use, indices)
    if (use->user->op == MOP_OP_Gather && mop_use_index (use) == 1
        && mop_value_get_int (mop_input (use->user, 2), &axis))
      rows = MIN (rows, MAX (mop_size_of (mop_input (use->user, 0), axis), 1));
    else if (depth > 0 && mop_use_index (use) == 0
             && (mop_node_has (use->user, MOP_RESHAPES) || use->user->op == MOP_OP_Convert))
      {
        gint32 further = count_rows (use->user->outputs, depth - 1);

        rows = MIN (rows, further);
      }
  return (gint32)rows;
}

/* Numbers from @low up to, but without, @high. */
typedef struct
{
  gdouble low, high;
} Range;

static Range
choose_range (const MopNode *parameter, gint64 count, gdouble amplitude)
{
  MopDType dtype = parameter->outputs->dtype;
  gint32 rows = count_rows (parameter->outputs, 3);

  /* A mask of zeros would make attention meaningless. */
  if (strstr (mop_port_name (parameter), "mask"))
    return (Range){ 1, 1 };
  /* Numbers that are yet to be scaled down are pixels, which are not negative. */
  if (mop_dtype_is_float (dtype))
    return (Range){ amplitude > 1 ? 0 : -1, amplitude };
  if (rows < G_MAXINT32)
    return (Range){ 0, rows };
  if (dtype == MOP_U8 || dtype == MOP_I8)
    return dtype == MOP_U8 ? (Range){ 0, 256 } : (Range){ -128, 128 };
  /* It may be an index or a length, and these are safe as either. */
  return count == 1 ? (Range){ 1, 1 } : (Range){ 0, 2 };
}

static MopTensor *
make_up (const MopNode *parameter, guint seed, gdouble amplitude, GError **error)
{
  g_autoptr (GRand) random = g_rand_new_with_seed (seed);
  gint64 room[MOP_MAX_RANK], count;
  MopInts sizes = choose_sizes (parameter->outputs->shape, room);
  MopTensor *tensor;
  float *numbers;
  Range range;

  if (!mop_tensor_check_shape (MOP_F32, sizes, &count, NULL) || count > MAX_MADE_UP_COUNT)
    {
      g_set_error (error, MOP_ERROR, MOP_ERROR_LIMIT, "input '%s' is too large to generate",
                   mop_port_name (parameter));
      return NULL;
    }
  tensor = mop_tensor_new_blank (MOP_F32, sizes, (gpointer *)&numbers);
  range = choose_range (parameter, count, amplitude);
  for (gint64 i = 0; i < count; i++)
    {
      gdouble number = range.low + g_rand_double (random) * (range.high - range.low);

      numbers[i] =
          (float)(mop_dtype_is_float (parameter->outputs->dtype) ? number : floor (number));
    }
  return tensor;
}

static gboolean
check_fit (const MopTensor *sample, const MopNode *parameter, GError **error)
{
  g_autoptr (GString) shapes = g_string_new (NULL);
  MopShapeBuffer given, merged;

  mop_shape_buffer_init_sizes (&given, sample->shape);
  if (mop_shape_merge (mop_shape_of_buffer (&given), parameter->outputs->shape, &merged))
    return TRUE;
  mop_shape_append_to_string (parameter->outputs->shape, shapes);
  g_string_append (shapes, "], and its file holds [");
  mop_shape_append_to_string (mop_shape_of_buffer (&given), shapes);
  g_set_error (error, MOP_ERROR, MOP_ERROR_INVALID, "input '%s' has the shape [%s]",
               mop_port_name (parameter), shapes->str);
  return FALSE;
}

gboolean
mop_samples_complete (GPtrArray *samples, MopNodes parameters, guint draw, gdouble amplitude,
                      GError **error)
{
  for (guint i = 0; i < parameters.n; i++)
    {
      const MopNode *parameter = parameters.at[i];
      g_autoptr (MopTensor) sample =
          samples->pdata[i] ? g_steal_pointer (&samples->pdata[i])
                            : make_up (parameter, draw * parameters.n + i, amplitude, error);

      if (!sample || !check_fit (sample, parameter, error))
        return FALSE;
      samples->pdata[i] = mop_tensor_cast (sample, parameter->outputs->dtype);
    }
  return TRUE;
}

/* Comparing */

static void
compare_numbers (gdouble actual, gdouble expected, MopDifference *difference)
{
  gboolean same = actual == expected || (isnan (actual) && isnan (expected));
  gdouble error = same ? 0 : fabs (actual - expected);

  difference->error = isnan (error) ? INFINITY : MAX (difference->error, error);
  difference->mean_error += error;
  if (isfinite (expected))
    difference->magnitude = MAX (difference->magnitude, fabs (expected));
}

gboolean
mop_samples_compare (MopTensor *actual, MopTensor *expected, MopDifference *difference,
                     GError **error)
{
  gboolean same_shape = mop_ints_equal (actual->shape, expected->shape);

  *difference = (MopDifference){ same_shape };
  for (gint64 first = 0; same_shape && first < actual->count; first += CHUNK)
    {
      gint64 count = MIN (CHUNK, actual->count - first);
      gdouble got[CHUNK], wanted[CHUNK];

      if (!mop_tensor_read_as (actual, MOP_F64, first, count, got, error)
          || !mop_tensor_read_as (expected, MOP_F64, first, count, wanted, error))
        return FALSE;
      for (gint64 i = 0; i < count; i++)
        compare_numbers (got[i], wanted[i], difference);
    }
  difference->mean_error /= (gdouble)MAX (actual->count, 1);
  difference->share = difference->error == 0 ? 0 : difference->error / difference->magnitude;
  return TRUE;
}

gboolean
mop_samples_agree (MopTensor *actual, MopTensor *expected, gdouble tolerance)
{
  MopDifference difference;

  return mop_samples_compare (actual, expected, &difference, NULL)
         && mop_is_within (&difference, tolerance);
}
