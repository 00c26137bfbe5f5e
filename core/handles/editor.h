/* Building and editing a graph from other languages. C code can use core/graph/builder.h. */
#pragma once

#include "handles.h"

G_BEGIN_DECLS

#define MOP_TYPE_EDITOR (mop_editor_get_type ())

/**
 * MopEditor:
 *
 * Adds nodes to a graph by the names of their ops, and rewires it. Types are inferred and constants
 * folded as nodes are added. A call that fails leaves the editor usable.
 *
 * Since: 0.1
 */
MOP_API
G_DECLARE_FINAL_TYPE (MopEditor, mop_editor, MOP, EDITOR, GObject)

/**
 * MopEditorClass:
 * @parent_class: the parent class
 *
 * The class of [class@Editor], which is final.
 *
 * Since: 0.1
 */

/**
 * mop_editor_new:
 * @graph: a graph that no other thread is using
 *
 * Begins to edit a graph, which nobody else may use meanwhile.
 *
 * Returns: (transfer full): an editor, whose work ends with [method@Editor.finish]
 *
 * Since: 0.1
 */
MOP_API MopEditor *mop_editor_new (MopGraph *graph);

/**
 * mop_editor_get_graph:
 * @self: an editor
 *
 * Gets the graph, to walk it.
 *
 * Returns: (transfer none): the graph that it edits
 *
 * Since: 0.1
 */
MOP_API MopGraph *mop_editor_get_graph (MopEditor *self);

/**
 * mop_editor_add_input:
 * @self: an editor
 * @name: the input's name
 * @dtype: the type of its elements
 * @sizes: (array length=n_sizes): its shape, with -1 for a dynamic size
 * @n_sizes: its rank
 * @error: what is wrong
 *
 * Gives the graph one more input, after those that it has.
 *
 * Returns: (transfer full): the value of a new Parameter
 *
 * Since: 0.1
 */
MOP_API MopValueHandle *mop_editor_add_input (MopEditor *self, const char *name, MopDType dtype,
                                              const gint64 *sizes, guint n_sizes, GError **error);

/**
 * mop_editor_add_output:
 * @self: an editor
 * @name: the output's name
 * @value: what it gives
 * @error: what is wrong
 *
 * Gives the graph one more output, after those that it has.
 *
 * Returns: whether a Result was added
 *
 * Since: 0.1
 */
MOP_API gboolean mop_editor_add_output (MopEditor *self, const char *name, MopValueHandle *value,
                                        GError **error);

/**
 * mop_editor_add_constant:
 * @self: an editor
 * @dtype: the type of its elements
 * @sizes: (array length=n_sizes): its shape
 * @n_sizes: its rank
 * @data: the elements, as [method@ValueHandle.read] gives them
 * @error: says that @data has the wrong size
 *
 * Adds a tensor with the given contents, which are copied.
 *
 * Returns: (transfer full): the value of a new Const
 *
 * Since: 0.1
 */
MOP_API MopValueHandle *mop_editor_add_constant (MopEditor *self, MopDType dtype,
                                                 const gint64 *sizes, guint n_sizes, GBytes *data,
                                                 GError **error);

/**
 * mop_editor_add_scalar:
 * @self: an editor
 * @dtype: a type
 * @number: a number
 * @error: what is wrong
 *
 * Adds one number, which broadcasts to any shape.
 *
 * Returns: (transfer full): the value of a new Const of rank 0
 *
 * Since: 0.1
 */
MOP_API MopValueHandle *mop_editor_add_scalar (MopEditor *self, MopDType dtype, gdouble number,
                                               GError **error);

/**
 * mop_editor_add:
 * @self: an editor
 * @op: a name that `mop-inspect` lists, such as "Concat"
 * @inputs: (array length=n_inputs): the operands
 * @n_inputs: their number
 * @attributes: (nullable): an `a{sv}`, such as `{'axis': <1>}`. Element types, shapes and choices
 *   are strings. Fractions, axes and types are required; others that are left out are zero, false,
 *   empty or the first choice.
 * @error: what is wrong with the operands or attributes
 *
 * Adds an op by its name, and infers its type. `mop-inspect OP` lists operands and attributes.
 *
 * Returns: (transfer full): the first output of the new node, or the constant that it folds to
 *
 * Since: 0.1
 */
MOP_API MopValueHandle *mop_editor_add (MopEditor *self, const char *op, MopValueHandle **inputs,
                                        guint n_inputs, GVariant *attributes, GError **error);

/**
 * mop_editor_add_with_bodies:
 * @self: an editor
 * @op: "If" or "Loop"
 * @inputs: (array length=n_inputs): the operands
 * @n_inputs: their number
 * @attributes: (nullable): as for [method@Editor.add]
 * @bodies: (array length=n_bodies): finished graphs, which are copied
 * @n_bodies: their number
 * @error: what is wrong
 *
 * Adds a branch or a loop, with copies of the graphs that it runs.
 *
 * Returns: (transfer full): the first output of the new node
 *
 * Since: 0.1
 */
MOP_API MopValueHandle *mop_editor_add_with_bodies (MopEditor *self, const char *op,
                                                    MopValueHandle **inputs, guint n_inputs,
                                                    GVariant *attributes, MopGraph **bodies,
                                                    guint n_bodies, GError **error);

/**
 * mop_editor_replace:
 * @self: an editor
 * @old: a value
 * @replacement: a value of the same type, which may be computed from @old
 * @error: says that the types differ
 *
 * Moves the uses of @old to @replacement, except those that @replacement itself needs. Nodes that
 * nothing uses any more are removed.
 *
 * Returns: whether it was done
 *
 * Since: 0.1
 */
MOP_API gboolean mop_editor_replace (MopEditor *self, MopValueHandle *old,
                                     MopValueHandle *replacement, GError **error);

/**
 * mop_editor_set_input:
 * @self: an editor
 * @node: a node
 * @index: which of its operands to change
 * @value: a value of the same type; for a Result, of any type
 * @error: what is wrong
 *
 * Gives a node another operand, of a type and shape that fit.
 *
 * Returns: whether it was done
 *
 * Since: 0.1
 */
MOP_API gboolean mop_editor_set_input (MopEditor *self, MopNodeHandle *node, guint index,
                                       MopValueHandle *value, GError **error);

/**
 * mop_editor_remove:
 * @self: an editor
 * @node: a Result, an Assign or a Parameter that nothing uses
 * @error: says that it is none of those
 *
 * Removes an output, an input or an Assign. Other nodes are removed when nothing uses them.
 *
 * Returns: whether it was removed
 *
 * Since: 0.1
 */
MOP_API gboolean mop_editor_remove (MopEditor *self, MopNodeHandle *node, GError **error);

/**
 * mop_editor_finish:
 * @self: an editor
 * @error: what is wrong with the graph
 *
 * Drops the nodes that lead nowhere, sorts the rest and verifies them. A pass need not call it.
 *
 * Returns: whether the graph is sound
 *
 * Since: 0.1
 */
MOP_API gboolean mop_editor_finish (MopEditor *self, GError **error);

G_END_DECLS
