/* nnet3: lines that wire up nodes through descriptors, then the named components. */
#include "frontend/kaldi/net.h"

#define NAME_CHARACTERS G_CSET_a_2_z G_CSET_A_2_Z G_CSET_DIGITS "_-.+"

typedef struct
{
  MopKaldiNet *net;
  const char *at;
} Line;

/* A component node, until its component has been read. */
typedef struct
{
  const char *name, *component;
  MopKaldiEdge input;
} Pending;

static void
fail (Line *line, const char *wanted)
{
  if (*line->at == '\0')
    mop_kaldi_stream_fail (line->net->stream, MOP_ERROR_INVALID, "the line ends where %s should be",
                           wanted);
  else
    mop_kaldi_stream_fail (line->net->stream, MOP_ERROR_INVALID, "expected %s at '%.24s'", wanted,
                           line->at);
}

static gboolean
accept (Line *line, char character)
{
  line->at += strspn (line->at, " \t");
  if (*line->at != character || !mop_kaldi_stream_is_ok (line->net->stream))
    return FALSE;
  line->at += character != '\0';
  return TRUE;
}

static void
expect (Line *line, char character)
{
  if (!accept (line, character))
    fail (line, (char[]){ '\'', character, '\'', '\0' });
}

static const char *
read_name (Line *line)
{
  line->at += strspn (line->at, " \t");

  const char *start = line->at;

  line->at += strspn (start, NAME_CHARACTERS);
  if (line->at == start)
    fail (line, "a name or a number");
  return mop_raw_printf (line->net->model, "%.*s", (int)(line->at - start), start);
}

static gint64
read_int (Line *line)
{
  Line before = *line;
  gint64 number = 0;

  if (!g_ascii_string_to_signed (read_name (line), 10, G_MININT32, G_MAXINT32, &number, NULL))
    fail (&before, "an integer");
  return number;
}

static gdouble
read_float (Line *line)
{
  Line before = *line;
  char *end;
  gdouble number = g_ascii_strtod (read_name (line), &end);

  if (*end != '\0')
    fail (&before, "a number");
  return (gfloat)number;
}

/* Descriptors */

static MopKaldiEdge read_descriptor (Line *line, guint depth);

/* Scale(number, descriptor) or Const(number, width). */
static MopKaldiEdge
read_with_number (Line *line, const char *op, guint depth)
{
  gboolean is_const = g_str_equal (op, "Const");
  gdouble number = read_float (line);

  expect (line, ',');

  MopKaldiEdge x = is_const ? (MopKaldiEdge){ NULL } : read_descriptor (line, depth);

  x = mop_kaldi_add (line->net, NULL, op, &x, !is_const);
  mop_raw_add_floats (line->net->model, &x.source->attrs, "Scale", MOP_FLOATS (number));
  if (is_const)
    mop_kaldi_set_int (line->net, &x.source->attrs, "OutputDim", read_int (line));
  return x;
}

static MopKaldiEdge
read_operands (Line *line, const char *op, guint depth)
{
  g_autoptr (GArray) edges = g_array_new (FALSE, FALSE, sizeof (MopKaldiEdge));

  if (g_str_equal (op, "Scale") || g_str_equal (op, "Const"))
    return read_with_number (line, op, depth);

  MopKaldiEdge x = read_descriptor (line, depth);

  if (g_str_equal (op, "IfDefined"))
    return (MopKaldiEdge){ x.source, x.offset, .optional = TRUE };
  if (g_str_equal (op, "Offset"))
    {
      expect (line, ',');
      x.offset += read_int (line);
      return accept (line, ',') && read_int (line) != 0
                 ? mop_kaldi_add (line->net, NULL, "Offset in x", &x, 1)
                 : x;
    }
  /* These two pick frames, which means nothing to an i-vector; emit.c refuses them elsewhere. */
  if (g_str_equal (op, "ReplaceIndex") || g_str_equal (op, "Round"))
    {
      while (accept (line, ','))
        read_name (line);
      return mop_kaldi_add (line->net, NULL, op, &x, 1);
    }
  /* Any other is unsupported, and must not be taken for a component or one of the reader's own ops.
   */
  if (!g_str_equal (op, "Append") && !g_str_equal (op, "Sum"))
    op = mop_raw_printf (line->net->model, "%s()", op);
  for (g_array_append_val (edges, x); accept (line, ','); g_array_append_val (edges, x))
    x = read_descriptor (line, depth);
  return mop_kaldi_add (line->net, NULL, op, (MopKaldiEdge *)edges->data, edges->len);
}

