#include "core/files/output.h"

#include "core/files/lock.h"
#include "core/files/mark.h"

#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <unistd.h>

/* A temporary file that nobody has written to for so many seconds is a killed run's. */
#define STALE_AGE (24 * 60 * 60)
#define TEMPORARY_PREFIX ".mop-"
/* The system takes milliseconds to free a file of this size. */
#define LARGE_SIZE (32 << 20)
/* Longer writes make the kernel look for huge pages, which can take longer than the copy. */
#define MAX_WRITE_SIZE ((gsize)1 << 20)
/* Blocks that are not on the disk yet are written out before they are shared, which a cancelled run
 * has to wait for. */
#define MAX_SHARE_SIZE ((guint64)32 << 20)

struct _MopOutput
{
  char *path, *folder;
  int fd;
  guint64 size_limit;
  const char *kind;
  gboolean durable;
  char *temporary; /* its name until it is in place, if it needs one */
  char *earlier;   /* where the file that it replaces has been set aside */
};

static gboolean
fail (const MopOutput *self, int code, GError **error)
{
  g_autofree char *shown = g_filename_display_name (self->path);

  g_set_error (error, G_IO_ERROR, g_io_error_from_errno (code), "cannot write %s: %s", shown,
               g_strerror (code));
  return FALSE;
}

static void
remove_stale (const char *folder)
{
  g_autoptr (GDir) entries = g_dir_open (folder, 0, NULL);
  struct stat status;

  for (const char *name; entries && (name = g_dir_read_name (entries));)
    if (g_str_has_prefix (name, TEMPORARY_PREFIX)
        && g_uuid_string_is_valid (name + strlen (TEMPORARY_PREFIX)))
      {
        g_autofree char *path = g_build_filename (folder, name, NULL);

        if (stat (path, &status) == 0 && status.st_mtime < time (NULL) - STALE_AGE)
          unlink (path);
      }
}

/* Whoever might leave such a file behind removes those that others have left, though only once for
 * a batch. */
static char *
temporary_name (const char *folder)
{
  static gint last_hash; /* atomic */
  gint hash = (gint)g_str_hash (folder);
  g_autofree char *unique = g_uuid_string_random ();

  if (g_atomic_int_get (&last_hash) != hash)
    {
      g_atomic_int_set (&last_hash, hash);
      remove_stale (folder);
    }
  return g_strconcat (folder, "/" TEMPORARY_PREFIX, unique, NULL);
}

static char *
descriptor_path (int fd)
{
  return g_strdup_printf ("/proc/self/fd/%d", fd);
}

/* Missing folders are made only on success; until then the file waits on the same disk. */
static char *
nearest_existing (const char *folder)
{
  char *path = g_strdup (folder);

  while (access (path, F_OK) != 0 && errno == ENOENT)
    {
      g_autofree char *child = path;

      path = g_path_get_dirname (child);
      if (g_str_equal (path, child))
        break;
    }
  return path;
}

static int
open_nameless (const char *folder)
{
#ifdef O_TMPFILE
  int fd = open (folder, O_TMPFILE | O_RDWR | O_CLOEXEC, 0666);
  g_autofree char *handle = descriptor_path (fd);

  if (fd < 0 || access (handle, F_OK) == 0)
    return fd;
  close (fd);
#endif
  return -1;
}

/* If the program has closed one of those, what it prints there must not end up in the file. */
static gboolean
avoid_standard_streams (int *fd)
{
  int moved = *fd > STDERR_FILENO ? *fd : fcntl (*fd, F_DUPFD_CLOEXEC, STDERR_FILENO + 1);

  if (moved >= 0 && moved != *fd)
    {
      close (*fd);
      *fd = moved;
    }
  return moved >= 0;
}

