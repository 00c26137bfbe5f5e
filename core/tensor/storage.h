/* Read-only bytes that weights are fetched from: a file, memory, or a range of either. Safe on any
 * thread. */
#pragma once

#include "../base/base.h"

G_BEGIN_DECLS

typedef struct _MopStorage MopStorage;

typedef struct
{
  enum
  {
    MOP_CHECKSUM_CRC32, /* as in zip */
    MOP_CHECKSUM_CRC32C,
    MOP_CHECKSUM_SHA1,
  } kind;
  guint32 crc;
  char sha1[40]; /* hexadecimal, in lower case */
} MopChecksum;

MOP_INTERNAL MopStorage *mop_storage_open (const char *path, GError **error);
MOP_UNSTABLE MopStorage *mop_storage_new_for_bytes (const char *name, GBytes *bytes);
/* A part of @parent, with no copy, under a @name of its own. */
MOP_UNSTABLE MopStorage *mop_storage_new_range (MopStorage *parent, const char *name,
                                                guint64 offset, guint64 size, GError **error);
MOP_UNSTABLE MopStorage *mop_storage_ref (MopStorage *self);
/* Takes NULL too. */
MOP_UNSTABLE void mop_storage_unref (MopStorage *self);

/* The path or name, for messages. */
MOP_UNSTABLE const char *mop_storage_get_name (const MopStorage *self);
MOP_UNSTABLE guint64 mop_storage_get_size (const MopStorage *self);

/* Gives the checksum that the format carries for all of these bytes. If it is wrong, the read that
 * completes a CRC fails, and so does every later one; mop_storage_verify() finds the rest. Bytes
 * that nobody reads cost nothing. Returns FALSE if another checksum was given before. */
MOP_UNSTABLE gboolean mop_storage_expect (MopStorage *self, const MopChecksum *sum);
/* Fails if the file has been written to since it was opened, or if any range of it that has been
 * read from does not match its checksum. */
MOP_INTERNAL gboolean mop_storage_verify (MopStorage *self, GError **error);
/* Checks that a range lies inside. The error names the file. */
MOP_UNSTABLE gboolean mop_storage_check_range (const MopStorage *self, guint64 offset, guint64 size,
                                               GError **error);
/* Reads exactly @size bytes. A range past the end is an error that names the file. */
MOP_UNSTABLE gboolean mop_storage_read (const MopStorage *self, guint64 offset, gsize size,
                                        gpointer out, GError **error);

/* Where @offset lies in the whole file, of which @self may be a range. */
MOP_INTERNAL guint64 mop_storage_locate (MopStorage *self, guint64 offset);
/* Whether reading it goes towards checking a checksum. */
MOP_INTERNAL gboolean mop_storage_has_checksum (MopStorage *self);
/* Has the file system put a range's very blocks into the file @fd as well, at @at, with no copy.
 * Returns FALSE if it cannot. No checksum sees these bytes. */
MOP_INTERNAL gboolean mop_storage_share (MopStorage *self, guint64 offset, guint64 size, int fd,
                                         guint64 at);

G_DEFINE_AUTOPTR_CLEANUP_FUNC (MopStorage, mop_storage_unref)

G_END_DECLS
