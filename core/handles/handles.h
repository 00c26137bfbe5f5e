/* Walking a graph from other languages. C code can use core/graph/node.h instead. */
#pragma once

#include "../graph/graph.h"
#include "../tensor/dtype.h"

G_BEGIN_DECLS

/**
 * MopNodeHandle:
 *
 * One node, and a reference to its graph. It stays safe to use when the node is removed.
 *
 * Since: 0.1
 */
typedef struct _MopNodeHandle MopNodeHandle;

/**
 * MopValueHandle:
 *
 * One output of a node, and a reference to its graph.
 *
 * Since: 0.1
 */
typedef struct _MopValueHandle MopValueHandle;

#define MOP_TYPE_NODE_HANDLE (mop_node_handle_get_type ())
MOP_API GType mop_node_handle_get_type (void);
#define MOP_TYPE_VALUE_HANDLE (mop_value_handle_get_type ())
MOP_API GType mop_value_handle_get_type (void);

/**
 * mop_list_ops:
 *
 * Lists the ops that a graph may hold.
 *
 * Returns: (transfer full): the names of all ops, sorted
 *
 * Since: 0.1
 */
MOP_API char **mop_list_ops (void);

/**
 * mop_graph_list_nodes:
 * @self: a graph
 * @op: (nullable): the name of an op, to list only its nodes
 *
 * Lists all nodes, or those of one op. A name that is no op is logged as a warning.
 *
 * Returns: (transfer full) (element-type MopNodeHandle): the nodes, bodies aside; unless an edit is
 *   under way, each follows its operands
 *
 * Since: 0.1
 */
MOP_API GList *mop_graph_list_nodes (MopGraph *self, const char *op);

/**
 * mop_graph_list_inputs:
 * @self: a graph
 *
 * Lists the inputs of the graph.
 *
 * Returns: (transfer full) (element-type MopNodeHandle): its Parameter nodes, in order
 *
 * Since: 0.1
 */
MOP_API GList *mop_graph_list_inputs (MopGraph *self);

/**
 * mop_graph_list_outputs:
 * @self: a graph
 *
 * Lists the outputs of the graph.
 *
 * Returns: (transfer full) (element-type MopNodeHandle): its Result nodes, in order
 *
 * Since: 0.1
 */
MOP_API GList *mop_graph_list_outputs (MopGraph *self);

/**
 * mop_graph_list_variables:
 * @self: a graph
 *
 * Lists the model's state. A node's attribute "variable_id" names its variable, its output has the
 * variable's type, and its operand, if any, is the initial value.
 *
 * Returns: (transfer full) (element-type MopNodeHandle): the ReadValue of each variable, those in
 *   bodies last
 *
 * Since: 0.2
 */
MOP_API GList *mop_graph_list_variables (MopGraph *self);

/**
 * mop_node_handle_copy:
 * @self: a node
 *
 * Copies the handle, not the node.
 *
 * Returns: (transfer full): another handle to it
 *
 * Since: 0.1
 */
MOP_API MopNodeHandle *mop_node_handle_copy (MopNodeHandle *self);

/**
 * mop_node_handle_free:
 * @self: (transfer full): a handle
 *
 * Frees the handle, and lets go of the graph. The node stays.
 *
 * Since: 0.1
 */
MOP_API void mop_node_handle_free (MopNodeHandle *self);

/**
 * mop_node_handle_hash:
 * @self: a handle
 *
 * Hashes a node, for hash tables that compare with [method@NodeHandle.equal].
 *
 * Returns: a number that all handles to the node share
 *
 * Since: 0.2
 */
MOP_API guint mop_node_handle_hash (MopNodeHandle *self);

/**
 * mop_node_handle_equal:
 * @self: a node
 * @other: a node
 *
 * Compares the nodes behind two handles.
 *
 * Returns: whether they are the same one
 *
 * Since: 0.1
 */
MOP_API gboolean mop_node_handle_equal (MopNodeHandle *self, MopNodeHandle *other);

/**
 * mop_node_handle_is_alive:
 * @self: a node
 *
 * Checks that no edit has removed the node.
 *
 * Returns: whether it is still part of its graph
 *
 * Since: 0.1
 */
MOP_API gboolean mop_node_handle_is_alive (MopNodeHandle *self);

/**
 * mop_node_handle_get_op:
 * @self: a node
 *
 * Gets the name of the node's op.
 *
 * Returns: (transfer none): the name of its op, such as "Convolution"
 *
 * Since: 0.1
 */
MOP_API const char *mop_node_handle_get_op (MopNodeHandle *self);

/**
 * mop_node_handle_get_name:
 * @self: a node
 *
 * Gets the name by which users know the node.
 *
 * Returns: (transfer none) (nullable): the name of the input or output that it is, or else that of
 *   the node of the source model that it descends from
 *
 * Since: 0.1
 */
MOP_API const char *mop_node_handle_get_name (MopNodeHandle *self);

/**
 * mop_node_handle_list_inputs:
 * @self: a node
 *
 * Lists the values that the node reads, in order.
 *
 * Returns: (transfer full) (element-type MopValueHandle): its operands; none once it is removed
 *
 * Since: 0.1
 */
MOP_API GList *mop_node_handle_list_inputs (MopNodeHandle *self);

