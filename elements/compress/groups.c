#include "elements/compress/groups.h"

#include "core/tensor/convert.h"

#include <float.h>
#include <math.h>

/* The survey keeps this much of the scales that it finds. The rest are found again as they are
 * written, which is slower but keeps memory flat. */
#define MAX_KEPT_SIZE (24 << 20)
#define CACHED_RUN_LENGTH (64 << 10)

typedef struct
{
  float scale, zero_point;
} Grid;

/* Magnitudes are compared as their bits, which vectorizes and puts NaN above all. */
static inline gint32
bits_of (float x)
{
  gint32 bits;

  memcpy (&bits, &x, sizeof bits);
  return bits;
}

static inline float
float_of (gint32 bits)
{
  float x;

  memcpy (&x, &bits, sizeof x);
  return x;
}

static float
top_code (MopDType dtype)
{
  return (float)((1 << mop_dtype_bits (dtype)) - 1);
}

/* Adding 1.5 * 2^23 rounds to an integer, and leaves that in the low bits. */
static inline gint32
code_of (float x, float inverse, Grid grid, float top)
{
  gint32 code = bits_of (x * inverse + 0x1.8p23f) - bits_of (0x1.8p23f - grid.zero_point);

  return CLAMP (code, 0, (gint32)top);
}

/* The grid that spans the group, and holds 0 exactly. */
MOP_VECTORIZED static Grid
fit (const float *x, gint64 n, float top)
{
  gint32 above = 0;
  guint32 below = 1u << 31;

  for (gint64 i = 0; i < n; i++)
    {
      above = MAX (above, bits_of (x[i]));
      below = MAX (below, (guint32)bits_of (x[i]));
    }

  float low = float_of ((gint32)below), scale = (float_of (above) - low) / top;
  if (!isfinite (scale))
    return (Grid){ NAN, 0 };
  scale = MAX (scale, FLT_MIN);
  return (Grid){ scale, (float)code_of (-low, 1 / scale, (Grid){ 0 }, top) };
}

MOP_VECTORIZED static void
encode (const float *restrict x, gint64 n, Grid grid, float top, guint8 *restrict codes)
{
  float inverse = 1 / grid.scale;

  for (gint64 i = 0; i < n; i++)
    codes[i] = code_of (x[i], inverse, grid, top);
}

/* Raises @error and @magnitude, which are bits. */
MOP_VECTORIZED static void
measure (const float *x, gint64 n, Grid grid, float top, gint32 *error, gint32 *magnitude)
{
  float inverse = 1 / grid.scale;
  gint32 worst = *error, largest = *magnitude;

  for (gint64 i = 0; i < n; i++)
    {
      float restored = ((float)code_of (x[i], inverse, grid, top) - grid.zero_point) * grid.scale;

      worst = MAX (worst, bits_of (x[i] - restored) & G_MAXINT32);
      largest = MAX (largest, bits_of (x[i]) & G_MAXINT32);
    }
  *error = worst;
  *magnitude = largest;
}

/* How many of the @wanted weights to read at once: a transposed matrix is read in runs as short as
 * the piece has rows, and any other is best kept in the cache. */
static gint64
run_length (const MopGroups *self, gint64 wanted)
{
  return mop_tensor_is_scattered (self->matrix) ? wanted : MIN (wanted, CACHED_RUN_LENGTH);
}

/* Fitting */

typedef struct
{
  float *scales; /* either may be NULL */
  guint8 *zero_points;
  gboolean measures;
  gint32 error, magnitude;
} Fitted;

/* Fits @count groups from @first on, and stores them from the start of the arrays of @out. Holds a
 * group, or up to @room weights. */
static gboolean
fit_groups (const MopGroups *self, gint64 first, gint64 count, gint64 room, Fitted *out,
            GError **error)
{
  gint64 size = self->group_size, step = CLAMP (run_length (self, room) / size, 1, MAX (count, 1));
  g_autofree gpointer block = g_malloc (step * size * sizeof (float) + MOP_CACHE_LINE);
  float *x = mop_align_to_line (block);
  float top = top_code (self->dtype);

  for (gint64 i = 0; i < count; i++)
    {
      const float *group = x + i % step * size;

      if (group == x
          && !mop_tensor_read_as (self->matrix, MOP_F32, (first + i) * size,
                                  MIN (step, count - i) * size, x, error))
        return FALSE;

      Grid grid = fit (group, size, top);
      if (out->scales)
        out->scales[i] = grid.scale;
      if (out->zero_points)
        out->zero_points[i] = (guint8)grid.zero_point;
      if (out->measures)
        measure (group, size, grid, top, &out->error, &out->magnitude);
    }
  return TRUE;
}

/* The lazy tensors, each of which owns a copy of the MopGroups as it then was */

static gboolean
read_scales (gpointer self, gint64 first, gint64 count, gpointer out, GError **error)
{
  return fit_groups (self, first, count, MOP_MAX_GROUP_SIZE, &(Fitted){ .scales = out }, error);
}

static gboolean
read_zero_points (gpointer self, gint64 first, gint64 count, gpointer out, GError **error)
{
  return fit_groups (self, first, count, MOP_MAX_GROUP_SIZE, &(Fitted){ .zero_points = out },
                     error);
}

