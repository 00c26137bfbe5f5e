/* The four kinds of element that new ones derive from. */
#pragma once

#include "element.h"

G_BEGIN_DECLS

#define MOP_TYPE_SOURCE (mop_source_get_type ())

/**
 * MopSource:
 * @parent_instance: the parent instance
 *
 * An element that brings models into a pipeline. It produces `model/file`.
 *
 * Since: 0.1
 */
MOP_API
G_DECLARE_DERIVABLE_TYPE (MopSource, mop_source, MOP, SOURCE, MopElement)

/**
 * MopSourceClass:
 * @parent_class: the parent class
 * @produce: calls [method@Source.push] for each model
 *
 * What a source implements.
 *
 * Since: 0.1
 */
struct _MopSourceClass
{
  MopElementClass parent_class;

  gboolean (*produce) (MopSource *self, GError **error);

  /*< private >*/
  gpointer padding[4];
};

/**
 * mop_source_push:
 * @self: a source that is producing
 * @model: (transfer full): a [class@ModelFile], or a [class@Graph] if that is what it produces
 *
 * Sends one model downstream. If that fails, the bus is told and the source may go on.
 *
 * Returns: %FALSE once the run is cancelled
 *
 * Since: 0.1
 */
MOP_API gboolean mop_source_push (MopSource *self, GObject *model);

/**
 * mop_source_declare_input:
 * @self: a source that has been started
 * @path: (type filename): the path or URI of a model that it is going to push
 *
 * Keeps sinks from overwriting a model that has not been read yet, or a file in its folder if it is
 * one.
 *
 * Since: 0.1
 */
MOP_API void mop_source_declare_input (MopSource *self, const char *path);

#define MOP_TYPE_PARSER (mop_parser_get_type ())

/**
 * MopParser:
 * @parent_instance: the parent instance
 *
 * An element that turns `model/file` into `graph/front`.
 *
 * Since: 0.1
 */
MOP_API
G_DECLARE_DERIVABLE_TYPE (MopParser, mop_parser, MOP, PARSER, MopElement)

/**
 * MopParserClass:
 * @parent_class: the parent class
 * @parse: makes a new graph
 *
 * What a parser implements.
 *
 * Since: 0.1
 */
struct _MopParserClass
{
  MopElementClass parent_class;

  MopGraph *(*parse) (MopParser *self, MopModelFile *file, GError **error);

  /*< private >*/
  gpointer padding[4];
};

/**
 * MopParserClass::parse:
 * @self: a parser
 * @file: a model
 * @error: why the model was refused
 *
 * Reads one model.
 *
 * Returns: (transfer full): a new graph
 *
 * Since: 0.1
 */

/**
 * mop_parser_read:
 * @self: a parser that is not in a running pipeline
 * @file: a model
 * @cancellable: (nullable): stops the work
 * @error: why the model was refused
 *
 * Parses one model, without a pipeline.
 *
 * Returns: (transfer full): the model's graph
 *
 * Since: 0.1
 */
MOP_API MopGraph *mop_parser_read (MopParser *self, MopModelFile *file, GCancellable *cancellable,
                                   GError **error);

#define MOP_TYPE_TRANSFORM (mop_transform_get_type ())

/**
 * MopTransform:
 * @parent_instance: the parent instance
 *
 * An element that edits graphs. Unless it says otherwise it takes any graph and keeps its type.
 *
 * Since: 0.1
 */
MOP_API
G_DECLARE_DERIVABLE_TYPE (MopTransform, mop_transform, MOP, TRANSFORM, MopElement)

/**
 * MopTransformClass:
 * @parent_class: the parent class
 * @transform: edits a graph that nobody else holds; one that was shared has been copied
 *
 * What a transform implements.
 *
 * Since: 0.1
 */
struct _MopTransformClass
{
  MopElementClass parent_class;

  gboolean (*transform) (MopTransform *self, MopGraph *graph, GError **error);

  /*< private >*/
  gpointer padding[4];
};

/**
 * mop_transform_apply:
 * @self: a transform that is not in a running pipeline
 * @graph: a graph, which stays as it is
 * @cancellable: (nullable): stops the work
 * @error: why it failed
 *
 * Transforms a copy of one graph, without a pipeline.
 *
 * Returns: (transfer full): the edited graph, which shares its weights with @graph
 *
 * Since: 0.1
 */
MOP_API MopGraph *mop_transform_apply (MopTransform *self, MopGraph *graph,
                                       GCancellable *cancellable, GError **error);

#define MOP_TYPE_SINK (mop_sink_get_type ())

/**
 * MopSink:
 * @parent_instance: the parent instance
 *
 * An element where graphs end. Unless it says otherwise it takes any graph.
 *
 * Since: 0.1
 */
MOP_API
G_DECLARE_DERIVABLE_TYPE (MopSink, mop_sink, MOP, SINK, MopElement)

/**
 * MopSinkClass:
 * @parent_class: the parent class
 * @render: uses a graph without editing it, since other threads may be reading it
 *
 * What a sink implements.
 *
 * Since: 0.1
 */
struct _MopSinkClass
{
  MopElementClass parent_class;

  gboolean (*render) (MopSink *self, MopGraph *graph, GError **error);

  /*< private >*/
  gpointer padding[4];
};

/**
 * mop_sink_write:
 * @self: a sink that is not in a running pipeline
 * @graph: a graph
 * @cancellable: (nullable): stops the work
 * @error: why it failed
 *
 * Writes one graph, without a pipeline.
 *
 * Returns: whether the graph was written
 *
 * Since: 0.1
 */
MOP_API gboolean mop_sink_write (MopSink *self, MopGraph *graph, GCancellable *cancellable,
                                 GError **error);

/**
 * mop_sink_claim_location:
 * @self: a sink that is rendering
 * @graph: what it renders
 * @location: (type filename): a path or a `file:` URI, in which `{model}` stands for the model's
 *   name, `{name}` for that or else the part's, and `{{name}}` for the text `{name}`. With no
 *   `{name}`, a model's further parts go beside it, under their names and with its suffix
 * @error: why the path may not be written
 *
 * Expands @location and claims it, as [method@Sink.claim_path] does.
 *
 * Returns: (transfer full) (type filename): the path
 *
 * Since: 0.1
 */
MOP_API char *mop_sink_claim_location (MopSink *self, MopGraph *graph, const char *location,
                                       GError **error);

/**
 * mop_sink_claim_path:
 * @self: a sink that is rendering
 * @graph: what it renders
 * @path: (type filename): a file that it is about to write
 * @error: why the path may not be written
 *
 * Reserves a path for a sink that writes files itself, so that it overwrites no input or unrelated
 * file.
 *
 * Returns: %FALSE if the file is one of the run's inputs, has been claimed before, or exists and is
 *   not as a sink of this kind left it
 *
 * Since: 0.1
 */
MOP_API gboolean mop_sink_claim_path (MopSink *self, MopGraph *graph, const char *path,
                                      GError **error);

/**
 * mop_sink_save_text:
 * @self: a sink that is rendering
 * @graph: what it renders
 * @location: (type filename) (nullable): as for [method@Sink.claim_location]; %NULL or "-" is the
 *   standard output
 * @text: the whole contents
 * @error: why it could not be written
 *
 * Claims the location and writes the file, which is put in place together with the model's other
 * files.
 *
 * Returns: whether it was written
 *
 * Since: 0.1
 */
MOP_API gboolean mop_sink_save_text (MopSink *self, MopGraph *graph, const char *location,
                                     const char *text, GError **error);

G_END_DECLS
