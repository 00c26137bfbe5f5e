#include "core/pipeline/private.h"

#include <errno.h>
#include <stdint.h>
#include <stdlib.h>

struct _MopLedger
{
  GMutex lock;
  GHashTable *inputs;  /* of identities */
  GHashTable *outputs; /* real path -> the model that it is for */
};

gboolean
mop_set_file_error (GError **error, const char *path)
{
  int number = errno;

  g_set_error (error, G_IO_ERROR, g_io_error_from_errno (number), "%s: %s", path,
               g_strerror (number));
  return FALSE;
}

MopLedger *
mop_ledger_new (void)
{
  MopLedger *self = g_new0 (MopLedger, 1);

  g_mutex_init (&self->lock);
  self->inputs = g_hash_table_new_full (g_str_hash, g_str_equal, g_free, NULL);
  self->outputs = g_hash_table_new_full (g_str_hash, g_str_equal, g_free, g_free);
  return self;
}

void
mop_ledger_free (MopLedger *self)
{
  g_hash_table_unref (self->inputs);
  g_hash_table_unref (self->outputs);
  g_mutex_clear (&self->lock);
  g_free (self);
}

/* The same text for every name of a file; NULL if there is no such file. */
static char *
identify (const char *path)
{
  struct stat status;

  if (stat (path, &status) != 0)
    return NULL;
  return g_strdup_printf ("%jx:%jx", (uintmax_t)status.st_dev, (uintmax_t)status.st_ino);
}

/* @path with its links resolved, as far as it exists. */
static char *
resolve (const char *path)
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

gboolean
mop_ledger_add_input (MopLedger *self, const char *path, GError **error)
{
  char *identity = identify (path);
  g_autoptr (GMutexLocker) locker = g_mutex_locker_new (&self->lock);

  if (!identity || !g_hash_table_add (self->inputs, identity)
      || g_hash_table_size (self->outputs) == 0)
    return TRUE;

  g_autofree char *real = resolve (path);
  const char *owner = g_hash_table_lookup (self->outputs, real);

  if (!owner)
    return TRUE;
  g_hash_table_remove (self->inputs, identity);
  g_set_error (error, G_IO_ERROR, G_IO_ERROR_EXISTS, "its input '%s' is also the output of %s",
               path, owner);
  return FALSE;
}

gboolean
mop_ledger_claim_output (MopLedger *self, const char *path, const char *model, GError **error)
{
  g_autofree char *real = resolve (path), *identity = identify (real);
  g_autoptr (GMutexLocker) locker = g_mutex_locker_new (&self->lock);
  const char *owner = g_hash_table_lookup (self->outputs, real);

  if (identity && g_hash_table_contains (self->inputs, identity))
    g_set_error (error, G_IO_ERROR, G_IO_ERROR_EXISTS,
                 "the output '%s' is one of the inputs; write to another place", path);
  else if (owner)
    g_set_error (error, G_IO_ERROR, G_IO_ERROR_EXISTS, "'%s' is already the output of %s; %s", path,
                 owner,
                 g_str_equal (owner, model) ? "give each sink a location of its own"
                                            : "each model needs its own, as {name} gives");
  else
    return g_hash_table_insert (self->outputs, g_steal_pointer (&real), g_strdup (model));
  return FALSE;
}
