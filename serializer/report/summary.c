#include "core/graph/provenance.h"
#include "core/graph/state.h"
#include "core/words/printable.h"
#include "serializer/report/cost.h"
#include "serializer/report/report.h"

#include <yajl/yajl_gen.h>

static gint
by_count (gconstpointer a, gconstpointer b, gpointer data)
{
  const MopCost *cost = data;
  MopOp x = *(const MopOp *)a, y = *(const MopOp *)b;

  if (cost->ops[x] != cost->ops[y])
    return cost->ops[x] < cost->ops[y] ? 1 : -1;
  return strcmp (mop_op_info (x)->name, mop_op_info (y)->name);
}

/* The ops that occur, the most frequent first. */
static GArray *
rank_ops (const MopCost *cost)
{
  GArray *ops = g_array_new (FALSE, FALSE, sizeof (MopOp));

  for (MopOp op = 0; op < MOP_N_OPS; op++)
    if (cost->ops[op] > 0)
      g_array_append_val (ops, op);
  g_array_sort_with_data (ops, by_count, (gpointer)cost);
  return ops;
}

/* Text */

static void
append_tensor (GString *out, const char *name, const MopValue *value)
{
  g_autofree char *shown = mop_printable (name ? name : "");

  g_string_append_printf (out, "  %-28s ", shown);
  mop_value_append_type (value, out);
  g_string_append_c (out, '\n');
}

static void
append_ports (GString *out, const char *title, MopNodes ports)
{
  g_string_append_printf (out, "%s:\n", title);
  for (guint i = 0; i < ports.n; i++)
    append_tensor (out, mop_node_get_name (ports.at[i]), ports.at[i]->outputs);
}

static void
append_state (GString *out, MopGraph *graph)
{
  g_autoptr (GArray) variables = mop_graph_gather_variables (graph);

  if (variables->len > 0)
    g_string_append (out, "State:\n");
  for (guint i = 0; i < variables->len; i++)
    {
      const MopVariable *variable = &g_array_index (variables, MopVariable, i);

      append_tensor (out, variable->id, variable->read->outputs);
    }
}

static void
append_figure (GString *out, const char *title, gint64 number, const char *unit)
{
  static const char prefixes[] = " kMGTPE";
  char rounded[G_ASCII_DTOSTR_BUF_SIZE];
  gdouble scaled = (gdouble)number;
  guint power = 0;

  for (; scaled >= 1000; power++)
    scaled /= 1000;
  g_string_append_printf (out, "%-14s %" G_GINT64_FORMAT, title, number);
  if (power > 0)
    g_string_append_printf (out, " (%s %c%s)",
                            g_ascii_formatd (rounded, sizeof rounded, "%.2f", scaled),
                            prefixes[power], unit);
  g_string_append_c (out, '\n');
}

static char *
summarize_as_text (MopGraph *graph, const MopCost *cost, const GArray *ops)
{
  g_autofree char *name = mop_printable (mop_graph_get_name (graph));
  const char *source = mop_graph_get_source (graph);
  g_autofree char *shown = source ? mop_printable (source) : NULL;
  GString *out = g_string_new (NULL);

  g_string_append_printf (out, source ? "Model: %s (%s)\n" : "Model: %s\n", name, shown);
  append_ports (out, "Inputs", mop_graph_get_parameters (graph));
  append_ports (out, "Outputs", mop_graph_get_results (graph));
  append_state (out, graph);
  g_string_append_printf (out, "Ops: %" G_GINT64_FORMAT "\n", cost->nodes);
  for (guint i = 0; i < ops->len; i++)
    {
      MopOp op = g_array_index (ops, MopOp, i);

      g_string_append_printf (out, "  %-28s %u\n", mop_op_info (op)->name, cost->ops[op]);
    }
  append_figure (out, "Parameters:", cost->parameters, "");
  append_figure (out, "Weight bytes:", cost->bytes, "B");
  append_figure (out, "Multiply-adds:", cost->multiply_adds, "");
  append_figure (out, "FLOPs:", cost->flops, "");
  if (cost->inexact)
    g_string_append (out, "  at least: dynamic dimensions count at their minimum, and bodies once; "
                          "see parse input-shape\n");
  if (mop_graph_get_provenance (graph)->slowed_layers > 0)
    g_string_append_printf (out, "Faster with back target=vnni: %u int8 layers\n",
                            mop_graph_get_provenance (graph)->slowed_layers);
  return g_string_free (out, FALSE);
}