static gboolean
open_file (MopOutput *self, GError **error)
{
  g_autofree char *folder = nearest_existing (self->folder);
  struct stat earlier;
  gboolean replaces = stat (self->path, &earlier) == 0;

  if (!replaces && errno != ENOENT)
    return fail (self, errno, error);
  if (replaces && !S_ISREG (earlier.st_mode))
    return fail (self, S_ISDIR (earlier.st_mode) ? EISDIR : ENOTSUP, error);

  self->fd = open_nameless (folder);
  if (self->fd < 0)
    {
      self->temporary = temporary_name (folder);
      self->fd = open (self->temporary, O_CREAT | O_EXCL | O_RDWR | O_CLOEXEC, 0666);
    }
  if (self->fd < 0 || !avoid_standard_streams (&self->fd))
    return fail (self, errno, error);

  /* A private file stays private, on file systems that know of such things. */
  if (replaces)
    fchmod (self->fd, earlier.st_mode & 0777);
  return TRUE;
}

MopOutput *
mop_output_new (const char *path, const char *kind, GError **error)
{
  g_autoptr (MopOutput) self = g_new0 (MopOutput, 1);
  struct rlimit limit;

  self->path = g_strdup (path);
  self->folder = g_path_get_dirname (path);
  self->kind = kind;
  self->fd = -1;
  /* Passing this limit would raise a signal instead of an error. */
  self->size_limit = G_MAXINT64;
  if (getrlimit (RLIMIT_FSIZE, &limit) == 0)
    self->size_limit = MIN (self->size_limit, limit.rlim_cur);
  return open_file (self, error) ? g_steal_pointer (&self) : NULL;
}

static gpointer
close_in_thread (gpointer fd)
{
  close (GPOINTER_TO_INT (fd));
  return NULL;
}

/* A file with no name is freed by its last close, which a run need not wait for. */
static void
discard (int fd)
{
  struct stat status;
  GThread *thread =
      fstat (fd, &status) == 0 && status.st_nlink == 0 && status.st_size >= LARGE_SIZE
          ? g_thread_try_new ("mop-discard", close_in_thread, GINT_TO_POINTER (fd), NULL)
          : NULL;

  if (thread)
    g_thread_unref (thread);
  else
    close (fd);
}

void
mop_output_free (MopOutput *self)
{
  if (self->temporary)
    unlink (self->temporary);
  if (self->fd >= 0)
    discard (self->fd);
  g_free (self->earlier);
  g_free (self->path);
  g_free (self->folder);
  g_free (self->temporary);
  g_free (self);
}

gboolean
mop_output_reserve (MopOutput *self, guint64 offset, guint64 size, GError **error)
{
  if (offset + size > self->size_limit)
    return fail (self, EFBIG, error);
#ifdef __linux__
  /* Any other failure means only that the file system cannot do this. */
  if (size > 0 && fallocate (self->fd, 0, (off_t)offset, (off_t)size) != 0
      && (errno == ENOSPC || errno == EDQUOT || errno == EFBIG))
    return fail (self, errno, error);
#endif
  return TRUE;
}

gboolean
mop_output_share (MopOutput *self, guint64 offset, MopStorage *source, guint64 from, guint64 size,
                  GCancellable *cancellable)
{
  gboolean shared = offset + size <= self->size_limit;

  for (guint64 done = 0; shared && done < size; done += MAX_SHARE_SIZE)
    shared = !g_cancellable_is_cancelled (cancellable)
             && mop_storage_share (source, from + done, MIN (size - done, MAX_SHARE_SIZE), self->fd,
                                   offset + done);
  return shared;
}

gboolean
mop_output_write (MopOutput *self, guint64 offset, gconstpointer data, gsize size,
                  GCancellable *cancellable, GError **error)
{
  if (offset + size > self->size_limit)
    return fail (self, EFBIG, error);
  for (gsize done = 0; done < size;)
    {
      /* Where pages are dear, one tile can take tenths of a second to write. */
      if (g_cancellable_set_error_if_cancelled (cancellable, error))
        return FALSE;

      gssize n = pwrite (self->fd, (const char *)data + done, MIN (size - done, MAX_WRITE_SIZE),
                         (off_t)(offset + done));

      if (n > 0)
        done += n;
      else if (n == 0 || errno != EINTR)
        return fail (self, n == 0 ? ENOSPC : errno, error);
    }
  return TRUE;
}

/* Committing */

