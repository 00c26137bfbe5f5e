#include "core/output.h"
#include "core/pipeline/private.h"

#include <fcntl.h>
#include <gio/gunixoutputstream.h>
#include <unistd.h>

/* What a class gets that does not implement its one method. */
static gboolean
lack_method (gpointer self, const char *method, GError **error)
{
  g_set_error (error, MOP_ERROR, MOP_ERROR_USAGE, "%s does not implement '%s'",
               G_OBJECT_TYPE_NAME (self), method);
  return FALSE;
}

/* Sources */

G_DEFINE_ABSTRACT_TYPE (MopSource, mop_source, MOP_TYPE_ELEMENT)

static gboolean
mop_source_real_produce (MopSource *self, GError **error)
{
  return lack_method (self, "produce", error);
}

static void
mop_source_class_init (MopSourceClass *klass)
{
  klass->produce = mop_source_real_produce;
  klass->parent_class.accepts = NULL;
  klass->parent_class.produces = "model/file";
}

static void
mop_source_init (MopSource *self)
{
}

static gboolean
check_pushed (MopElement *element, GObject *model, GError **error)
{
  g_autofree char *type = mop_pad_query_types (mop_element_get_pad (element, "src"));

  if (g_str_equal (type, "model/file") == MOP_IS_MODEL_FILE (model))
    return mop_check_foreign (model, error);
  g_set_error (error, MOP_ERROR, MOP_ERROR_USAGE, "%s gives %s, so it cannot send a %s",
               mop_element_get_name (element), type, G_OBJECT_TYPE_NAME (model));
  return FALSE;
}

gboolean
mop_source_push (MopSource *self, GObject *model)
{
  MopElement *element = MOP_ELEMENT (self);
  MopRun *run = mop_element_get_run (element);

  g_return_val_if_fail (run && (MOP_IS_MODEL_FILE (model) || MOP_IS_GRAPH (model)), FALSE);

  g_autoptr (GError) error = NULL;
  if (mop_element_conclude (element, check_pushed (element, model, &error), &error))
    mop_element_push (element, model);
  else
    g_object_unref (model);
  mop_bus_flush (run->bus);
  return !g_cancellable_is_cancelled (run->cancellable);
}

void
mop_source_declare_input (MopSource *self, const char *path)
{
  MopRun *run = mop_element_get_run (MOP_ELEMENT (self));

  g_return_if_fail (run != NULL);
  mop_ledger_add_input (run->ledger, path, NULL);
}

/* Parsers */

G_DEFINE_ABSTRACT_TYPE (MopParser, mop_parser, MOP_TYPE_ELEMENT)

static gboolean
mop_parser_process (MopElement *element, GObject *data, GObject **output, GError **error)
{
  g_autoptr (MopModelFile) file = MOP_MODEL_FILE (data);
  MopGraph *graph = MOP_PARSER_GET_CLASS (element)->parse (MOP_PARSER (element), file, error);
  MopLedger *ledger = mop_element_get_run (element)->ledger;

  *output = G_OBJECT (graph);
  if (!mop_model_file_protect (file, ledger, *error ? NULL : error) || !graph)
    return FALSE;
  if (!mop_graph_get_source (graph))
    mop_graph_set_source (graph, mop_model_file_get_display_name (file));
  mop_graph_set_model_file (graph, file);
  return mop_graph_check_growth (graph, error);
}

static MopGraph *
mop_parser_real_parse (MopParser *self, MopModelFile *file, GError **error)
{
  lack_method (self, "parse", error);
  return NULL;
}

static void
mop_parser_class_init (MopParserClass *klass)
{
  klass->parse = mop_parser_real_parse;
  klass->parent_class.accepts = "model/file";
  klass->parent_class.produces = "graph/front";
  klass->parent_class.process = mop_parser_process;
}

static void
mop_parser_init (MopParser *self)
{
}

MopGraph *
mop_parser_read (MopParser *self, MopModelFile *file, GCancellable *cancellable, GError **error)
{
  g_return_val_if_fail (MOP_IS_PARSER (self) && MOP_IS_MODEL_FILE (file), NULL);

  return (MopGraph *)mop_element_run_alone (MOP_ELEMENT (self), file, cancellable, error);
}

/* Transforms */

G_DEFINE_ABSTRACT_TYPE (MopTransform, mop_transform, MOP_TYPE_ELEMENT)

static MopGraph *
make_writable (MopGraph *graph)
{
  if (g_atomic_int_get (&G_OBJECT (graph)->ref_count) == 1)
    return graph;

  MopGraph *copy = mop_graph_copy (graph);
  g_object_unref (graph);
  return copy;
}

static gboolean
mop_transform_process (MopElement *element, GObject *data, GObject **output, GError **error)
{
  MopGraph *graph = make_writable (MOP_GRAPH (data));

  *output = G_OBJECT (graph);
  return MOP_TRANSFORM_GET_CLASS (element)->transform (MOP_TRANSFORM (element), graph, error)
         && mop_graph_check_growth (graph, error);
}

static gboolean
mop_transform_real_transform (MopTransform *self, MopGraph *graph, GError **error)
{
  return lack_method (self, "transform", error);
}

static void
mop_transform_class_init (MopTransformClass *klass)
{
  klass->transform = mop_transform_real_transform;
  klass->parent_class.accepts = "graph";
  klass->parent_class.process = mop_transform_process;
}