/* JSON */

static void
put_text (yajl_gen out, const char *text)
{
  g_autofree char *valid = text ? g_utf8_make_valid (text, -1) : NULL;

  if (valid)
    yajl_gen_string (out, (const guchar *)valid, strlen (valid));
  else
    yajl_gen_null (out);
}

/* Returns @out, for the member's value. */
static yajl_gen
member (yajl_gen out, const char *key)
{
  put_text (out, key);
  return out;
}

static void
put_tensor (yajl_gen out, const char *name, const MopValue *value)
{
  yajl_gen_map_open (out);
  put_text (member (out, "name"), name);
  put_text (member (out, "type"), mop_dtype_name (value->dtype));
  if (mop_rank (value) == MOP_UNKNOWN_RANK)
    yajl_gen_null (member (out, "shape"));
  else
    {
      yajl_gen_array_open (member (out, "shape"));
      for (gint axis = 0; axis < mop_rank (value); axis++)
        yajl_gen_integer (out, mop_size_of (value, axis));
      yajl_gen_array_close (out);
    }
  yajl_gen_map_close (out);
}

static void
put_ports (yajl_gen out, MopNodes ports)
{
  yajl_gen_array_open (out);
  for (guint i = 0; i < ports.n; i++)
    put_tensor (out, mop_node_get_name (ports.at[i]), ports.at[i]->outputs);
  yajl_gen_array_close (out);
}

static void
put_state (yajl_gen out, MopGraph *graph)
{
  g_autoptr (GArray) variables = mop_graph_gather_variables (graph);

  yajl_gen_array_open (out);
  for (guint i = 0; i < variables->len; i++)
    {
      const MopVariable *variable = &g_array_index (variables, MopVariable, i);

      put_tensor (out, variable->id, variable->read->outputs);
    }
  yajl_gen_array_close (out);
}

static void
append_json (void *line, const char *text, size_t length)
{
  g_string_append_len (line, text, (gssize)length);
}

static char *
summarize_as_json (MopGraph *graph, const MopCost *cost, const GArray *ops)
{
  GString *line = g_string_new (NULL);
  yajl_gen out = yajl_gen_alloc (NULL);

  yajl_gen_config (out, yajl_gen_print_callback, append_json, line);
  yajl_gen_map_open (out);
  put_text (member (out, "name"), mop_graph_get_name (graph));
  put_text (member (out, "source"), mop_graph_get_source (graph));
  put_ports (member (out, "inputs"), mop_graph_get_parameters (graph));
  put_ports (member (out, "outputs"), mop_graph_get_results (graph));
  put_state (member (out, "state"), graph);
  yajl_gen_integer (member (out, "nodes"), cost->nodes);
  yajl_gen_map_open (member (out, "ops"));
  for (guint i = 0; i < ops->len; i++)
    {
      MopOp op = g_array_index (ops, MopOp, i);

      yajl_gen_integer (member (out, mop_op_info (op)->name), cost->ops[op]);
    }
  yajl_gen_map_close (out);
  yajl_gen_integer (member (out, "parameters"), cost->parameters);
  yajl_gen_integer (member (out, "weight_bytes"), cost->bytes);
  yajl_gen_integer (member (out, "multiply_adds"), cost->multiply_adds);
  yajl_gen_integer (member (out, "flops"), cost->flops);
  yajl_gen_bool (member (out, "exact"), !cost->inexact);
  yajl_gen_map_close (out);
  yajl_gen_free (out);

  /* JSON allows these control characters as they are, but a terminal would obey them. */
  for (gunichar c = 0x7f; c < 0xa0; c++)
    {
      char plain[7] = "", escaped[7];

      g_unichar_to_utf8 (c, plain);
      g_snprintf (escaped, sizeof escaped, "\\u%04x", c);
      g_string_replace (line, plain, escaped, 0);
    }
  return g_string_free (g_string_append_c (line, '\n'), FALSE);
}

char *
mop_graph_summarize (MopGraph *self, MopSummaryFormat format)
{
  g_return_val_if_fail (MOP_IS_GRAPH (self), NULL);

  MopCost cost = { 0 };

  mop_cost_add_graph (&cost, self);

  g_autoptr (GArray) ops = rank_ops (&cost);
  return (format == MOP_SUMMARY_FORMAT_JSON ? summarize_as_json : summarize_as_text) (self, &cost,
                                                                                      ops);
}
