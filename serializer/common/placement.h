/* A file of tensors. It is laid out before any of it is written, so that its space can be claimed
 * at once, all cores can fill it, and whatever refers to it need not wait. Where the file system
 * can, it shares the blocks of unchanged tensors with their source; the bytes are the same anyway.
 */
#pragma once

#include "core/tensor/tiles.h"
#include "serializer/common/destination.h"

/* A zeroed one is empty. */
typedef struct
{
  guint64 size;
  GPtrArray *stored; /* the tensors, in the order of the file */
  GArray *ends;      /* where each of those ends, as guint64 */
} MopPlacement;

void mop_placement_clear (MopPlacement *self);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC (MopPlacement, mop_placement_clear)

/* Puts @tensor at the next multiple of @alignment, which is a power of two. @offset may be NULL. */
gboolean mop_placement_append (MopPlacement *self, MopTensor *tensor, guint64 alignment,
                               guint64 *offset, GError **error);
/* The same, but a large unchanged tensor goes where its blocks can be shared, if that wastes little
 * room and keeps its elements aligned. */
gboolean mop_placement_append_lined_up (MopPlacement *self, MopTensor *tensor, guint64 alignment,
                                        guint64 *offset, GError **error);
/* Puts a copy of @bytes at the very end. */
gboolean mop_placement_append_bytes (MopPlacement *self, gconstpointer bytes, gsize size,
                                     GError **error);

/* @meanwhile is as in MopTileJob. */
gboolean mop_placement_write (const MopPlacement *self, const MopDestination *destination,
                              const MopWork *work,
                              gboolean (*meanwhile) (gpointer user_data, GError **error),
                              gpointer user_data, GError **error);
