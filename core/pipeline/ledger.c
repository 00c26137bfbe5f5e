#include "core/pipeline/paths.h"
#include "core/pipeline/private.h"

#include <stdint.h>
#include <sys/stat.h>

struct _MopLedger
{
  GMutex lock;
  GHashTable *inputs;  /* of identities */
  GHashTable *outputs; /* real path -> the model that it is for */

  /* Which other files a model has is known only once it is parsed, but they are in its folder. */
  GHashTable *unread; /* path -> the MopSource that is going to push it */
  GMutex survey_lock;
  GHashTable *folders; /* real path -> a GPtrArray of the paths of the models in it */
};

MopLedger *
mop_ledger_new (void)
{
  MopLedger *self = g_new0 (MopLedger, 1);

  g_mutex_init (&self->lock);
  g_mutex_init (&self->survey_lock);
  self->inputs = g_hash_table_new_full (g_str_hash, g_str_equal, g_free, NULL);
  self->outputs = g_hash_table_new_full (g_str_hash, g_str_equal, g_free, g_free);
  self->unread = g_hash_table_new_full (g_str_hash, g_str_equal, g_free, NULL);
  self->folders =
      g_hash_table_new_full (g_str_hash, g_str_equal, g_free, (GDestroyNotify)g_ptr_array_unref);
  return self;
}

void
mop_ledger_free (MopLedger *self)
{
  g_hash_table_unref (self->inputs);
  g_hash_table_unref (self->outputs);
  g_hash_table_unref (self->unread);
  g_hash_table_unref (self->folders);
  g_mutex_clear (&self->lock);
  g_mutex_clear (&self->survey_lock);
  g_free (self);
}

/* Inputs */

/* The same text for every name of a file; NULL if there is no such file. */
static char *
identify (const char *path)
{
  struct stat status;

  if (stat (path, &status) != 0)
    return NULL;
  return g_strdup_printf ("%jx:%jx", (uintmax_t)status.st_dev, (uintmax_t)status.st_ino);
}

gboolean
mop_ledger_add_input (MopLedger *self, const char *path, GError **error)
{
  char *identity = identify (path);
  g_autoptr (GMutexLocker) locker = g_mutex_locker_new (&self->lock);

  if (!identity || !g_hash_table_add (self->inputs, identity)
      || g_hash_table_size (self->outputs) == 0)
    return TRUE;

  g_autofree char *real = mop_path_resolve (path);
  const char *owner = g_hash_table_lookup (self->outputs, real);

  if (!owner)
    return TRUE;
  g_hash_table_remove (self->inputs, identity);
  g_set_error (error, G_IO_ERROR, G_IO_ERROR_EXISTS, "its input '%s' is also the output of %s",
               path, owner);
  return FALSE;
}

void
mop_ledger_expect_model (MopLedger *self, const char *path, MopSource *source)
{
  gboolean is_file = g_file_test (path, G_FILE_TEST_IS_REGULAR);

  mop_ledger_add_input (self, path, NULL);
  if (!is_file && !g_file_test (path, G_FILE_TEST_IS_DIR))
    return;

  g_autofree char *folder = is_file ? g_path_get_dirname (path) : g_strdup (path);
  g_autofree char *real = mop_path_resolve (folder);
  g_autoptr (GMutexLocker) survey_locker = g_mutex_locker_new (&self->survey_lock);
  g_autoptr (GMutexLocker) locker = g_mutex_locker_new (&self->lock);
  GPtrArray *models = g_hash_table_lookup (self->folders, real);

  if (!models)
    g_hash_table_insert (self->folders, g_steal_pointer (&real),
                         models = g_ptr_array_new_with_free_func (g_free));
  g_ptr_array_add (models, g_strdup (path));
  g_hash_table_insert (self->unread, g_strdup (path), source);
}

MopSource *
mop_ledger_mark_read (MopLedger *self, const char *path)
{
  g_autoptr (GMutexLocker) locker = g_mutex_locker_new (&self->lock);
  MopSource *source = g_hash_table_lookup (self->unread, path);

  g_hash_table_remove (self->unread, path);
  return source;
}

/* Parses a model ahead of its turn, to see which files it opens. Its faults can wait for then. */
static void
survey_model (MopLedger *self, const char *path, MopElement *source)
{
  GCancellable *cancellable = mop_element_get_cancellable (source);
  g_autoptr (MopModelFile) file = mop_model_file_new_for_path (path, cancellable, NULL);
  g_autoptr (GPtrArray) downstream = g_ptr_array_new ();

  if (!file)
    return;
  mop_element_collect_downstream (source, downstream);
  for (guint i = 0; i < downstream->len; i++)
    if (MOP_IS_PARSER (downstream->pdata[i]))
      {
        g_autoptr (MopParser) parser = mop_element_make_twin (downstream->pdata[i]);
        MopGraph *graph = mop_parser_read (parser, file, cancellable, NULL);

        g_clear_object (&graph);
      }
  mop_model_file_protect (file, self, NULL);
}

/* Enters the files of every model that has not been read and that @real may be a part of. */
static void
survey_around (MopLedger *self, const char *real)
{
  g_autoptr (GMutexLocker) locker = g_mutex_locker_new (&self->survey_lock);
  g_autofree char *folder = g_strdup (real);

  for (char *slash; strlen (folder) > 1 && (slash = strrchr (folder, '/'));)
    {
      slash[slash == folder] = '\0';

      const GPtrArray *models = g_hash_table_lookup (self->folders, folder);
      MopSource *source;

      for (guint i = 0; models && i < models->len; i++)
        if ((source = mop_ledger_mark_read (self, models->pdata[i])))
          survey_model (self, models->pdata[i], MOP_ELEMENT (source));
      g_hash_table_remove (self->folders, folder);
    }
}

/* Outputs */

gboolean
mop_ledger_claim_output (MopLedger *self, const char *path, const char *model, GError **error)
{
  g_autofree char *real = mop_path_resolve (path), *identity = identify (real);

  if (identity)
    survey_around (self, real);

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
