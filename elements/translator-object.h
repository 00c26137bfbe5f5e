/* Translators as objects, for other languages. C code can use frontend/common/translator.h. */
#pragma once

#include "../core/handles/editor.h"

G_BEGIN_DECLS

#define MOP_TYPE_SOURCE_NODE (mop_source_node_get_type ())

/**
 * MopSourceNode:
 *
 * A node of the source model, while an [class@OpTranslator] translates it. The model is refused if
 * an attribute is not of the kind that is asked for, or is never read.
 *
 * Since: 0.2
 */
MOP_API
G_DECLARE_FINAL_TYPE (MopSourceNode, mop_source_node, MOP, SOURCE_NODE, GObject)

/**
 * MopSourceNodeClass:
 * @parent_class: the parent class
 *
 * The class of [class@SourceNode], which is final.
 *
 * Since: 0.2
 */

/**
 * mop_source_node_count_inputs:
 * @self: a node
 *
 * Counts the operands.
 *
 * Returns: their number, with those that are left out
 *
 * Since: 0.2
 */
MOP_API guint mop_source_node_count_inputs (MopSourceNode *self);

/**
 * mop_source_node_dup_input:
 * @self: a node
 * @index: the position of an operand
 *
 * Gets an operand, as translated.
 *
 * Returns: (transfer full) (nullable): its value, or %NULL if it is left out
 *
 * Since: 0.2
 */
MOP_API MopValueHandle *mop_source_node_dup_input (MopSourceNode *self, guint index);

/**
 * mop_source_node_has_attribute:
 * @self: a node
 * @name: the name of an attribute
 *
 * Looks for an attribute, which then counts as read.
 *
 * Returns: whether the node has it
 *
 * Since: 0.2
 */
MOP_API gboolean mop_source_node_has_attribute (MopSourceNode *self, const char *name);

/**
 * mop_source_node_get_int:
 * @self: a node
 * @name: the name of an attribute
 * @fallback: what the op means if the node lacks it
 *
 * Reads an integer or a boolean.
 *
 * Returns: its value
 *
 * Since: 0.2
 */
MOP_API gint64 mop_source_node_get_int (MopSourceNode *self, const char *name, gint64 fallback);

/**
 * mop_source_node_get_float:
 * @self: a node
 * @name: the name of an attribute
 * @fallback: what the op means if the node lacks it
 *
 * Reads a number.
 *
 * Returns: its value
 *
 * Since: 0.2
 */
MOP_API gdouble mop_source_node_get_float (MopSourceNode *self, const char *name, gdouble fallback);

/**
 * mop_source_node_get_string:
 * @self: a node
 * @name: the name of an attribute
 * @fallback: (nullable): what the op means if the node lacks it
 *
 * Reads a string.
 *
 * Returns: (nullable): its value
 *
 * Since: 0.2
 */
MOP_API const char *mop_source_node_get_string (MopSourceNode *self, const char *name,
                                                const char *fallback);

/**
 * mop_source_node_get_ints:
 * @self: a node
 * @name: the name of an attribute
 * @n: (out): how many there are
 *
 * Reads a list of integers.
 *
 * Returns: (array length=n) (transfer none): the list, which is empty if the node lacks it
 *
 * Since: 0.2
 */
MOP_API const gint64 *mop_source_node_get_ints (MopSourceNode *self, const char *name, guint *n);

/**
 * mop_source_node_get_floats:
 * @self: a node
 * @name: the name of an attribute
 * @n: (out): how many there are
 *
 * Reads a list of numbers.
 *
 * Returns: (array length=n) (transfer none): the list, which is empty if the node lacks it
 *
 * Since: 0.2
 */
MOP_API const gdouble *mop_source_node_get_floats (MopSourceNode *self, const char *name, guint *n);

/**
 * mop_source_node_dup_constant:
 * @self: a node
 * @name: the name of an attribute
 *
 * Makes a constant of an attribute that is a tensor.
 *
 * Returns: (transfer full) (nullable): its value, or %NULL if the node lacks it
 *
 * Since: 0.2
 */
MOP_API MopValueHandle *mop_source_node_dup_constant (MopSourceNode *self, const char *name);

/**
 * mop_source_node_set_output:
 * @self: a node
 * @index: the position of an output
 * @value: what computes it
 * @error: says why @value cannot be used
 *
 * Sets one of the outputs of a node that has several.
 *
 * Returns: whether it was set
 *
 * Since: 0.2
 */
MOP_API gboolean mop_source_node_set_output (MopSourceNode *self, guint index,
                                             MopValueHandle *value, GError **error);

#define MOP_TYPE_OP_TRANSLATOR (mop_op_translator_get_type ())

/**
 * MopOpTranslator:
 * @parent_instance: the parent instance
 *
 * Says what a custom op of a source model means, in terms of Mop's ops. Derive from it, implement
 * [vfunc@OpTranslator.translate], and register an instance.
 *
 * Since: 0.2
 */
MOP_API
G_DECLARE_DERIVABLE_TYPE (MopOpTranslator, mop_op_translator, MOP, OP_TRANSLATOR, GObject)

/**
 * MopOpTranslatorClass:
 * @parent_class: the parent class
 * @translate: builds one node
 *
 * What a translator implements.
 *
 * Since: 0.2
 */
struct _MopOpTranslatorClass
{
  GObjectClass parent_class;

  /**
   * MopOpTranslatorClass::translate:
   * @self: a translator
   * @editor: adds to the graph; do not finish it
   * @node: the node to translate
   * @error: refuses the model
   *
   * Builds one node. The arguments are good only during the call, which may be running for
   * several models at once.
   *
   * Returns: (transfer full): the first output
   *
   * Since: 0.2
   */
  MopValueHandle *(*translate) (MopOpTranslator *self, MopEditor *editor, MopSourceNode *node,
                                GError **error);

  /*< private >*/
  gpointer padding[7];
};

/**
 * mop_op_translator_register:
 * @self: a translator, which is kept for good
 * @format: the name of a format, such as "onnx"
 * @domain: (nullable): the op's domain, or %NULL for the format's own ops
 * @op: the name of the op
 * @error: says that there is no such format
 *
 * Has every parser use @self for all versions of an op, in place of any earlier translator.
 *
 * Returns: whether it was registered
 *
 * Since: 0.2
 */
MOP_API gboolean mop_op_translator_register (MopOpTranslator *self, const char *format,
                                             const char *domain, const char *op, GError **error);

G_END_DECLS
