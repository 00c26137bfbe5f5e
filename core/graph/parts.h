/* A model of several graphs and side files. Its main graph carries the rest. */
#pragma once

#include "graph.h"
#ifndef MOP_STABLE_ONLY
#include "../tensor/storage.h"
#endif

G_BEGIN_DECLS

/**
 * MopPartKind:
 * @MOP_PART_KIND_NETWORK: a trained network
 * @MOP_PART_KIND_AUXILIARY: a graph that serves one, such as a tokenizer. It is lowered and
 *   written, and other elements pass it on as it is
 *
 * What one of a model's graphs is.
 *
 * Since: 0.2
 */
typedef enum
{
  MOP_PART_KIND_NETWORK,
  MOP_PART_KIND_AUXILIARY,
} MopPartKind;

/**
 * mop_graph_add_part:
 * @self: a model's main graph
 * @name: (type filename): what `{name}` stands for when @part is written
 * @kind: what @part is
 * @part: a graph with no parts or side files, which is not to be edited afterwards
 *
 * Adds @part to the model whose main graph is @self. Transforms and sinks get each part, one after
 * another.
 *
 * Since: 0.2
 */
MOP_API void mop_graph_add_part (MopGraph *self, const char *name, MopPartKind kind,
                                 MopGraph *part);

/**
 * mop_graph_count_parts:
 * @self: a graph
 *
 * Counts the graphs of a model, such as a network and its tokenizer.
 *
 * Returns: how many graphs the model has, @self included
 *
 * Since: 0.2
 */
MOP_API guint mop_graph_count_parts (MopGraph *self);

/**
 * mop_graph_get_part:
 * @self: a graph
 * @index: 0 for @self, and from 1 the parts in the order in which they were added
 *
 * Gets one of a model's graphs.
 *
 * Returns: (transfer none): the graph
 *
 * Since: 0.2
 */
MOP_API MopGraph *mop_graph_get_part (MopGraph *self, guint index);

/**
 * mop_graph_get_part_kind:
 * @self: a graph
 *
 * Gets whether this part is a network or an auxiliary graph, such as a tokenizer.
 *
 * Returns: the kind that it was added as; a main graph is a network
 *
 * Since: 0.2
 */
MOP_API MopPartKind mop_graph_get_part_kind (MopGraph *self);

/**
 * mop_graph_get_part_name:
 * @self: a graph
 *
 * Gets the name that sinks give the files of this part.
 *
 * Returns: (transfer none) (type filename) (nullable): its name among the model's graphs
 *
 * Since: 0.2
 */
MOP_API const char *mop_graph_get_part_name (MopGraph *self);

/**
 * mop_graph_set_part_name:
 * @self: a model's main graph
 * @name: (type filename): what `{name}` is to stand for, in place of the model's name
 *
 * Sets the name that sinks give the files of this part.
 *
 * Since: 0.2
 */
MOP_API void mop_graph_set_part_name (MopGraph *self, const char *name);

/**
 * mop_graph_add_side_bytes:
 * @self: a model's main graph
 * @name: (type filename): a path from the folder that @self is written to, such as "config.json"
 * @bytes: the contents
 *
 * Adds a file that is written with the model, or replaces the one of that name.
 *
 * Since: 0.2
 */
MOP_API void mop_graph_add_side_bytes (MopGraph *self, const char *name, GBytes *bytes);

/**
 * mop_graph_list_side_files:
 * @self: a graph
 *
 * Lists the files, such as config.json, that sinks write beside the graphs.
 *
 * Returns: (transfer container) (array zero-terminated=1) (element-type filename): their names,
 *   sorted
 *
 * Since: 0.2
 */
MOP_API const char **mop_graph_list_side_files (MopGraph *self);

#ifndef MOP_STABLE_ONLY
/* As mop_graph_add_side_bytes(), for contents that are read only as they are written. */
MOP_UNSTABLE void mop_graph_add_side_file (MopGraph *self, const char *name, MopStorage *contents);
/* NULL if there is none of that name. */
MOP_UNSTABLE MopStorage *mop_graph_get_side_file (MopGraph *self, const char *name);

/* Takes @self over, and returns it or a copy, such that nobody else holds it or its parts. */
MOP_INTERNAL MopGraph *mop_graph_make_writable (MopGraph *self);
#endif

G_END_DECLS
