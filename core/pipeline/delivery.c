#include "core/pipeline/delivery.h"

#include "core/files/lock.h"
#include "core/files/mark.h"
#include "core/pipeline/paths.h"
#include "core/pipeline/private.h"

#include <sys/stat.h>
#include <unistd.h>

#define SIDE_FILE "side-file"
#define CHUNK_SIZE (1 << 20)

struct _MopDelivery
{
  MopElement *element;
  MopGraph *model;
  GPtrArray *outputs; /* the last opened first, which is the order of their placing */
  GPtrArray *paths;
  MopDelivery *outer;
  char *taken_over; /* the folder in which it replaces the side files of another model */
};

static _Thread_local MopDelivery *innermost;

MopDelivery *
mop_delivery_begin (MopElement *element, MopGraph *model)
{
  MopDelivery *self = g_new (MopDelivery, 1);

  *self = (MopDelivery){ element, model,
                         g_ptr_array_new_with_free_func ((GDestroyNotify)mop_output_free),
                         g_ptr_array_new_with_free_func (g_free), innermost };
  return innermost = self;
}

void
mop_delivery_free (MopDelivery *self)
{
  innermost = self->outer;
  g_ptr_array_unref (self->outputs);
  g_ptr_array_unref (self->paths);
  g_free (self->taken_over);
  g_free (self);
}

/* They would be taken for the new model's own, as a chat template is. */
static void
remove_earlier_side_files (MopDelivery *self)
{
  MopLedger *ledger = mop_element_get_run (self->element)->ledger;
  g_autoptr (GDir) entries = g_dir_open (self->taken_over, 0, NULL);

  for (const char *name; entries && (name = g_dir_read_name (entries));)
    {
      g_autofree char *path = g_build_filename (self->taken_over, name, NULL);

      if (mop_file_is_marked (path, SIDE_FILE) && !g_file_test (path, G_FILE_TEST_IS_SYMLINK)
          && mop_ledger_check_output (ledger, path, mop_describe_model (self->model), NULL))
        unlink (path);
    }
}

gboolean
mop_delivery_commit (MopDelivery *self, GError **error)
{
  if (self->outputs->len > 0
      && !mop_output_commit ((MopOutput **)self->outputs->pdata, self->outputs->len,
                             mop_element_get_cancellable (self->element), error))
    return FALSE;
  if (self->taken_over)
    remove_earlier_side_files (self);
  return TRUE;
}

const GPtrArray *
mop_delivery_get_paths (const MopDelivery *self)
{
  return self->paths;
}

static MopDelivery *
find_delivery (gpointer element)
{
  return innermost && innermost->element == element ? innermost : NULL;
}

MopGraph *
mop_sink_get_model (MopSink *sink, MopGraph *graph)
{
  MopDelivery *delivery = find_delivery (sink);

  for (guint i = 1; delivery && i < mop_graph_count_parts (delivery->model); i++)
    if (mop_graph_get_part (delivery->model, i) == graph)
      return delivery->model;
  return graph;
}

/* Claims */

typedef struct
{
  const char *path, *kind;
  MopRecognizeFunc recognize;
  gconstpointer data;
} Claim;

static const char *
kind_of (gpointer element)
{
  const char *name = MOP_ELEMENT_GET_CLASS (element)->name;

  return name ? name : G_OBJECT_TYPE_NAME (element);
}

/* An empty file has nothing to lose, and an output never replaces what is not a regular file. */
static gboolean
is_replaceable (const Claim *claim)
{
  g_autofree char *real = mop_path_resolve (claim->path);
  struct stat status;

  return stat (real, &status) != 0 || !S_ISREG (status.st_mode) || status.st_size == 0
         || mop_file_is_marked (real, claim->kind)
         || (claim->recognize && claim->recognize (claim->path, claim->data));
}

static gboolean
check_is_ours (MopElement *element, const Claim *claim, GError **error)
{
  if (is_replaceable (claim))
    return TRUE;

  /* Another run may have been in the middle of replacing it. */
  g_autofree char *folder = g_path_get_dirname (claim->path);
  int lock;

  if (!mop_lock_folder (folder, &lock, mop_element_get_cancellable (element), error))
    return FALSE;

  gboolean replaceable = is_replaceable (claim);

  if (lock >= 0)
    close (lock);
  if (!replaceable)
    g_set_error (error, G_IO_ERROR, G_IO_ERROR_EXISTS,
                 "'%s' is in the way, and is not an earlier output of %s; move it or write to "
                 "another place",
                 claim->path, kind_of (element));
  return replaceable;
}

static gboolean
reserve_path (MopElement *element, MopGraph *graph, const char *path, GError **error)
{
  MopRun *run = mop_element_get_run (element);
  MopDelivery *delivery = find_delivery (element);

  if (delivery)
    g_ptr_array_add (delivery->paths, g_strdup (path));
  /* Once the run is cancelled, the ledger no longer learns of inputs. */
  return mop_ledger_claim_output (run->ledger, path, mop_describe_model (graph), error)
         && !g_cancellable_set_error_if_cancelled (run->cancellable, error);
}

static gboolean
make_claim (MopElement *element, MopGraph *graph, const Claim *claim, GError **error)
{
  MopRun *run = mop_element_get_run (element);

  g_return_val_if_fail (run != NULL, FALSE);
  return mop_ledger_check_output (run->ledger, claim->path, mop_describe_model (graph), error)
         && check_is_ours (element, claim, error)
         && reserve_path (element, graph, claim->path, error);
}

gboolean
mop_sink_claim_path (MopSink *self, MopGraph *graph, const char *path, GError **error)
{
  if (!make_claim (MOP_ELEMENT (self), graph, &(Claim){ path, kind_of (self) }, error))
    return FALSE;
  mop_ledger_mark_at_end (mop_element_get_run (MOP_ELEMENT (self))->ledger, path, kind_of (self));
  return TRUE;
}

