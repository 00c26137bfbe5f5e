#include "core/tensor/storage.h"

#include <errno.h>
#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

/* Files are read rather than mapped: that is as fast, keeps memory flat, and turns a file that
 * shrinks under us into an error instead of a signal. */
struct _MopStorage
{
  char *name;
  guint64 size;
  struct timespec modified;
  int fd; /* -1 for memory */
  GBytes *bytes;
};

static gboolean
fail (const char *name, int code, GError **error)
{
  g_autofree char *shown = g_filename_display_name (name);

  g_set_error (error, G_IO_ERROR, g_io_error_from_errno (code), "cannot read %s: %s", shown,
               g_strerror (code));
  return FALSE;
}

static MopStorage *
storage_new (const char *name)
{
  MopStorage *self = g_atomic_rc_box_new0 (MopStorage);

  self->name = g_strdup (name);
  self->fd = -1;
  return self;
}

MopStorage *
mop_storage_open (const char *path, GError **error)
{
  g_autoptr (MopStorage) self = storage_new (path);
  struct stat status;

  /* Without O_NONBLOCK, opening a pipe would wait for a writer. */
  self->fd = open (path, O_RDONLY | O_CLOEXEC | O_NONBLOCK);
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
  self->modified = status.st_mtim;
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
mop_storage_ref (MopStorage *self)
{
  return g_atomic_rc_box_acquire (self);
}

static void
storage_clear (gpointer data)
{
  MopStorage *self = data;

  if (self->fd >= 0)
    close (self->fd);
  g_bytes_unref (self->bytes);
  g_free (self->name);
}

void
mop_storage_unref (MopStorage *self)
{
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
gboolean
mop_storage_check_unchanged (const MopStorage *self, GError **error)
{
  struct stat now;

  if (self->fd < 0)
    return TRUE;
  if (fstat (self->fd, &now) != 0)
    return fail (self->name, errno, error);
  if ((guint64)now.st_size == self->size && now.st_mtim.tv_sec == self->modified.tv_sec
      && now.st_mtim.tv_nsec == self->modified.tv_nsec)
    return TRUE;

  g_autofree char *shown = g_filename_display_name (self->name);
  g_set_error (error, G_IO_ERROR, G_IO_ERROR_WRONG_ETAG,
               "cannot read %s: it was changed while being converted", shown);
  return FALSE;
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

gboolean
mop_storage_read (const MopStorage *self, guint64 offset, gsize size, gpointer out, GError **error)
{
  if (!mop_storage_check_range (self, offset, size, error))
    return FALSE;
  if (self->bytes && size > 0)
    {
      memcpy (out, (const char *)g_bytes_get_data (self->bytes, NULL) + offset, size);
      return TRUE;
    }

  for (gsize done = 0; done < size;)
    {
      gssize n = pread (self->fd, (char *)out + done, size - done, (off_t)(offset + done));

      if (n > 0)
        done += n;
      else if (n == 0)
        {
          g_autofree char *shown = g_filename_display_name (self->name);
          g_set_error (error, G_IO_ERROR, G_IO_ERROR_PARTIAL_INPUT,
                       "cannot read %s: it was cut short while being converted", shown);
          return FALSE;
        }
      else if (errno != EINTR)
        return fail (self->name, errno, error);
    }
  return TRUE;
}