void
mop_output_make_durable (MopOutput *self)
{
  self->durable = TRUE;
}

/* Network file systems report failed writes when a descriptor is closed. */
static gboolean
flush (MopOutput *self, gboolean durable, GError **error)
{
  int twin = fcntl (self->fd, F_DUPFD_CLOEXEC, STDERR_FILENO + 1);

  if (self->kind)
    mop_mark_file (self->fd, self->kind);
  return (twin >= 0 && (close (twin) == 0 || errno == EINTR) && (!durable || fsync (self->fd) == 0))
         || fail (self, errno, error);
}

static gboolean
give_name (MopOutput *self, const char *path)
{
  g_autofree char *handle = descriptor_path (self->fd);

  return linkat (AT_FDCWD, handle, AT_FDCWD, path, AT_SYMLINK_FOLLOW) == 0;
}

static gboolean
set_earlier_aside (MopOutput *self, GError **error)
{
  g_autofree char *unique = g_uuid_string_random ();
  g_autofree char *aside =
      g_strconcat (self->folder, "/" TEMPORARY_PREFIX "earlier-", unique, NULL);

  if (rename (self->path, aside) != 0)
    return errno == ENOENT || fail (self, errno, error);
  self->earlier = g_steal_pointer (&aside);
  return TRUE;
}

static void
remove_earlier (MopOutput *self)
{
  int fd = open (self->earlier, O_RDONLY | O_NOFOLLOW | O_NONBLOCK | O_CLOEXEC);

  unlink (self->earlier);
  if (fd >= 0)
    discard (fd);
}

static gboolean
place (MopOutput *self, GError **error)
{
  if (!self->temporary)
    {
      if (give_name (self, self->path))
        return TRUE;
      /* Only a file with a name can take another's place in one step. */
      if (errno != EEXIST || !give_name (self, self->temporary = temporary_name (self->folder)))
        return fail (self, errno, error);
    }
  if (rename (self->temporary, self->path) != 0)
    return fail (self, errno, error);
  g_clear_pointer (&self->temporary, g_free);
  return TRUE;
}

/* The last file goes first and comes last, and so it does on the way back. */
static gboolean
swap (MopOutput *const *outputs, guint n, GError **error)
{
  gboolean ok = TRUE;
  guint n_placed = 0;

  for (guint i = n; ok && n > 1 && i-- > 0;)
    ok = set_earlier_aside (outputs[i], error);
  while (ok && n_placed < n && (ok = place (outputs[n_placed], error)))
    n_placed++;

  for (guint i = 0; !ok && i < n; i++)
    if (outputs[i]->earlier ? rename (outputs[i]->earlier, outputs[i]->path) != 0
                            : i < n_placed && unlink (outputs[i]->path) != 0)
      break;
  return ok;
}

static void
sync_folder (const MopOutput *self)
{
  int folder = open (self->folder, O_RDONLY | O_DIRECTORY | O_CLOEXEC);

  if (folder < 0)
    return;
  fsync (folder);
  close (folder);
}

gboolean
mop_output_commit (MopOutput *const *outputs, guint n_outputs, GCancellable *cancellable,
                   GError **error)
{
  const MopOutput *last = outputs[n_outputs - 1];
  int lock = -1;

  for (guint i = 0; i < n_outputs; i++)
    if (!flush (outputs[i], last->durable, error))
      return FALSE;
  if (g_cancellable_set_error_if_cancelled (cancellable, error))
    return FALSE;
  for (guint i = 0; i < n_outputs; i++)
    if (g_mkdir_with_parents (outputs[i]->folder, 0777) != 0)
      return fail (outputs[i], errno, error);
  if (n_outputs > 1 && !mop_lock_folder (last->folder, &lock, cancellable, error))
    return FALSE;

  gboolean ok = swap (outputs, n_outputs, error);

  if (lock >= 0)
    close (lock);
  for (guint i = 0; ok && last->durable && i < n_outputs; i++)
    sync_folder (outputs[i]);
  for (guint i = 0; ok && i < n_outputs; i++)
    if (outputs[i]->earlier)
      remove_earlier (outputs[i]);
  return ok;
}
