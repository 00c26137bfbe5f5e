#include "core/pipeline/paths.h"

#include <errno.h>
#include <stdlib.h>

gboolean
mop_set_file_error (GError **error, const char *path)
{
  int number = errno;

  g_set_error (error, G_IO_ERROR, g_io_error_from_errno (number), "%s: %s", path,
               g_strerror (number));
  return FALSE;
}

char *
mop_path_resolve (const char *path)
{
  g_autofree char *head = g_strdup (path);
  char *real;
  gsize length = strlen (head);

  while (!(real = realpath (length ? head : ".", NULL)) && length > 0)
    {
      do
        length--;
      while (length > 0 && head[length - 1] != '/');
      head[length] = '\0';
    }

  char *resolved = g_canonicalize_filename (path + length, real);
  free (real);
  return resolved;
}

static gpointer
refuse_location (const char *location, GError **error)
{
  g_set_error (error, MOP_ERROR, MOP_ERROR_INVALID, "'%s' is outside the model's folder", location);
  return NULL;
}

char *
mop_path_normalize (const char *location, GError **error)
{
  g_autoptr (GString) normal = g_string_new (NULL);
  g_auto (GStrv) parts = g_strsplit (location, "/", -1);

  if (g_path_is_absolute (location))
    return refuse_location (location, error);
  for (char **part = parts; *part; part++)
    if (g_str_equal (*part, ".."))
      {
        const char *slash = memrchr (normal->str, '/', normal->len);

        if (normal->len == 0)
          return refuse_location (location, error);
        g_string_truncate (normal, slash ? slash - normal->str : 0);
      }
    else if (**part && !g_str_equal (*part, "."))
      g_string_append (normal->len ? g_string_append_c (normal, '/') : normal, *part);
  return g_string_free (g_steal_pointer (&normal), FALSE);
}

static gboolean
is_within (const char *path, const char *folder)
{
  gsize length = g_str_equal (folder, "/") ? 0 : strlen (folder);

  return strncmp (path, folder, length) == 0 && (path[length] == '/' || path[length] == '\0');
}

/* A Hugging Face cache links each file of REPOSITORY/snapshots/ to one in REPOSITORY/blobs/. */
static gboolean
is_blob_of_snapshot (const char *path, const char *folder)
{
  g_autofree char *blobs = g_path_get_dirname (path);

  if (!g_str_has_suffix (blobs, "/blobs"))
    return FALSE;

  g_autofree char *repository = g_path_get_dirname (blobs);
  g_autofree char *snapshots = g_build_filename (repository, "snapshots", NULL);
  return is_within (folder, snapshots);
}

char *
mop_path_confine (const char *folder, const char *location, GError **error)
{
  g_autofree char *path = g_build_filename (folder, location, NULL);
  g_autofree char *real_folder = realpath (folder, NULL);
  g_autofree char *real = real_folder ? realpath (path, NULL) : NULL;

  if (!real)
    {
      mop_set_file_error (error, path);
      return NULL;
    }
  if (!is_within (real, real_folder) && !is_blob_of_snapshot (real, real_folder))
    return refuse_location (location, error);
  return g_steal_pointer (&path);
}