static gboolean
encode_run (const MopGroups *self, gint64 first, gint64 count, guint8 *codes, GError **error)
{
  gint64 size = self->group_size, first_group = first / size;
  gint64 n_groups = (first + count - 1) / size - first_group + 1;
  g_autofree gpointer block = g_malloc (count * sizeof (float) + MOP_CACHE_LINE);
  float *x = mop_align_to_line (block);
  g_autofree float *scales = g_new (float, n_groups);
  g_autofree guint8 *zero_points = g_malloc (n_groups);
  float top = top_code (self->dtype);

  if (!mop_tensor_read (self->scales, first_group, n_groups, scales, error)
      || !mop_tensor_read (self->zero_points, first_group, n_groups, zero_points, error)
      || !mop_tensor_read_as (self->matrix, MOP_F32, first, count, x, error))
    return FALSE;
  for (gint64 i = 0, at = 0; i < n_groups; i++)
    {
      gint64 end = MIN ((first_group + i + 1) * size - first, count);

      encode (x + at, end - at, (Grid){ scales[i], zero_points[i] }, top, codes + at);
      at = end;
    }
  return TRUE;
}

static gboolean
read_codes (gpointer self, gint64 first, gint64 count, gpointer out, GError **error)
{
  gint64 run = run_length (self, count);

  for (gint64 done = 0; done < count; done += run)
    if (!encode_run (self, first + done, MIN (run, count - done), (guint8 *)out + done, error))
      return FALSE;
  return TRUE;
}

void
mop_groups_free (MopGroups *self)
{
  mop_tensor_unref (self->matrix);
  mop_tensor_unref (self->codes);
  mop_tensor_unref (self->zero_points);
  mop_tensor_unref (self->scales);
  g_free (self);
}

/* [rows, @last], or [rows, groups, @last] if a row has several groups. */
static MopInts
grouped_shape (const MopGroups *self, gint64 last, gint64 dims[3])
{
  gint64 n_groups = self->matrix->shape.at[1] / self->group_size;

  dims[0] = self->matrix->shape.at[0];
  dims[1] = n_groups > 1 ? n_groups : last;
  dims[2] = last;
  return (MopInts){ dims, n_groups > 1 ? 3 : 2 };
}

static MopTensor *
derive (const MopGroups *self, MopDType dtype, gint64 last, MopReadFunc read)
{
  MopGroups *copy = g_memdup2 (self, sizeof *self);
  gint64 dims[3];

  mop_tensor_ref (copy->matrix);
  mop_tensor_ref (copy->scales);
  mop_tensor_ref (copy->zero_points);
  return mop_tensor_new_derived (dtype, grouped_shape (self, last, dims), self->matrix, read, copy,
                                 (GDestroyNotify)mop_groups_free);
}

/* The survey */

typedef struct
{
  MopGroups **all;
  Fitted *fitted;
  GMutex lock;
} Survey;

/* A tile answers for the groups that start in it. */
static gboolean
survey_tiles (const MopTile *tiles, guint n_tiles, guint8 *buffer, gpointer user_data,
              GError **error)
{
  Survey *self = user_data;

  for (const MopTile *tile = tiles; tile < tiles + n_tiles; tile++)
    {
      const MopGroups *groups = self->all[tile->index];
      Fitted *whole = &self->fitted[tile->index], part = { .measures = TRUE };
      gint64 size = groups->group_size, first = (tile->first + size - 1) / size;
      gint64 end = (tile->first + tile->count + size - 1) / size;

      if (whole->scales)
        {
          part.scales = whole->scales + first;
          part.zero_points = whole->zero_points + first;
        }
      if (!fit_groups (groups, first, end - first, tile->count, &part, error))
        return FALSE;

      g_mutex_lock (&self->lock);
      whole->error = MAX (whole->error, part.error);
      whole->magnitude = MAX (whole->magnitude, part.magnitude);
      g_mutex_unlock (&self->lock);
    }
  return TRUE;
}

static void
prepare (MopGroups *self, Fitted *fitted, gint64 *room)
{
  gint64 size = self->matrix->count / self->group_size * (gint64)(sizeof (float) + 1), dims[3];
  MopInts shape = grouped_shape (self, 1, dims);

  if (size > *room)
    {
      self->scales = derive (self, MOP_F32, 1, read_scales);
      self->zero_points = derive (self, self->dtype, 1, read_zero_points);
      return;
    }
  *room -= size;
  self->scales = mop_tensor_new_blank (MOP_F32, shape, (gpointer *)&fitted->scales);
  self->zero_points = mop_tensor_new_blank (self->dtype, shape, (gpointer *)&fitted->zero_points);
}

static void
conclude (MopGroups *self, const Fitted *fitted)
{
  self->error = float_of (fitted->error);
  self->magnitude = float_of (fitted->magnitude);
  if (isfinite (self->error) && self->scales && self->zero_points)
    self->codes = derive (self, self->dtype, self->group_size, read_codes);
}

gboolean
mop_groups_survey (GPtrArray *all, const MopWork *work, GError **error)
{
  g_autofree Fitted *fitted = g_new0 (Fitted, all->len);
  g_autofree MopTensor **matrices = g_new (MopTensor *, all->len);
  Survey survey = { (MopGroups **)all->pdata, fitted };
  MopTileJob job = { matrices, all->len, 1, survey_tiles, NULL, &survey };
  gint64 room = MAX_KEPT_SIZE;

  for (guint i = 0; i < all->len; i++)
    {
      matrices[i] = survey.all[i]->matrix;
      prepare (survey.all[i], &fitted[i], &room);
    }

  g_mutex_init (&survey.lock);
  gboolean ok = mop_tile_job_run (&job, work, error);
  g_mutex_clear (&survey.lock);

  for (guint i = 0; ok && i < all->len; i++)
    conclude (survey.all[i], &fitted[i]);
  return ok;
}
