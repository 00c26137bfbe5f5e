/* The graph as an object. Its nodes are in node.h, and builder.h edits it. */
#pragma once

#include "../base/base.h"

G_BEGIN_DECLS

#define MOP_TYPE_GRAPH (mop_graph_get_type ())

/**
 * MopGraph:
 *
 * A typed network in static single assignment form. Any number of threads may read a graph that
 * nobody edits; copy it to edit one that others hold.
 *
 * Since: 0.1
 */
MOP_API
G_DECLARE_FINAL_TYPE (MopGraph, mop_graph, MOP, GRAPH, GObject)

/**
 * MopGraphClass:
 * @parent_class: the parent class
 *
 * The class of [class@Graph], which is final.
 *
 * Since: 0.1
 */

/**
 * mop_graph_new:
 * @name: the network's name
 *
 * Starts a graph, to be filled by an [class@Editor].
 *
 * Returns: (transfer full): an empty graph
 *
 * Since: 0.1
 */
MOP_API MopGraph *mop_graph_new (const char *name);

/**
 * mop_graph_copy:
 * @self: a graph
 *
 * Copies a graph without reading its weights, so that the copy can be edited.
 *
 * Returns: (transfer full): a graph with nodes and bodies of its own and the same weights
 *
 * Since: 0.1
 */
MOP_API MopGraph *mop_graph_copy (MopGraph *self);

/**
 * mop_graph_get_name:
 * @self: a graph
 *
 * Gets the name that sinks give the network.
 *
 * Returns: (transfer none): the network's name
 *
 * Since: 0.1
 */
MOP_API const char *mop_graph_get_name (MopGraph *self);

/**
 * mop_graph_set_name:
 * @self: a graph
 * @name: the network's name
 *
 * Renames the network.
 *
 * Since: 0.1
 */
MOP_API void mop_graph_set_name (MopGraph *self, const char *name);

/**
 * mop_graph_get_source:
 * @self: a graph
 *
 * Gets where the graph came from, for messages.
 *
 * Returns: (transfer none) (nullable): the file that the graph was read from, for messages
 *
 * Since: 0.1
 */
MOP_API const char *mop_graph_get_source (MopGraph *self);

/**
 * mop_graph_set_source:
 * @self: a graph
 * @source: the file that the graph was read from
 *
 * Records where the graph came from, for messages.
 *
 * Since: 0.1
 */
MOP_API void mop_graph_set_source (MopGraph *self, const char *source);

/**
 * mop_graph_set_metadata:
 * @self: a graph
 * @key: a name, in which "/" separates sections, unless a backslash comes before it
 * @value: the text to keep with the model
 *
 * Adds an entry, or replaces the one with the same key.
 *
 * Since: 0.1
 */
MOP_API void mop_graph_set_metadata (MopGraph *self, const char *key, const char *value);

/**
 * mop_graph_get_metadata:
 * @self: a graph
 * @key: a name
 *
 * Looks up one entry of the model's metadata.
 *
 * Returns: (transfer none) (nullable): the text under @key
 *
 * Since: 0.1
 */
MOP_API const char *mop_graph_get_metadata (MopGraph *self, const char *key);

/**
 * mop_graph_list_metadata:
 * @self: a graph
 *
 * Lists the entries of the model's metadata.
 *
 * Returns: (transfer container) (array zero-terminated=1): the keys, sorted
 *
 * Since: 0.1
 */
MOP_API const char **mop_graph_list_metadata (MopGraph *self);

/**
 * mop_graph_verify:
 * @self: a graph
 * @error: where to put the first fault
 *
 * Checks use lists, order, arities, types and variables, in bodies too.
 *
 * Returns: whether the graph is sound
 *
 * Since: 0.1
 */
MOP_API gboolean mop_graph_verify (MopGraph *self, GError **error);

G_END_DECLS
