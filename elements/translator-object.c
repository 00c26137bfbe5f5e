#include "elements/translator-object.h"

#include "core/handles/private.h"
#include "frontend/common/format.h"

/* Nodes */

struct _MopSourceNode
{
  GObject parent;
  MopCall *call; /* NULL once it is over, as a script may keep the object */
  MopEditor *editor;
};

G_DEFINE_FINAL_TYPE (MopSourceNode, mop_source_node, G_TYPE_OBJECT)

#define IS_OPEN(self) (MOP_IS_SOURCE_NODE (self) && (self)->call)

static void
mop_source_node_class_init (MopSourceNodeClass *klass)
{
}

static void
mop_source_node_init (MopSourceNode *self)
{
}

static MopValueHandle *
hand_over (MopSourceNode *self, MopValue *value)
{
  return value && !mop_builder_failed (self->call->b) ? mop_value_handle_new (value) : NULL;
}

guint
mop_source_node_count_inputs (MopSourceNode *self)
{
  g_return_val_if_fail (IS_OPEN (self), 0);

  return self->call->n_args;
}

MopValueHandle *
mop_source_node_dup_input (MopSourceNode *self, guint index)
{
  g_return_val_if_fail (IS_OPEN (self), NULL);

  return hand_over (self, mop_optional_arg (self->call, index));
}

gboolean
mop_source_node_has_attribute (MopSourceNode *self, const char *name)
{
  g_return_val_if_fail (IS_OPEN (self), FALSE);

  return mop_has_attr (self->call, name);
}

gint64
mop_source_node_get_int (MopSourceNode *self, const char *name, gint64 fallback)
{
  g_return_val_if_fail (IS_OPEN (self), 0);

  return mop_get_int (self->call, name, fallback);
}

gdouble
mop_source_node_get_float (MopSourceNode *self, const char *name, gdouble fallback)
{
  g_return_val_if_fail (IS_OPEN (self), 0);

  return mop_get_float (self->call, name, fallback);
}

const char *
mop_source_node_get_string (MopSourceNode *self, const char *name, const char *fallback)
{
  g_return_val_if_fail (IS_OPEN (self), NULL);

  return mop_get_string (self->call, name, fallback);
}

const gint64 *
mop_source_node_get_ints (MopSourceNode *self, const char *name, guint *n)
{
  *n = 0;
  g_return_val_if_fail (IS_OPEN (self), NULL);

  MopInts list = mop_get_ints (self->call, name, (MopInts){ 0 });

  *n = list.n;
  return list.at;
}

const gdouble *
mop_source_node_get_floats (MopSourceNode *self, const char *name, guint *n)
{
  *n = 0;
  g_return_val_if_fail (IS_OPEN (self), NULL);

  MopFloats list = mop_get_floats (self->call, name);

  *n = list.n;
  return list.at;
}

MopValueHandle *
mop_source_node_dup_constant (MopSourceNode *self, const char *name)
{
  g_return_val_if_fail (IS_OPEN (self), NULL);

  return hand_over (self, mop_get_constant (self->call, name));
}

gboolean
mop_source_node_set_output (MopSourceNode *self, guint index, MopValueHandle *value, GError **error)
{
  g_return_val_if_fail (IS_OPEN (self), FALSE);

  if (!mop_editor_check_operand (self->editor, value, error))
    return FALSE;
  mop_give (self->call, index, value->value);
  return TRUE;
}

/* Translators */

G_DEFINE_ABSTRACT_TYPE (MopOpTranslator, mop_op_translator, G_TYPE_OBJECT)

static void
mop_op_translator_class_init (MopOpTranslatorClass *klass)
{
}

static void
mop_op_translator_init (MopOpTranslator *self)
{
}

static MopValue *
call_subclass (MopBuilder *b, MopCall *call)
{
  MopOpTranslator *self = (MopOpTranslator *)call->row->data;
  g_autoptr (MopSourceNode) node = g_object_new (MOP_TYPE_SOURCE_NODE, NULL);
  g_autoptr (MopEditor) editor = mop_editor_borrow (b);
  g_autoptr (MopValueHandle) first = NULL;
  GError *error = NULL;

  node->call = call;
  node->editor = editor;
  first = MOP_OP_TRANSLATOR_GET_CLASS (self)->translate (self, editor, node, &error);
  if (!first && !error)
    g_set_error_literal (&error, MOP_ERROR, MOP_ERROR_INTERNAL,
                         "its translator raised an exception, or did not return the first output");
  if (error || !mop_source_node_set_output (node, 0, first, &error))
    mop_fail_with (b, error);
  node->call = NULL;
  mop_editor_close (editor);
  return NULL;
}

gboolean
mop_op_translator_register (MopOpTranslator *self, const char *format, const char *domain,
                            const char *op, GError **error)
{
  g_return_val_if_fail (MOP_IS_OP_TRANSLATOR (self) && format != NULL && op != NULL, FALSE);

  const MopFormat *found = mop_format_find (format);

  if (!found || !found->tables)
    return mop_misuse (error, "'%s' is not a format that has translators", format);
  if (!MOP_OP_TRANSLATOR_GET_CLASS (self)->translate)
    return mop_misuse (error, "%s does not implement 'translate'", G_OBJECT_TYPE_NAME (self));

  MopTranslator *table = g_new0 (MopTranslator, 2);

  table[0] = (MopTranslator){ g_intern_string (op), 0, call_subclass, .data = g_object_ref (self),
                              .domain = domain && *domain ? g_intern_string (domain) : NULL };
  mop_format_add_translators (found, table);
  return TRUE;
}