/**
 * mop_node_handle_list_outputs:
 * @self: a node
 *
 * Lists the node's values, in order.
 *
 * Returns: (transfer full) (element-type MopValueHandle): what it computes
 *
 * Since: 0.1
 */
MOP_API GList *mop_node_handle_list_outputs (MopNodeHandle *self);

/**
 * mop_node_handle_dup_attributes:
 * @self: a node
 *
 * Gets the node's attributes by name.
 *
 * Returns: (transfer full): an `a{sv}` as [method@Editor.add] takes it, without tensors and bodies
 *
 * Since: 0.1
 */
MOP_API GVariant *mop_node_handle_dup_attributes (MopNodeHandle *self);

/**
 * mop_node_handle_get_body:
 * @self: a node
 * @index: 0 for a Loop's body, 0 and 1 for an If's branches
 *
 * Gets one of the graphs that a branch or a loop runs.
 *
 * Returns: (transfer none) (nullable): that graph, for reading
 *
 * Since: 0.1
 */
MOP_API MopGraph *mop_node_handle_get_body (MopNodeHandle *self, guint index);

/**
 * mop_value_handle_copy:
 * @self: a value
 *
 * Copies the handle, not the value.
 *
 * Returns: (transfer full): another handle to it
 *
 * Since: 0.1
 */
MOP_API MopValueHandle *mop_value_handle_copy (MopValueHandle *self);

/**
 * mop_value_handle_free:
 * @self: (transfer full): a handle
 *
 * Frees the handle, and lets go of the graph. The value stays.
 *
 * Since: 0.1
 */
MOP_API void mop_value_handle_free (MopValueHandle *self);

/**
 * mop_value_handle_hash:
 * @self: a handle
 *
 * Hashes a value, for hash tables that compare with [method@ValueHandle.equal].
 *
 * Returns: a number that all handles to the value share
 *
 * Since: 0.2
 */
MOP_API guint mop_value_handle_hash (MopValueHandle *self);

/**
 * mop_value_handle_equal:
 * @self: a value
 * @other: a value
 *
 * Compares the values behind two handles.
 *
 * Returns: whether they are the same one
 *
 * Since: 0.1
 */
MOP_API gboolean mop_value_handle_equal (MopValueHandle *self, MopValueHandle *other);

/**
 * mop_value_handle_dup_node:
 * @self: a value
 *
 * Gets the node that produces the value.
 *
 * Returns: (transfer full): the node that computes it
 *
 * Since: 0.1
 */
MOP_API MopNodeHandle *mop_value_handle_dup_node (MopValueHandle *self);

/**
 * mop_value_handle_list_users:
 * @self: a value
 *
 * Lists the nodes that read the value.
 *
 * Returns: (transfer full) (element-type MopNodeHandle): a node for each use of it
 *
 * Since: 0.1
 */
MOP_API GList *mop_value_handle_list_users (MopValueHandle *self);

/**
 * mop_value_handle_get_name:
 * @self: a value
 *
 * Gets the name by which users know the value.
 *
 * Returns: (transfer none) (nullable): the name of the tensor in the source model
 *
 * Since: 0.1
 */
MOP_API const char *mop_value_handle_get_name (MopValueHandle *self);

/**
 * mop_value_handle_get_dtype:
 * @self: a value
 *
 * Gets the element type.
 *
 * Returns: the type of its elements
 *
 * Since: 0.1
 */
MOP_API MopDType mop_value_handle_get_dtype (MopValueHandle *self);

/**
 * mop_value_handle_get_rank:
 * @self: a value
 *
 * Gets the number of axes.
 *
 * Returns: how many axes it has, or -1 if that is unknown
 *
 * Since: 0.1
 */
MOP_API gint mop_value_handle_get_rank (MopValueHandle *self);

/**
 * mop_value_handle_dup_sizes:
 * @self: a value
 * @n_sizes: (out): the rank, or 0 if that is unknown
 *
 * Gets the shape, which is empty if the rank is unknown.
 *
 * Returns: (transfer full) (array length=n_sizes): the size of each axis, -1 where it is dynamic
 *
 * Since: 0.1
 */
MOP_API gint64 *mop_value_handle_dup_sizes (MopValueHandle *self, guint *n_sizes);

/**
 * mop_value_handle_is_constant:
 * @self: a value
 *
 * Checks whether [method@ValueHandle.read] can give the contents.
 *
 * Returns: whether its contents are known before the model runs
 *
 * Since: 0.1
 */
MOP_API gboolean mop_value_handle_is_constant (MopValueHandle *self);

/**
 * mop_value_handle_read:
 * @self: a constant value
 * @error: says that it is not one, or why it could not be read
 *
 * Reads a whole constant into memory.
 *
 * Returns: (transfer full): its elements in row-major order; types under a byte take a byte each
 *
 * Since: 0.1
 */
MOP_API GBytes *mop_value_handle_read (MopValueHandle *self, GError **error);

G_DEFINE_AUTOPTR_CLEANUP_FUNC (MopNodeHandle, mop_node_handle_free)
G_DEFINE_AUTOPTR_CLEANUP_FUNC (MopValueHandle, mop_value_handle_free)

G_END_DECLS
