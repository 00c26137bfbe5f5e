/* The elements through which a program puts models into a pipeline and takes graphs out. */
#pragma once

#include "../core/pipeline/kinds.h"
#include "../core/pipeline/pipeline.h"

G_BEGIN_DECLS

#define MOP_TYPE_APP_SRC (mop_app_src_get_type ())

/**
 * MopAppSrc:
 *
 * The element `appsrc`. It sends what the program pushes, before or during the run, and the run
 * lasts until [method@AppSrc.end_of_stream]. If its `bytes` or `stream` property is set, it sends
 * that one model instead. To push graphs, set `caps` to their type.
 *
 * Since: 0.1
 */
MOP_API
G_DECLARE_FINAL_TYPE (MopAppSrc, mop_app_src, MOP, APP_SRC, MopSource)

/**
 * MopAppSrcClass:
 * @parent_class: the parent class
 *
 * The class of [class@AppSrc], which is final.
 *
 * Since: 0.1
 */

/**
 * mop_app_src_push_file:
 * @self: an appsrc
 * @file: (transfer none): a model
 *
 * Sends a model file. Like the other functions here, this never blocks and may be called on any
 * thread.
 *
 * Since: 0.1
 */
MOP_API void mop_app_src_push_file (MopAppSrc *self, MopModelFile *file);

/**
 * mop_app_src_push_bytes:
 * @self: an appsrc
 * @name: the name that the file would have, such as "net.onnx"
 * @bytes: its contents
 *
 * Sends a model that is in memory.
 *
 * Since: 0.1
 */
MOP_API void mop_app_src_push_bytes (MopAppSrc *self, const char *name, GBytes *bytes);

/**
 * mop_app_src_push_graph:
 * @self: an appsrc whose `caps` is a type of graph
 * @graph: (transfer none): a graph, which the pipeline leaves as it is; do not edit it until the
 *   run ends
 *
 * Sends a graph.
 *
 * Since: 0.1
 */
MOP_API void mop_app_src_push_graph (MopAppSrc *self, MopGraph *graph);

/**
 * mop_app_src_end_of_stream:
 * @self: an appsrc
 *
 * Lets the run end after the models pushed so far. Later ones wait for the next run.
 *
 * Since: 0.1
 */
MOP_API void mop_app_src_end_of_stream (MopAppSrc *self);

/**
 * mop_pipeline_check_unattended:
 * @self: a pipeline
 * @error: a %MOP_ERROR_USAGE that names the element
 *
 * Looks for an `appsrc` that would wait for ever. It is for programs that run a user's launch line
 * and push nothing.
 *
 * Returns: whether the pipeline ends by itself
 *
 * Since: 0.2
 */
MOP_API gboolean mop_pipeline_check_unattended (MopPipeline *self, GError **error);

#define MOP_TYPE_APP_SINK (mop_app_sink_get_type ())

/**
 * MopAppSink:
 *
 * The element `appsink`, which keeps graphs until the program pulls them.
 *
 * Since: 0.1
 */
MOP_API
G_DECLARE_FINAL_TYPE (MopAppSink, mop_app_sink, MOP, APP_SINK, MopSink)

/**
 * MopAppSinkClass:
 * @parent_class: the parent class
 *
 * The class of [class@AppSink], which is final.
 *
 * Since: 0.1
 */

/**
 * mop_app_sink_pull_graph:
 * @self: an appsink
 *
 * Takes out the oldest graph, without waiting. After a tee other branches may share it, so copy it
 * before editing it.
 *
 * Returns: (transfer full) (nullable): a graph, or %NULL if none is there
 *
 * Since: 0.1
 */
MOP_API MopGraph *mop_app_sink_pull_graph (MopAppSink *self);

G_END_DECLS
