/* For a sink that is rendering and writes its files in pieces. It puts a whole model in place, or
 * none of it, if it writes only through these and mop_sink_save_text(). */
#pragma once

#include "../files/output.h"
#include "kinds.h"

G_BEGIN_DECLS

/* The path that mop_sink_claim_location() would give, not yet claimed. */
MOP_UNSTABLE char *mop_sink_expand_location (MopSink *self, MopGraph *graph, const char *location,
                                             GError **error);

/* Whether the file at @path is by its contents of the sink's kind, and so may be replaced. */
typedef gboolean (*MopRecognizeFunc) (const char *path, gconstpointer data);

/* Claims @path and opens it. The base class owns the output, and commits it with the others when
 * the last part has been rendered. A file is to be opened before those that it refers to. With no
 * @recognize, only a file that is as a sink of this kind left it is replaced. */
MOP_UNSTABLE MopOutput *mop_sink_open_output (MopSink *self, MopGraph *graph, const char *path,
                                              MopRecognizeFunc recognize, gconstpointer data,
                                              GError **error);
/* Likewise writes the side files of @graph, if it has any, in the folder of @path. */
MOP_UNSTABLE gboolean mop_sink_save_side_files (MopSink *self, MopGraph *graph, const char *path,
                                                GError **error);

/* Whether @path is a model of the sink's kind and, unless that is NULL, @weights_path its weights.
 */
typedef gboolean (*MopRecognizeModelFunc) (const char *path, const char *weights_path);

typedef struct
{
  MopOutput *model, *weights;
} MopModelOutputs;

/* All of the above for a model at @path, whose weights go to @weights_path unless that is NULL. */
MOP_INTERNAL gboolean mop_sink_open_model (MopSink *self, MopGraph *graph, const char *path,
                                           const char *weights_path,
                                           MopRecognizeModelFunc recognize, gboolean durable,
                                           MopModelOutputs *outputs, GError **error);

G_END_DECLS
