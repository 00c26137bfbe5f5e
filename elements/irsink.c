#include "core/files/location.h"
#include "core/graph/idioms.h"
#include "core/pipeline/delivery.h"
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
  g_autofree char *path = self->location ? mop_location_to_path (self->location, error) : NULL;
  g_autofree char *bin_path = path ? mop_ir_get_bin_path (path) : NULL;

  if (self->location && !path)
    return FALSE;
  if (self->location && (self->xml_stream || self->bin_stream))
    return mop_misuse (error, "irsink takes a location or streams, not both");
  if (!self->xml_stream != !self->bin_stream)
    return mop_misuse (error, "irsink needs both xml-stream and bin-stream");
  return self->xml_stream || bin_path
         || mop_misuse (error,
                        "irsink needs a location that ends in .xml, as in location=model.xml");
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
            "OpenVINO's CPU plugin cannot compile; `input-shape` may fix that",
            place);
        return;
      }
}

static gboolean
write_to_files (MopIrSink *self, MopGraph *graph, MopGraph *named, const MopWork *work,
                GError **error)
{
  MopSink *sink = MOP_SINK (self);
  g_autofree char *path = mop_sink_expand_location (sink, graph, self->location, error);
  g_autofree char *bin_path = path ? mop_ir_get_bin_path (path) : NULL;
  MopModelOutputs files;

  return path
         && mop_sink_open_model (sink, graph, path, bin_path, mop_ir_recognize, self->sync, &files,
                                 error)
         && mop_ir_write_files (named, files.model, files.weights, work, error);
}

static gboolean
mop_ir_sink_render (MopIrSink *self, MopGraph *graph, GError **error)
{
  MopWork work = mop_work_for (self, self->threads);
  gboolean renamed = self->model_name && graph == mop_sink_get_model (MOP_SINK (self), graph);
  g_autoptr (MopGraph) named = renamed ? mop_graph_copy (graph) : g_object_ref (graph);
  g_autofree const char **side_files = mop_graph_list_side_files (graph);

  if (mop_graph_get_part_kind (graph) == MOP_PART_KIND_NETWORK)
    warn_of_unknown_rank (self, graph);
  if (renamed)
    mop_graph_set_name (named, self->model_name);
  if (!self->xml_stream)
    return write_to_files (self, graph, named, &work, error);
  if (mop_graph_count_parts (graph) > 1 || side_files[0])
    return mop_misuse (error, "the model has more files than two streams hold; give a `location`");
  return mop_ir_write (named, self->xml_stream, self->bin_stream, &work, error);
}

MOP_DEFINE_SINK (
    MopIrSink, mop_ir_sink, "irsink", "Write OpenVINO IR", .accepts = "graph/back",
    .reads_weights = TRUE, .start = mop_ir_sink_start,
    MOP_PROPS (MOP_PROP_STRING (MopIrSink, location, NULL,
                                "The .xml file, with the .bin beside it; {name} is the model's"),
               MOP_PROP_STRING (MopIrSink, model_name, NULL, "Another name for the network"),
               MOP_PROP_INSTANCE (MopIrSink, xml_stream, g_output_stream_get_type,
                                  "Receives one model's XML, in place of a location"),
               MOP_PROP_INSTANCE (MopIrSink, bin_stream, g_output_stream_get_type,
                                  "Receives its weights"),
               MOP_PROP_BOOL (MopIrSink, sync, FALSE, "Wait until the files are on the disk"),
               MOP_PROP_THREADS (MopIrSink)))