static void
mop_transform_init (MopTransform *self)
{
}

MopGraph *
mop_transform_apply (MopTransform *self, MopGraph *graph, GCancellable *cancellable, GError **error)
{
  g_return_val_if_fail (MOP_IS_TRANSFORM (self) && MOP_IS_GRAPH (graph), NULL);

  return (MopGraph *)mop_element_run_alone (MOP_ELEMENT (self), graph, cancellable, error);
}

/* Sinks */

G_DEFINE_ABSTRACT_TYPE (MopSink, mop_sink, MOP_TYPE_ELEMENT)

static guint rendered_signal;

static gboolean
mop_sink_process (MopElement *element, GObject *data, GObject **output, GError **error)
{
  MopGraph *graph = MOP_GRAPH (data);
  MopModelFile *file = mop_graph_get_model_file (graph);

  /* The graph may have been parsed in another run. */
  *output = data;
  if (file && !mop_model_file_protect (file, mop_element_get_run (element)->ledger, error))
    return FALSE;
  if (!MOP_SINK_GET_CLASS (element)->render (MOP_SINK (element), graph, error))
    return FALSE;
  g_signal_emit (element, rendered_signal, 0, graph);
  return TRUE;
}

static gboolean
mop_sink_real_render (MopSink *self, MopGraph *graph, GError **error)
{
  return lack_method (self, "render", error);
}

static void
mop_sink_class_init (MopSinkClass *klass)
{
  klass->render = mop_sink_real_render;
  klass->parent_class.accepts = "graph";
  klass->parent_class.max_src_pads = 0;
  klass->parent_class.process = mop_sink_process;

  /**
   * MopSink::rendered:
   * @self: the sink
   * @graph: the graph, which must not be edited
   *
   * Emitted for each graph that the sink has written, on the thread that wrote it.
   */
  rendered_signal = g_signal_new ("rendered", MOP_TYPE_SINK, G_SIGNAL_RUN_LAST, 0, NULL, NULL, NULL,
                                  G_TYPE_NONE, 1, MOP_TYPE_GRAPH);
}

static void
mop_sink_init (MopSink *self)
{
}

gboolean
mop_sink_write (MopSink *self, MopGraph *graph, GCancellable *cancellable, GError **error)
{
  g_return_val_if_fail (MOP_IS_SINK (self) && MOP_IS_GRAPH (graph), FALSE);

  g_autoptr (GObject) written =
      mop_element_run_alone (MOP_ELEMENT (self), graph, cancellable, error);
  return written != NULL;
}

gboolean
mop_sink_claim_path (MopSink *self, MopGraph *graph, const char *path, GError **error)
{
  MopRun *run = mop_element_get_run (MOP_ELEMENT (self));

  g_return_val_if_fail (run != NULL, FALSE);
  return mop_ledger_claim_output (run->ledger, path, mop_describe_model (graph), error);
}

static char *
expand_location (MopGraph *graph, const char *location)
{
  MopModelFile *file = mop_graph_get_model_file (graph);
  g_autofree char *name =
      g_strdup (file ? mop_model_file_get_name (file) : mop_graph_get_name (graph));
  g_auto (GStrv) parts = g_strsplit (location, "{{name}}", -1);
  gboolean only_dots = name[strspn (name, ".")] == '\0';

  /* Whatever the name is, it stays one part of the path. */
  g_strdelimit (name, "/", '_');
  for (char **part = parts; *part; part++)
    {
      GString *text = g_string_new (*part);

      g_string_replace (text, "{name}", only_dots ? "model" : name, 0);
      g_free (*part);
      *part = g_string_free (text, FALSE);
    }
  return g_strjoinv ("{name}", parts);
}

char *
mop_sink_claim_location (MopSink *self, MopGraph *graph, const char *location, GError **error)
{
  g_autofree char *path = expand_location (graph, location);

  return mop_sink_claim_path (self, graph, path, error) ? g_steal_pointer (&path) : NULL;
}

static gboolean
write_to_descriptor (MopSink *self, int fd, const char *text, GError **error)
{
  g_autoptr (GOutputStream) stream = g_unix_output_stream_new (fd, fd != STDOUT_FILENO);

  return g_output_stream_write_all (stream, text, strlen (text), NULL,
                                    mop_element_get_cancellable (MOP_ELEMENT (self)), error);
}

static gboolean
replace_file (const char *path, const char *text, GError **error)
{
  g_autoptr (MopOutput) output = mop_output_new (path, error);

  return output && mop_output_write (output, 0, text, strlen (text), error)
         && mop_output_commit (&output, 1, FALSE, NULL, error);
}

gboolean
mop_sink_save_text (MopSink *self, MopGraph *graph, const char *location, const char *text,
                    GError **error)
{
  struct stat status;

  if (!location || g_str_equal (location, "-") || g_str_equal (location, "/dev/stdout"))
    return write_to_descriptor (self, STDOUT_FILENO, text, error);

  /* A device or a pipe is written to, never replaced. */
  if (stat (location, &status) == 0 && !S_ISREG (status.st_mode))
    {
      int fd = open (location, O_WRONLY | O_CLOEXEC);

      return fd < 0 ? mop_set_file_error (error, location)
                    : write_to_descriptor (self, fd, text, error);
    }

  g_autofree char *path = mop_sink_claim_location (self, graph, location, error);
  return path && replace_file (path, text, error);
}
