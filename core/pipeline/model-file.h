/* What `model/file` pads carry. */
#pragma once

#include "../graph/graph.h"
#ifndef MOP_STABLE_ONLY
#include "../tensor/storage.h"
#endif

G_BEGIN_DECLS

/**
 * MOP_MAX_STREAM_SIZE:
 *
 * The most bytes that are read from a stream or a pipe, whose contents must be held in memory.
 *
 * Since: 0.1
 */
#define MOP_MAX_STREAM_SIZE 4294967296

#define MOP_TYPE_MODEL_FILE (mop_model_file_get_type ())

/**
 * MopModelFile:
 *
 * A model's file or folder, on disk or in memory, and the way to the files beside it. It is safe
 * on any thread.
 *
 * Since: 0.1
 */
MOP_API
G_DECLARE_FINAL_TYPE (MopModelFile, mop_model_file, MOP, MODEL_FILE, GObject)

/**
 * MopModelFileClass:
 * @parent_class: the parent class
 *
 * The class of [class@ModelFile], which is final.
 *
 * Since: 0.1
 */

/**
 * mop_model_file_new_for_path:
 * @path: (type filename): a file or a folder: a path, which may start with ~ or lead into a zip
 *   archive ("models.zip/net.onnx"), or a file: or resource: URI. A pipe is read into memory
 * @cancellable: (nullable): interrupts the reading of a pipe
 * @error: why it could not be opened
 *
 * Opens a file or a folder. The path may be a `file:` or `resource:` URI, as a GFile gives.
 *
 * Returns: (transfer full): the model at @path
 *
 * Since: 0.1
 */
MOP_API MopModelFile *mop_model_file_new_for_path (const char *path, GCancellable *cancellable,
                                                   GError **error);

/**
 * mop_model_file_new_for_bytes:
 * @name: the name that the file would have, such as "net.onnx"
 * @bytes: its contents
 *
 * Wraps a model that is in memory, without copying it.
 *
 * Returns: (transfer full): a model that never touches the disk
 *
 * Since: 0.1
 */
MOP_API MopModelFile *mop_model_file_new_for_bytes (const char *name, GBytes *bytes);

/**
 * mop_model_file_new_for_stream:
 * @name: the name that the file would have
 * @stream: its contents, which are read to the end
 * @cancellable: (nullable): interrupts the reading
 * @error: why it could not be read
 *
 * Reads a stream to its end.
 *
 * Returns: (transfer full): a model in memory
 *
 * Since: 0.1
 */
MOP_API MopModelFile *mop_model_file_new_for_stream (const char *name, GInputStream *stream,
                                                     GCancellable *cancellable, GError **error);

/**
 * mop_model_file_new_for_member:
 * @archive: a zip archive
 * @location: (type filename) (nullable): a file or a folder in it; %NULL for the folder that holds
 *   all of it, which is its one top folder if it has no other entry
 * @error: why it could not be opened
 *
 * Opens a file or a folder inside a zip archive. Members are read in place, so those that are
 * compressed are listed but cannot be opened.
 *
 * Returns: (transfer full): a model whose siblings or children are the other members
 *
 * Since: 0.2
 */
MOP_API MopModelFile *mop_model_file_new_for_member (MopModelFile *archive, const char *location,
                                                     GError **error);

/**
 * mop_model_file_add_sibling:
 * @self: a model
 * @location: the name by which the model refers to the file, such as "weights.bin"
 * @bytes: its contents
 *
 * Supplies one of the model's other files from memory.
 *
 * Since: 0.1
 */
MOP_API void mop_model_file_add_sibling (MopModelFile *self, const char *location, GBytes *bytes);

/**
 * mop_model_file_get_display_name:
 * @self: a model
 *
 * Gets the name to show to users.
 *
 * Returns: (transfer none): the path or name as it was given, in UTF-8, for messages
 *
 * Since: 0.1
 */
MOP_API const char *mop_model_file_get_display_name (MopModelFile *self);

/**
 * mop_model_file_get_basename:
 * @self: a model
 *
 * Gets the file's name without its folder.
 *
 * Returns: (transfer none) (type filename): the last part of the path or name, such as "net.onnx"
 *
 * Since: 0.1
 */
