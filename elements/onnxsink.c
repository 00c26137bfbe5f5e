#include "core/graph/port.h"
#include "core/pipeline/delivery.h"
#include "elements/work.h"
#include "serializer/onnx.h"

typedef struct
{
  MopSink parent;
  char *location, *model_name;
  GOutputStream *stream;
  gboolean external_data, sync;
  gint64 opset, threads;
} MopOnnxSink;

static gboolean
mop_onnx_sink_start (MopElement *element, GError **error)
{
  MopOnnxSink *self = (MopOnnxSink *)element;

  if (!self->location == !self->stream)
    return mop_misuse (error, "onnxsink needs either a location, as in location=model.onnx, or a "
                              "stream");
  if (self->location && mop_location_is_stream (self->location))
    return mop_misuse (error, "onnxsink writes to a file, which '%s' is not", self->location);
  if (self->stream && self->external_data)
    return mop_misuse (error, "`external-data` needs a `location`");
  return self->opset == 0 || self->opset >= MOP_ONNX_OLDEST_OPSET
         || mop_misuse (error, "`opset` must be %d or newer", MOP_ONNX_OLDEST_OPSET);
}

static void
warn_of_unknown_ranks (MopOnnxSink *self, MopNodes ports)
{
  for (guint i = 0; i < ports.n; i++)
    if (mop_rank (ports.at[i]->outputs) == MOP_UNKNOWN_RANK)
      {
        mop_element_post_warning (MOP_ELEMENT (self),
                                  "'%s' has an unknown number of axes, which runtimes take but "
                                  "ONNX's checker does not; `input-shape` may fix that",
                                  mop_port_name (ports.at[i]));
        return;
      }
}

static gboolean
write_to_files (MopOnnxSink *self, MopGraph *graph, const MopOnnxModel *model, const MopWork *work,
                GError **error)
{
  MopSink *sink = MOP_SINK (self);
  g_autofree char *path = mop_sink_expand_location (sink, graph, self->location, error);

  if (!path)
    return FALSE;

  g_autofree char *data_path = g_strconcat (path, ".data", NULL);
  g_autofree char *data_name = g_path_get_basename (data_path);
  gboolean is_external = self->external_data || !mop_onnx_model_fits_one_file (model);
  MopModelOutputs files;

  if (!mop_sink_open_model (sink, graph, path, is_external ? data_path : NULL, mop_onnx_recognize,
                            self->sync, &files, error))
    return FALSE;

  MopDestination file = { files.model, .cancellable = work->cancellable };
  MopDestination data = { files.weights, .cancellable = work->cancellable };

  return mop_onnx_model_write (model, &file, is_external ? &data : NULL, data_name, work, error);
}

static gboolean
mop_onnx_sink_render (MopOnnxSink *self, MopGraph *graph, GError **error)
{
  MopWork work = mop_work_for (self, self->threads);
  gboolean renamed = self->model_name && graph == mop_sink_get_model (MOP_SINK (self), graph);
  g_autofree const char **side_files = mop_graph_list_side_files (graph);
  g_autoptr (MopOnnxModel) model = mop_onnx_model_new (
      graph, renamed ? self->model_name : mop_graph_get_name (graph), self->opset, &work, error);

  if (!model)
    return FALSE;
  warn_of_unknown_ranks (self, mop_graph_get_parameters (graph));
  warn_of_unknown_ranks (self, mop_graph_get_results (graph));
  mop_element_post_info (MOP_ELEMENT (self), "opset %u", mop_onnx_model_get_opset (model));
  if (!self->stream)
    return write_to_files (self, graph, model, &work, error);
  if (mop_graph_count_parts (graph) > 1 || side_files[0])
    return mop_misuse (error, "the model has more files than a stream holds; give a `location`");
  return mop_onnx_model_write (model, &(MopDestination){ NULL, self->stream, work.cancellable },
                               NULL, NULL, &work, error)
         && g_output_stream_flush (self->stream, work.cancellable, error);
}

MOP_DEFINE_SINK (
    MopOnnxSink, mop_onnx_sink, "onnxsink", "Write standard ONNX", .accepts = "graph/onnx",
    .reads_weights = TRUE, .start = mop_onnx_sink_start,
    MOP_PROPS (MOP_PROP_STRING (MopOnnxSink, location, NULL,
                                "The .onnx file; {name} is the model's"),
               MOP_PROP_STRING (MopOnnxSink, model_name, NULL, "Another name for the network"),
               MOP_PROP_INT (MopOnnxSink, opset, 0, MOP_ONNX_NEWEST_OPSET, 0,
                             "The version of ONNX's ops; 0 for the oldest from 17 on that holds "
                             "the graph"),
               MOP_PROP_BOOL (MopOnnxSink, external_data, FALSE,
                              "Put the weights in LOCATION.data even if they fit into 2 GB"),
               MOP_PROP_INSTANCE (MopOnnxSink, stream, g_output_stream_get_type,
                                  "Receives one model, in place of a location"),
               MOP_PROP_BOOL (MopOnnxSink, sync, FALSE, "Wait until the files are on the disk"),
               MOP_PROP_THREADS (MopOnnxSink)))