static MopKaldiEdge
read_descriptor (Line *line, guint depth)
{
  const char *name = read_name (line);

  if (depth == MOP_MAX_NESTING)
    mop_kaldi_stream_fail (line->net->stream, MOP_ERROR_LIMIT,
                           "a descriptor nests past the limit of %d", MOP_MAX_NESTING);
  if (!accept (line, '('))
    return (MopKaldiEdge){ mop_kaldi_node (line->net, name) };

  MopKaldiEdge x = read_operands (line, name, depth + 1);

  expect (line, ')');
  return x;
}

/* Lines */

typedef struct
{
  Pending node;
  gint64 width, first;
} Settings;

static void
read_setting (Line *line, Settings *settings)
{
  Line before = *line;
  const char *key = read_name (line);

  expect (line, '=');
  if (g_str_equal (key, "name"))
    settings->node.name = read_name (line);
  else if (g_str_equal (key, "component"))
    settings->node.component = read_name (line);
  else if (g_str_equal (key, "input") || g_str_equal (key, "input-node"))
    settings->node.input = read_descriptor (line, 0);
  else if (g_str_equal (key, "dim"))
    settings->width = read_int (line);
  else if (g_str_equal (key, "dim-offset"))
    settings->first = read_int (line);
  else if (g_str_equal (key, "objective"))
    read_name (line);
  else
    fail (&before, "a setting of a node");
}

static void
read_line (MopKaldiNet *net, GArray *pending)
{
  Line line = { net, mop_kaldi_read_line (net->stream) }, start = line;
  const char *kind = read_name (&line);
  Settings settings = { .width = -1 };
  const Pending *node = &settings.node;

  while (!accept (&line, '\0') && !accept (&line, '#') && mop_kaldi_stream_is_ok (net->stream))
    read_setting (&line, &settings);

  if (!node->name || (!node->input.source && !g_str_equal (kind, "input-node")))
    mop_kaldi_stream_fail (net->stream, MOP_ERROR_INVALID, "a node needs a name and an input");
  else if (g_str_equal (kind, "input-node"))
    mop_kaldi_set_int (net, &mop_kaldi_add (net, node->name, "Input", NULL, 0).source->attrs,
                       "OutputDim", settings.width);
  else if (g_str_equal (kind, "output-node"))
    mop_kaldi_add (net, node->name, "Output", &node->input, 1);
  else if (g_str_equal (kind, "dim-range-node"))
    mop_kaldi_add_range (net, node->name, node->input, settings.first, settings.width);
  else if (g_str_equal (kind, "component-node") && node->component)
    g_array_append_vals (pending, node, 1);
  else
    fail (&start, "a kind of node, with its settings,");
}

void
mop_kaldi_read_nnet3 (MopKaldiNet *net)
{
  MopKaldiStream *stream = net->stream;
  g_autoptr (GArray) pending = g_array_new (FALSE, FALSE, sizeof (Pending));
  g_autoptr (GHashTable) components = g_hash_table_new (g_str_hash, g_str_equal);

  while (mop_kaldi_peek (stream) > MOP_KALDI_TOKEN)
    read_line (net, pending);
  mop_kaldi_expect (stream, "<NumComponents>");
  mop_kaldi_read_int (stream);
  while (mop_kaldi_accept (stream, "<ComponentName>"))
    {
      const char *name = mop_kaldi_read_word (stream);

      g_hash_table_insert (components, (gpointer)name, mop_kaldi_read_component (net, 0));
    }
  mop_kaldi_expect (stream, "</Nnet3>");

  for (guint i = 0; i < pending->len && mop_kaldi_stream_is_ok (stream); i++)
    {
      const Pending *node = &g_array_index (pending, Pending, i);
      const MopKaldiComponent *component = g_hash_table_lookup (components, node->component);

      if (component)
        mop_kaldi_add_component (net, node->name, component, node->input);
      else
        mop_kaldi_stream_fail (stream, MOP_ERROR_INVALID,
                               "node '%s' uses the component '%s', which the file lacks",
                               node->name, node->component);
    }

  for (const char *const *context =
           (const char *const[]){ "<LeftContext>", "<RightContext>", NULL };
       *context; context++)
    if (mop_kaldi_accept (stream, *context))
      mop_kaldi_read_int (stream);
  if (mop_kaldi_accept (stream, "<Priors>"))
    net->priors = mop_kaldi_read_array (stream);
}