MOP_API const char *mop_model_file_get_basename (MopModelFile *self);

/**
 * mop_model_file_get_name:
 * @self: a model
 *
 * Gets the name that sinks give the model's files.
 *
 * Returns: (transfer none) (type filename): what `{name}` stands for: the base name of a folder,
 *   or that of a file less its extension
 *
 * Since: 0.1
 */
MOP_API const char *mop_model_file_get_name (MopModelFile *self);

/**
 * mop_model_file_get_path:
 * @self: a model
 *
 * Gets the model's path on disk.
 *
 * Returns: (transfer none) (type filename) (nullable): the path, unless the model is in memory
 *
 * Since: 0.1
 */
MOP_API const char *mop_model_file_get_path (MopModelFile *self);

/**
 * mop_model_file_is_folder:
 * @self: a model
 *
 * Checks whether the model is a folder.
 *
 * Returns: whether it is a folder, which has children and no contents
 *
 * Since: 0.1
 */
MOP_API gboolean mop_model_file_is_folder (MopModelFile *self);

/**
 * mop_model_file_get_bytes:
 * @self: a model
 * @location: (type filename) (nullable): a sibling or child, or %NULL for the file itself
 * @error: why it could not be read
 *
 * Reads a whole file, of at most %MOP_MAX_STREAM_SIZE bytes, into memory.
 *
 * Returns: (transfer full): its contents
 *
 * Since: 0.1
 */
MOP_API GBytes *mop_model_file_get_bytes (MopModelFile *self, const char *location, GError **error);

/**
 * mop_model_file_has:
 * @self: a model
 * @location: (type filename): a path from the model's folder
 *
 * Looks for another file of the model.
 *
 * Returns: whether there is a file or folder of that name
 *
 * Since: 0.1
 */
MOP_API gboolean mop_model_file_has (MopModelFile *self, const char *location);

/**
 * mop_model_file_list:
 * @self: a model
 * @location: (type filename) (nullable): a path from the model's folder, or %NULL for that folder
 * @error: why it could not be listed
 *
 * Lists a folder of the model.
 *
 * Returns: (transfer full) (array zero-terminated=1) (element-type filename): the names in it,
 *   sorted
 *
 * Since: 0.1
 */
MOP_API char **mop_model_file_list (MopModelFile *self, const char *location, GError **error);

/**
 * mop_graph_get_model_file:
 * @self: a graph
 *
 * Gets the file that the graph's weights are still in.
 *
 * Returns: (transfer none) (nullable): the model that a parser element made it, or its original,
 * from
 *
 * Since: 0.1
 */
MOP_API MopModelFile *mop_graph_get_model_file (MopGraph *self);

#ifndef MOP_STABLE_ONLY
/* The storages below belong to the model; take a reference to keep one. */

/* The file's own contents; NULL for a folder. */
MOP_UNSTABLE MopStorage *mop_model_file_get_storage (MopModelFile *self);

/**
 * mop_model_file_get_total_size:
 * @self: a file
 *
 * Measures what has been opened of the model so far.
 *
 * Returns: the bytes of the file and of the siblings that have been opened through it
 *
 * Since: 0.1
 */
MOP_INTERNAL guint64 mop_model_file_get_total_size (MopModelFile *self);
/* Opens @location, a path that the model gives, from the model's folder (for a folder, itself).
 * One that is absolute or leads out of that folder is refused. Each file is opened once. */
MOP_UNSTABLE MopStorage *mop_model_file_open (MopModelFile *self, const char *location,
                                              GError **error);
/* Opens a path that the user gives, such as that of a weights file, wherever it is. */
MOP_UNSTABLE MopStorage *mop_model_file_open_path (MopModelFile *self, const char *path,
                                                   GError **error);

/* Fails if a file that has been opened has been written to since, or if what has been read does
 * not match its checksums. */
MOP_INTERNAL gboolean mop_model_file_verify (MopModelFile *self, GError **error);
/* The same for the files that @graph was read from. A writer asks once it has read the last weight.
 */
MOP_INTERNAL gboolean mop_graph_check_files (MopGraph *graph, GError **error);
#endif

G_END_DECLS
