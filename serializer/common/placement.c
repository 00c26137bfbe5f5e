#include "serializer/common/placement.h"

#include "core/tensor/vectors.h"

G_STATIC_ASSERT (MOP_CACHE_LINE <= MOP_TILE_SLACK);

/* What Btrfs and XFS share between files. */
#define BLOCK_SIZE 4096
/* Sharing less than this saves little, and leaves the file in many pieces on the disk. */
#define MIN_SHARED_SIZE (512 << 10)
/* Lining tensors up with their source makes the file larger by one part in this many at most. */
#define MIN_SIZE_PER_GAP 256

#define END(self, i) g_array_index ((self)->ends, guint64, i)

void
mop_placement_clear (MopPlacement *self)
{
  g_clear_pointer (&self->stored, g_ptr_array_unref);
  g_clear_pointer (&self->ends, g_array_unref);
}

static gboolean
put (MopPlacement *self, MopTensor *tensor, guint64 offset, GError **error)
{
  if (!g_uint64_checked_add (&self->size, offset, mop_tensor_get_stored_size (tensor))
      || self->size > G_MAXINT64)
    {
      g_set_error (error, MOP_ERROR, MOP_ERROR_LIMIT, "the weights' size does not fit in 63 bits");
      return FALSE;
    }
  if (!self->stored)
    {
      self->stored = g_ptr_array_new_with_free_func ((GDestroyNotify)mop_tensor_unref);
      self->ends = g_array_new (FALSE, FALSE, sizeof (guint64));
    }
  g_ptr_array_add (self->stored, mop_tensor_ref (tensor));
  g_array_append_val (self->ends, self->size);
  return TRUE;
}

static gboolean
put_zeros (MopPlacement *self, gint64 size, GError **error)
{
  g_autoptr (MopTensor) zero = mop_tensor_new (MOP_U8, MOP_NO_INTS, &(guint8){ 0 });
  g_autoptr (MopTensor) zeros = mop_tensor_broadcast (zero, MOP_INTS (size));

  return put (self, zeros, self->size, error);
}

/* Where a tensor's bytes lie as they are to be written. */
typedef struct
{
  MopStorage *storage; /* NULL if nowhere, or if they are too few to share */
  guint64 offset, size;
} Source;

static Source
find_source (MopTensor *tensor)
{
  Source self = { .size = mop_tensor_get_stored_size (tensor) };

  if (self.size >= MIN_SHARED_SIZE)
    self.storage = mop_tensor_find_stored (tensor, &self.offset);
  return self;
}

/* How far past @offset it would lie across blocks as it does in its own file. */
static guint64
distance_to_line_up (const Source *source, guint64 offset)
{
  return (mop_storage_locate (source->storage, source->offset) - offset) % BLOCK_SIZE;
}

/* A tensor that is lined up with its source goes in as three, of which the second is whole blocks.
 */
static gboolean
put_in_blocks (MopPlacement *self, MopTensor *tensor, guint64 offset, GError **error)
{
  Source source = find_source (tensor);

  if (!source.storage || distance_to_line_up (&source, offset) != 0)
    return put (self, tensor, offset, error);

  guint64 head = -offset % BLOCK_SIZE, tail = (offset + source.size) % BLOCK_SIZE;
  guint64 cuts[] = { 0, head, source.size - tail, source.size };

  for (guint i = 0; i + 1 < G_N_ELEMENTS (cuts); i++)
    {
      guint64 size = cuts[i + 1] - cuts[i];
      g_autoptr (MopTensor) part = mop_tensor_new_stored (
          MOP_U8, MOP_INTS ((gint64)size), source.storage, source.offset + cuts[i], size, error);

      if (!part || (size > 0 && !put (self, part, offset + cuts[i], error)))
        return FALSE;
    }
  return TRUE;
}

static gboolean
put_after_gap (MopPlacement *self, MopTensor *tensor, guint64 gap, guint64 *offset, GError **error)
{
  guint64 start = self->size + gap;

  if (offset)
    *offset = tensor->count > 0 ? start : 0;
  /* A batch's buffer has room only for short gaps. */
  return tensor->count == 0
         || ((gap < MOP_TILE_SLACK || put_zeros (self, (gint64)gap, error))
             && put_in_blocks (self, tensor, start, error));
}

gboolean
mop_placement_append (MopPlacement *self, MopTensor *tensor, guint64 alignment, guint64 *offset,
                      GError **error)
{
  return put_after_gap (self, tensor, -self->size & (alignment - 1), offset, error);
}

gboolean
mop_placement_append_lined_up (MopPlacement *self, MopTensor *tensor, guint64 alignment,
                               guint64 *offset, GError **error)
{
  Source source = find_source (tensor);
  guint64 gap = source.storage ? distance_to_line_up (&source, self->size) : G_MAXUINT64;

  return gap <= source.size / MIN_SIZE_PER_GAP
                 && (self->size + gap) % mop_dtype_size (tensor->dtype) == 0
             ? put_after_gap (self, tensor, gap, offset, error)
             : mop_placement_append (self, tensor, alignment, offset, error);
}

gboolean
mop_placement_append_bytes (MopPlacement *self, gconstpointer bytes, gsize size, GError **error)
{
  g_autoptr (MopTensor) tensor = mop_tensor_new (MOP_U8, MOP_INTS ((gint64)size), bytes);

  return mop_placement_append (self, tensor, 1, NULL, error);
}

