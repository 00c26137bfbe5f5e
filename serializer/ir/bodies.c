/* Branches and loops. The port maps spell out the conventions of control.def. */
#include "serializer/ir/net.h"

#define NO_PORT (-1)

static void
put_entry (MopIrNet *self, const char *start, gint64 port, const MopNode *inner, const char *more)
{
  mop_ir_line (self, start);
  mop_xml_put (self->xml, " external_port_id=\"");
  mop_ir_then (self, port, "\" internal_layer_id=\"");
  mop_ir_then (self, inner->id, "\"");
  mop_xml_put (self->xml, more);
  mop_xml_put (self->xml, "/>");
}

static void
put_branch_map (MopIrNet *self, const MopNode *node, MopGraph *body, const char *start,
                const char *end)
{
  MopNodes parameters = mop_graph_get_parameters (body), results = mop_graph_get_results (body);

  mop_ir_begin (self, start);
  for (guint i = 0; i < parameters.n; i++)
    put_entry (self, "<input", i + 1, parameters.at[i], "");
  for (guint i = 0; i < results.n; i++)
    put_entry (self, "<output", node->n_inputs + i, results.at[i], "");
  mop_ir_end (self, end);
}

static void
put_loop_maps (MopIrNet *self, const MopNode *node, MopGraph *body, gint64 n_carried)
{
  MopNodes parameters = mop_graph_get_parameters (body), results = mop_graph_get_results (body);

  mop_ir_begin (self, "<port_map>");
  put_entry (self, "<input", NO_PORT, parameters.at[0], " purpose=\"current_iteration\"");
  for (guint i = 1; i < parameters.n; i++)
    put_entry (self, "<input", i + 1, parameters.at[i], "");
  put_entry (self, "<output", NO_PORT, results.at[0], " purpose=\"execution_condition\"");
  for (guint i = 1; i < results.n; i++)
    put_entry (self, "<output", node->n_inputs + i - 1, results.at[i],
               i > n_carried ? " axis=\"0\"" : "");
  mop_ir_end (self, "</port_map>");

  mop_ir_begin (self, "<back_edges>");
  for (guint i = 1; i <= n_carried; i++)
    {
      mop_ir_line (self, "<edge from-layer=\"");
      mop_ir_then (self, results.at[i]->id, "\" to-layer=\"");
      mop_ir_then (self, parameters.at[i]->id, "\"/>");
    }
  mop_ir_end (self, "</back_edges>");
}

static void
put_body (MopIrNet *self, MopGraph *body, const char *start, const char *end)
{
  mop_ir_begin (self, start);
  mop_ir_put_graph (self, body, TRUE);
  mop_ir_end (self, end);
}

void
mop_ir_put_bodies (MopIrNet *self, const MopNode *node)
{
  if (node->op == MOP_OP_If)
    {
      const MopIfAttrs *attrs = MOP_ATTRS (node, If);

      put_branch_map (self, node, attrs->then_body, "<then_port_map>", "</then_port_map>");
      put_branch_map (self, node, attrs->else_body, "<else_port_map>", "</else_port_map>");
      put_body (self, attrs->then_body, "<then_body>", "</then_body>");
      put_body (self, attrs->else_body, "<else_body>", "</else_body>");
    }
  else if (node->op == MOP_OP_Loop)
    {
      const MopLoopAttrs *attrs = MOP_ATTRS (node, Loop);

      put_loop_maps (self, node, attrs->body, attrs->n_carried);
      put_body (self, attrs->body, "<body>", "</body>");
    }
}
