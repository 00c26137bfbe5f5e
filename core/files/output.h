/* Files that appear whole or not at all.
 *
 * An output has no name until it is committed, where the system allows that, so even a killed
 * process leaves nothing behind. Freeing one that was not committed discards it.
 */
#pragma once

#include "../tensor/storage.h"

G_BEGIN_DECLS

typedef struct _MopOutput MopOutput;

/* The file gets a mark of @kind, a static string, unless that is NULL. */
MOP_INTERNAL MopOutput *mop_output_new (const char *path, const char *kind, GError **error);
MOP_UNSTABLE void mop_output_free (MopOutput *self);
G_DEFINE_AUTOPTR_CLEANUP_FUNC (MopOutput, mop_output_free)

/* Claims the space of a range at once, which makes writing faster and a full disk an early error.
 */
MOP_UNSTABLE gboolean mop_output_reserve (MopOutput *self, guint64 offset, guint64 size,
                                          GError **error);
/* Fills a range with whole blocks of @source, which the two files then share, as Btrfs and XFS
 * allow. Returns FALSE if that cannot be done or is cancelled; the range is then to be written. */
MOP_INTERNAL gboolean mop_output_share (MopOutput *self, guint64 offset, MopStorage *source,
                                        guint64 from, guint64 size, GCancellable *cancellable);
/* Safe on several threads at once. */
MOP_UNSTABLE gboolean mop_output_write (MopOutput *self, guint64 offset, gconstpointer data,
                                        gsize size, GCancellable *cancellable, GError **error);

/* Makes the files that are committed with this as the last one survive a power cut. */
MOP_INTERNAL void mop_output_make_durable (MopOutput *self);
/* Puts files in place of any earlier ones, which stay until the new ones are whole, and makes their
 * folders if need be. The last file is the one that refers to the others, and never stands beside
 * any but its own, even when several processes commit at once. */
MOP_INTERNAL gboolean mop_output_commit (MopOutput *const *outputs, guint n_outputs,
                                         GCancellable *cancellable, GError **error);

G_END_DECLS
