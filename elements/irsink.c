#include "core/graph/idioms.h"
#include "elements/work.h"
#include "serializer/ir.h"

typedef struct
{
  MopSink parent;
  char *location, *model_name;
  GOutputStream *xml_stream, *bin_stream;
  gboolean sync;
  gint64 threads;
} MopIrSink;

static gboolean
mop_ir_sink_start (MopElement *element, GError **error)
{
  MopIrSink *self = (MopIrSink *)element;
  g_autofree char *bin_path = self->location ? mop_ir_get_bin_path (self->location) : NULL;

  if (self->location && (self->xml_stream || self->bin_stream))
    return mop_misuse (error, "irsink takes a location or streams, not both");
  if (!self->xml_stream != !self->bin_stream)
    return mop_misuse (error, "irsink needs both xml-stream and bin-stream");
  return self->xml_stream || bin_path
         || mop_misuse (error,
                        "irsink needs a location that ends in .xml, as in location=model.xml");
}

/* In a batch, a .bin with no .xml may hold the weights of a model that cannot be parsed. */
static gboolean
check_is_ours (const MopIrSink *self, const char *path, const char *bin_path, GError **error)
{
  if (!strstr (self->location, "{name}") || !g_file_test (bin_path, G_FILE_TEST_EXISTS)
      || g_file_test (path, G_FILE_TEST_EXISTS))
    return TRUE;
  g_set_error (error, G_IO_ERROR, G_IO_ERROR_EXISTS,
               "'%s' is not part of an earlier IR, and may be another model's weights; remove it "
               "or write to another place",
               bin_path);
  return FALSE;
}

/* The IR is exact all the same, and runs once it has been reshaped to sizes that settle the rank.
 */
static void
warn_of_unknown_rank (MopIrSink *self, MopGraph *graph)
{
  MopNodes nodes = mop_graph_get_nodes (graph);

  for (guint i = 0; i < nodes.n; i++)
    if (mop_rank (nodes.at[i]->outputs) == MOP_UNKNOWN_RANK
        && !mop_node_has (nodes.at[i], MOP_INTERFACE) && !mop_node_get_body (nodes.at[i], 0))
      {
        g_autofree char *place = mop_node_describe (nodes.at[i]);

        mop_element_post_warning (
            MOP_ELEMENT (self),
            "%s has a number of axes that depends on the inputs, which "
            "OpenVINO's CPU plugin cannot compile; --input_shape may settle it",
            place);
        return;
      }
}

static gboolean
mop_ir_sink_render (MopIrSink *self, MopGraph *graph, GError **error)
{
  MopWork work = mop_work_for (self, self->threads);
  g_autoptr (MopGraph) named = self->model_name ? mop_graph_copy (graph) : g_object_ref (graph);

  warn_of_unknown_rank (self, graph);
  if (self->model_name)
    mop_graph_set_name (named, self->model_name);
  if (self->xml_stream)
    return mop_ir_write (named, self->xml_stream, self->bin_stream, &work, error);

  g_autofree char *path = mop_sink_claim_location (MOP_SINK (self), graph, self->location, error);
  if (!path)
    return FALSE;

  g_autofree char *bin_path = mop_ir_get_bin_path (path);
  return mop_sink_claim_path (MOP_SINK (self), graph, bin_path, error)
         && check_is_ours (self, path, bin_path, error)
         && mop_ir_save (named, path, self->sync, &work, error);
}

MOP_DEFINE_SINK (
    MopIrSink, mop_ir_sink, "irsink", "Write OpenVINO IR", .accepts = "graph/back",
    .start = mop_ir_sink_start,
    MOP_PROPS (MOP_PROP_STRING (MopIrSink, location, NULL,
                                "The .xml file, with the .bin beside it; {name} is the model's"),
               MOP_PROP_STRING (MopIrSink, model_name, NULL, "Another name for the network"),
               MOP_PROP_INSTANCE (MopIrSink, xml_stream, g_output_stream_get_type,
                                  "Receives one model's XML, in place of a location"),
               MOP_PROP_INSTANCE (MopIrSink, bin_stream, g_output_stream_get_type,
                                  "Receives its weights"),
               MOP_PROP_BOOL (MopIrSink, sync, FALSE, "Wait until the files are on the disk"),
               MOP_PROP_THREADS (MopIrSink)))