typedef struct
{
  const MopPlacement *file;
  const MopDestination *destination;
  gboolean (*meanwhile) (gpointer user_data, GError **error);
  gpointer user_data;
  gboolean *is_shared; /* for each tensor: it is in the file already */
} Writer;

static guint64
offset_of (const MopPlacement *file, const MopTile *tile)
{
  return END (file, tile->index) - mop_tensor_get_stored_size (tile->tensor)
         + mop_packed_size (tile->tensor->dtype, tile->first);
}

/* Elements are computed at their natural alignment, which their place in the file may lack. */
static gboolean
read_tile (const MopTile *tile, guint8 *out, GError **error)
{
  guint8 *aligned = out + -GPOINTER_TO_SIZE (out) % mop_dtype_size (tile->tensor->dtype);

  if (!mop_tensor_read_packed (tile->tensor, tile->first, tile->count, aligned, error))
    return FALSE;
  if (aligned != out)
    memmove (out, aligned, mop_packed_size (tile->tensor->dtype, tile->count));
  return TRUE;
}

/* One write, which includes the padding in front of each tensor. */
static gboolean
write_tiles (const Writer *self, const MopTile *tiles, guint n_tiles, guint8 *buffer,
             GError **error)
{
  const MopTile *longest = tiles;
  guint64 start = tiles->first == 0 && tiles->index > 0 ? END (self->file, tiles->index - 1)
                                                        : offset_of (self->file, tiles);
  gsize filled = 0;

  for (const MopTile *tile = tiles; tile < tiles + n_tiles; tile++)
    longest = tile->count > longest->count ? tile : longest;
  /* The longest tile starts on a cache line, and so do those that are aligned like it. */
  buffer += (start - offset_of (self->file, longest) - GPOINTER_TO_SIZE (buffer)) % MOP_CACHE_LINE;
  for (const MopTile *tile = tiles; tile < tiles + n_tiles; tile++)
    {
      gsize at = offset_of (self->file, tile) - start;

      memset (buffer + filled, 0, at - filled);
      if (!read_tile (tile, buffer + at, error))
        return FALSE;
      filled = at + mop_packed_size (tile->tensor->dtype, tile->count);
    }
  return mop_destination_write (self->destination, start, buffer, filled, error);
}

/* What is shared is read only for the sake of a checksum. */
static gboolean
check_tile (const MopTile *tile, guint8 *buffer, GError **error)
{
  return !mop_storage_has_checksum (find_source (tile->tensor).storage)
         || read_tile (tile, buffer, error);
}

static gboolean
visit_tiles (const MopTile *tiles, guint n_tiles, guint8 *buffer, gpointer user_data,
             GError **error)
{
  const Writer *self = user_data;

  for (guint first = 0, end; first < n_tiles; first = end + 1)
    {
      for (end = first; end < n_tiles && !self->is_shared[tiles[end].index];)
        end++;
      if ((end > first && !write_tiles (self, tiles + first, end - first, buffer, error))
          || (end < n_tiles && !check_tile (&tiles[end], buffer, error)))
        return FALSE;
    }
  return TRUE;
}

/* Shares the tensors that the file system lets it, and reserves the room between them. */
static gboolean
claim_space (const Writer *self, guint n_tensors, GError **error)
{
  const MopDestination *to = self->destination;
  guint64 claimed = 0;

  for (guint i = 0; i < n_tensors; i++)
    {
      Source source = find_source (self->file->stored->pdata[i]);
      guint64 start = END (self->file, i) - source.size;

      self->is_shared[i] = source.storage && distance_to_line_up (&source, start) == 0
                           && mop_output_share (to->file, start, source.storage, source.offset,
                                                source.size, to->cancellable);
      if (!self->is_shared[i])
        continue;
      if (!mop_output_reserve (to->file, claimed, start - claimed, error))
        return FALSE;
      claimed = END (self->file, i);
    }
  return mop_output_reserve (to->file, claimed, self->file->size - claimed, error);
}

static gboolean
call_meanwhile (gpointer user_data, GError **error)
{
  const Writer *self = user_data;

  return !self->meanwhile || self->meanwhile (self->user_data, error);
}

gboolean
mop_placement_write (const MopPlacement *self, const MopDestination *destination,
                     const MopWork *work,
                     gboolean (*meanwhile) (gpointer user_data, GError **error), gpointer user_data,
                     GError **error)
{
  guint n_tensors = self->stored ? self->stored->len : 0;
  g_autofree gboolean *is_shared = g_new0 (gboolean, n_tensors);
  Writer writer = { self, destination, meanwhile, user_data, is_shared };
  MopTileJob job = {
    .tensors = self->stored ? (MopTensor **)self->stored->pdata : NULL,
    .n_tensors = n_tensors,
    .grain = 8,
    .visit = visit_tiles,
    .meanwhile = call_meanwhile,
    .user_data = &writer,
  };
  MopWork own_work = *work;

  if (destination->stream)
    own_work.n_threads = 1;
  else if (!claim_space (&writer, n_tensors, error))
    return FALSE;
  return mop_tile_job_run (&job, &own_work, error);
}
