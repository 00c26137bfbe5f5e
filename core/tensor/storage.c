#include "core/tensor/storage.h"

#include "core/tensor/audit.h"

#include <errno.h>
#include <fcntl.h>
#include <sys/ioctl.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <unistd.h>

#ifdef __linux__
#include <linux/fs.h>
#endif

/* Files are read rather than mapped: that is as fast, keeps memory flat, and turns a file that
 * shrinks under us into an error instead of a signal. */
struct _MopStorage
{
  char *name;
  guint64 size;
  MopAudit *audit; /* belongs to the root */

  /* A range */
  MopStorage *parent;
  guint64 offset;

  /* A root: memory, an open file, or a file that is opened for each read */
  GBytes *bytes;
  int fd;
  char *absolute_path;
  struct stat status;
  GMutex lock;
  GPtrArray *audits; /* its own and those of its ranges */
};

static gint n_descriptors; /* that all storages hold */

static gboolean
fail (const char *name, int code, GError **error)
{
  g_autofree char *shown = g_filename_display_name (name);

  g_set_error (error, G_IO_ERROR, g_io_error_from_errno (code), "cannot read %s: %s", shown,
               g_strerror (code));
  return FALSE;
}

static gboolean
fail_changed (const MopStorage *self, GIOErrorEnum code, const char *change, GError **error)
{
  g_autofree char *shown = g_filename_display_name (self->name);

  g_set_error (error, G_IO_ERROR, code, "cannot read %s: it was %s while being converted", shown,
               change);
  return FALSE;
}

static MopStorage *
storage_new (const char *name)
{
  MopStorage *self = g_atomic_rc_box_new0 (MopStorage);

  self->name = g_strdup (name);
  self->fd = -1;
  g_mutex_init (&self->lock);
  self->audits = g_ptr_array_new_with_free_func ((GDestroyNotify)mop_audit_free);
  return self;
}

/* Without O_NONBLOCK, opening a pipe would wait for a writer. */
static int
open_file (const char *path)
{
  return open (path, O_RDONLY | O_CLOEXEC | O_NONBLOCK);
}

static void
release_descriptor (MopStorage *self)
{
  if (self->fd < 0)
    return;
  close (self->fd);
  self->fd = -1;
  g_atomic_int_add (&n_descriptors, -1);
}

/* Most descriptors are left to the program, to outputs and to the reads of other storages. */
static gboolean
holds_too_many (void)
{
  struct rlimit limit;

  return getrlimit (RLIMIT_NOFILE, &limit) == 0
         && (rlim_t)g_atomic_int_get (&n_descriptors) > limit.rlim_cur / 4;
}

MopStorage *
mop_storage_open (const char *path, GError **error)
{
  g_autoptr (MopStorage) self = storage_new (path);
  struct stat status;

  if ((self->fd = open_file (path)) >= 0)
    g_atomic_int_inc (&n_descriptors);
  if (self->fd < 0 || fstat (self->fd, &status) != 0)
    {
      fail (path, errno, error);
      return NULL;
    }
  if (!S_ISREG (status.st_mode))
    {
      g_autofree char *shown = g_filename_display_name (path);
      gboolean folder = S_ISDIR (status.st_mode);

      g_set_error (error, G_IO_ERROR,
                   folder ? G_IO_ERROR_IS_DIRECTORY : G_IO_ERROR_NOT_REGULAR_FILE,
                   "cannot read %s: it is %s", shown, folder ? "a folder" : "not a regular file");
      return NULL;
    }
  self->size = status.st_size;
  self->status = status;
  if (holds_too_many () && (self->absolute_path = realpath (path, NULL)))
    release_descriptor (self);
  return g_steal_pointer (&self);
}

MopStorage *
mop_storage_new_for_bytes (const char *name, GBytes *bytes)
{
  MopStorage *self = storage_new (name);

  self->bytes = g_bytes_ref (bytes);
  self->size = g_bytes_get_size (bytes);
  return self;
}

MopStorage *
mop_storage_new_range (MopStorage *parent, const char *name, guint64 offset, guint64 size,
                       GError **error)
{
  if (!mop_storage_check_range (parent, offset, size, error))
    return NULL;

  MopStorage *self = storage_new (name);
  self->parent = mop_storage_ref (parent);
  self->offset = offset;
  self->size = size;
  return self;
}

MopStorage *
mop_storage_ref (MopStorage *self)
{
  return g_atomic_rc_box_acquire (self);
}

static void
storage_clear (gpointer data)
{
  MopStorage *self = data;

  release_descriptor (self);
  g_clear_pointer (&self->parent, mop_storage_unref);
  g_ptr_array_unref (self->audits);
  g_mutex_clear (&self->lock);
  g_free (self->absolute_path);
  g_bytes_unref (self->bytes);
  g_free (self->name);
}

void
mop_storage_unref (MopStorage *self)
{
  if (self)
    g_atomic_rc_box_release_full (self, storage_clear);
}

const char *
mop_storage_get_name (const MopStorage *self)
{
  return self->name;
}

guint64
mop_storage_get_size (const MopStorage *self)
{
  return self->size;
}

