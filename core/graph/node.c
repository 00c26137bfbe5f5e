/* Describing nodes and values. */
#include "core/graph/port.h"

MopGraph *
mop_node_get_body (const MopNode *node, guint index)
{
  const MopOpInfo *info = mop_node_info (node);

  for (guint i = 0; i < info->n_attrs; i++)
    if (info->attrs[i].kind == MOP_ATTR_BODY && index-- == 0)
      return ((const MopAttr *)node->attrs)[i].body;
  return NULL;
}

const char *
mop_node_get_name (const MopNode *node)
{
  gboolean is_named_port = mop_node_has (node, MOP_INTERFACE) && mop_port_names (node).n > 0;

  return is_named_port ? mop_port_name (node) : node->origin.name;
}

char *
mop_node_describe (const MopNode *node)
{
  const char *op = node->origin.op ? node->origin.op : mop_node_info (node)->name;
  const char *name =
      node->origin.name && *node->origin.name ? node->origin.name : node->outputs[0].name;

  return name ? g_strdup_printf ("node '%s' (%s)", name, op) : g_strdup_printf ("a %s node", op);
}

void
mop_value_append_type (const MopValue *value, GString *out)
{
  g_string_append_printf (out, "%s[", mop_dtype_name (value->dtype));
  mop_shape_append_to_string (value->shape, out);
  g_string_append_c (out, ']');
}