/* Files */

static MopOutput *
open_output (MopDelivery *self, MopGraph *graph, const Claim *claim, GError **error)
{
  MopOutput *output = make_claim (self->element, graph, claim, error)
                          ? mop_output_new (claim->path, claim->kind, error)
                          : NULL;

  if (output)
    g_ptr_array_insert (self->outputs, 0, output);
  return output;
}

MopOutput *
mop_sink_open_output (MopSink *self, MopGraph *graph, const char *path, MopRecognizeFunc recognize,
                      gconstpointer data, GError **error)
{
  g_return_val_if_fail (find_delivery (self) != NULL, NULL);

  /* A tokenizer goes when the side files of its model do. */
  const char *kind =
      mop_graph_get_part_kind (graph) == MOP_PART_KIND_AUXILIARY ? SIDE_FILE : kind_of (self);

  return open_output (find_delivery (self), graph, &(Claim){ path, kind, recognize, data }, error);
}

static gboolean
copy_contents (MopOutput *output, MopStorage *contents, GCancellable *cancellable, GError **error)
{
  guint64 size = mop_storage_get_size (contents);
  g_autofree char *chunk = g_malloc (MIN (size, CHUNK_SIZE));

  for (guint64 done = 0, n; (n = MIN (size - done, CHUNK_SIZE)); done += n)
    if (!mop_storage_read (contents, done, n, chunk, error)
        || !mop_output_write (output, done, chunk, n, cancellable, error))
      return FALSE;
  return mop_storage_verify (contents, error);
}

static gboolean
file_holds (const char *path, gconstpointer contents)
{
  g_autoptr (MopStorage) file = mop_storage_open (path, NULL);
  guint64 size = mop_storage_get_size (contents);

  if (!file || mop_storage_get_size (file) != size)
    return FALSE;

  g_autofree char *ours = g_malloc (MIN (size, CHUNK_SIZE));
  g_autofree char *theirs = g_malloc (MIN (size, CHUNK_SIZE));

  for (guint64 done = 0, n; (n = MIN (size - done, CHUNK_SIZE)); done += n)
    if (!mop_storage_read (contents, done, n, ours, NULL)
        || !mop_storage_read (file, done, n, theirs, NULL) || memcmp (ours, theirs, n) != 0)
      return FALSE;
  return TRUE;
}

/* One that is there already, as in the model's own folder, stays as it is and whose it is. */
static gboolean
save_side_file (MopDelivery *self, MopGraph *graph, const char *folder, const char *name,
                GError **error)
{
  g_autofree char *normal = mop_path_normalize (name, error);
  g_autofree char *path = normal ? g_build_filename (folder, normal, NULL) : NULL;
  MopStorage *contents = mop_graph_get_side_file (graph, name);

  if (!path)
    return FALSE;
  if (file_holds (path, contents))
    return reserve_path (self->element, graph, path, error);
  if (!self->taken_over && mop_file_is_marked (path, SIDE_FILE))
    self->taken_over = g_strdup (folder);

  MopOutput *output = open_output (self, graph, &(Claim){ path, SIDE_FILE }, error);
  return output
         && copy_contents (output, contents, mop_element_get_cancellable (self->element), error);
}

gboolean
mop_sink_save_side_files (MopSink *self, MopGraph *graph, const char *path, GError **error)
{
  g_return_val_if_fail (find_delivery (self) != NULL, FALSE);

  g_autofree const char **names = mop_graph_list_side_files (graph);
  g_autofree char *folder = g_path_get_dirname (path);

  for (const char **name = names; *name; name++)
    if (!save_side_file (find_delivery (self), graph, folder, *name, error))
      return FALSE;
  return TRUE;
}

/* Text */

gboolean
mop_element_save_text (MopElement *self, MopGraph *graph, const char *path, const char *text,
                       const char *start, GError **error)
{
  g_autoptr (MopDelivery) own = find_delivery (self) ? NULL : mop_delivery_begin (self, graph);
  g_autoptr (GBytes) bytes = g_bytes_new_static (text, strlen (text));
  g_autoptr (MopStorage) contents = mop_storage_new_for_bytes (path, bytes);
  Claim claim = start ? (Claim){ path, kind_of (self), mop_file_starts_like, start }
                      : (Claim){ path, kind_of (self), file_holds, contents };
  MopOutput *output = open_output (find_delivery (self), graph, &claim, error);

  return output && mop_output_write (output, 0, text, strlen (text), NULL, error)
         && (!own || mop_delivery_commit (own, error));
}

typedef struct
{
  MopRecognizeModelFunc recognize;
  const char *path;
} Model;

static gboolean
is_of_earlier_model (const char *path, gconstpointer data)
{
  const Model *model = data;

  return model->recognize (model->path, g_str_equal (path, model->path) ? NULL : path);
}

gboolean
mop_sink_open_model (MopSink *self, MopGraph *graph, const char *path, const char *weights_path,
                     MopRecognizeModelFunc recognize, gboolean durable, MopModelOutputs *outputs,
                     GError **error)
{
  Model model = { recognize, path };

  *outputs = (MopModelOutputs){ mop_sink_open_output (self, graph, path, is_of_earlier_model,
                                                      &model, error) };
  if (!outputs->model)
    return FALSE;
  if (weights_path
      && !(outputs->weights = mop_sink_open_output (self, graph, weights_path, is_of_earlier_model,
                                                    &model, error)))
    return FALSE;
  if (durable)
    mop_output_make_durable (outputs->model);
  return mop_sink_save_side_files (self, graph, path, error);
}