/* A file that is renamed, removed or replaced under its name is still the one that is open. */
static gboolean
check_unchanged (const MopStorage *self, int fd, GError **error)
{
  const struct stat *then = &self->status;
  struct stat now;

  if (fstat (fd, &now) != 0)
    return fail (self->name, errno, error);
  return (now.st_dev == then->st_dev && now.st_ino == then->st_ino && now.st_size == then->st_size
          && now.st_mtim.tv_sec == then->st_mtim.tv_sec
          && now.st_mtim.tv_nsec == then->st_mtim.tv_nsec)
         || fail_changed (self, G_IO_ERROR_WRONG_ETAG, "changed", error);
}

/* Adds to @offset where @self starts in it. */
static MopStorage *
find_root (MopStorage *self, guint64 *offset)
{
  for (; self->parent; self = self->parent)
    *offset += self->offset;
  return self;
}

gboolean
mop_storage_expect (MopStorage *self, const MopChecksum *sum)
{
  guint64 offset = 0;
  MopStorage *root = find_root (self, &offset);
  g_autoptr (GMutexLocker) locker = g_mutex_locker_new (&root->lock);

  if (self->audit)
    return mop_audit_expects (self->audit, sum);
  g_atomic_pointer_set (&self->audit, mop_audit_new (self->name, offset, self->size, sum));
  g_ptr_array_add (root->audits, self->audit);
  return TRUE;
}

gboolean
mop_storage_verify (MopStorage *self, GError **error)
{
  MopStorage *root = find_root (self, &(guint64){ 0 });
  g_autoptr (GMutexLocker) locker = g_mutex_locker_new (&root->lock);
  /* A file that is opened for each read is checked by each. */
  gboolean intact = root->fd >= 0 ? check_unchanged (root, root->fd, error)
                                  : mop_storage_read_unchecked (root, 0, 0, NULL, error);

  for (guint i = 0; intact && i < root->audits->len; i++)
    intact = mop_audit_finish (root->audits->pdata[i], root, error);
  return intact;
}

gboolean
mop_storage_check_range (const MopStorage *self, guint64 offset, guint64 size, GError **error)
{
  if (offset <= self->size && size <= self->size - offset)
    return TRUE;

  g_autofree char *shown = g_filename_display_name (self->name);
  g_set_error (error, MOP_ERROR, MOP_ERROR_INVALID,
               "%s is cut short: it has %" G_GUINT64_FORMAT " bytes, but %" G_GUINT64_FORMAT
               " are needed at offset %" G_GUINT64_FORMAT,
               shown, self->size, size, offset);
  return FALSE;
}

static gboolean
read_file (const MopStorage *self, int fd, guint64 offset, gsize size, char *out, GError **error)
{
  for (gsize done = 0; done < size;)
    {
      gssize n = pread (fd, out + done, size - done, (off_t)(offset + done));

      if (n > 0)
        done += n;
      else if (n == 0)
        return fail_changed (self, G_IO_ERROR_PARTIAL_INPUT, "cut short", error);
      else if (errno != EINTR)
        return fail (self->name, errno, error);
    }
  return TRUE;
}

gboolean
mop_storage_read_unchecked (const MopStorage *self, guint64 offset, gsize size, gpointer out,
                            GError **error)
{
  if (self->bytes && size > 0)
    {
      memcpy (out, (const char *)g_bytes_get_data (self->bytes, NULL) + offset, size);
      return TRUE;
    }
  if (!self->absolute_path)
    return read_file (self, self->fd, offset, size, out, error);

  int fd = open_file (self->absolute_path);
  if (fd < 0)
    return fail (self->name, errno, error);

  gboolean done =
      check_unchanged (self, fd, error) && read_file (self, fd, offset, size, out, error);
  close (fd);
  return done;
}

gboolean
mop_storage_read (const MopStorage *self, guint64 offset, gsize size, gpointer out, GError **error)
{
  MopAudit *audit = g_atomic_pointer_get ((MopAudit **)&self->audit);

  return mop_storage_check_range (self, offset, size, error)
         && (self->parent ? mop_storage_read (self->parent, self->offset + offset, size, out, error)
                          : mop_storage_read_unchecked (self, offset, size, out, error))
         && (!audit || mop_audit_see (audit, offset, out, size, error));
}

/* Sharing */

guint64
mop_storage_locate (MopStorage *self, guint64 offset)
{
  find_root (self, &offset);
  return offset;
}

gboolean
mop_storage_has_checksum (MopStorage *self)
{
  return self && (g_atomic_pointer_get (&self->audit) || mop_storage_has_checksum (self->parent));
}

/* copy_file_range() tries this first, but then copies on one core, more slowly than tiles are. */
gboolean
mop_storage_share (MopStorage *self, guint64 offset, guint64 size, int fd, guint64 at)
{
  gboolean shared = FALSE;
#ifdef FICLONERANGE
  const MopStorage *root = find_root (self, &offset);
  int source = root->absolute_path ? open_file (root->absolute_path) : root->fd;

  shared = source >= 0 && check_unchanged (root, source, NULL)
           && ioctl (fd, FICLONERANGE, &(struct file_clone_range){ source, offset, size, at }) == 0;
  if (root->absolute_path && source >= 0)
    close (source);
#endif
  return shared;
}
