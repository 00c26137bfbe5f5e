#include "serializer/ir/bin.h"

#include "core/tensor/vectors.h"
#include "serializer/common/repeats.h"

/* The runtime uses weights where it maps them, and needs them aligned to their elements. Large ones
 * start on a cache line, unless sharing their blocks takes another place. */
#define MIN_LINE_ALIGNED_SIZE 1024

static guint64
alignment_of (const MopTensor *tensor)
{
  return mop_tensor_get_stored_size (tensor) >= MIN_LINE_ALIGNED_SIZE
             ? MOP_CACHE_LINE
             : mop_dtype_size (tensor->dtype);
}

gboolean
mop_ir_bin_init (MopIrBin *self, MopTensor *const *tensors, guint n_tensors, const MopWork *work,
                 GError **error)
{
  static const guint8 filler[MOP_IR_FILLER_SIZE];
  g_autofree guint *originals = g_new (guint, n_tensors);

  *self = (MopIrBin){ .offsets = g_new (guint64, n_tensors) };
  if (!mop_find_repeats (tensors, n_tensors, originals, work, error))
    return FALSE;

  for (guint i = 0; i < n_tensors; i++)
    if (originals[i] != i)
      self->offsets[i] = self->offsets[originals[i]];
    else if (!mop_placement_append_lined_up (&self->file, tensors[i], alignment_of (tensors[i]),
                                             &self->offsets[i], error))
      return FALSE;
  return self->file.size > 0
         || mop_placement_append_bytes (&self->file, filler, sizeof filler, error);
}

void
mop_ir_bin_clear (MopIrBin *self)
{
  g_clear_pointer (&self->offsets, g_free);
  mop_placement_clear (&self->file);
}
