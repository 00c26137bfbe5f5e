/* Components as nnet2 and nnet3 write them: <Type>, then fields, then </Type>. A field is a token
 * and its values, so one reader serves every type and every age. */
#include "frontend/kaldi/net.h"

/* The binary form does not tell integers from floats, nor from lists. Any other field is a float.
 */
static const char *const integer_patterns[] = { "*Dim",    "Num*",  "*Step",
                                                "*Stride", "*Size", "Height*" };
#define INTEGER_FIELDS "LeftContext RightContext InputVectorization InputPeriod OutputPeriod"
#define FLOAT_FIELDS                                                                               \
  "NumSamplesHistory NumMinibatchesHistory NumSelfRepaired NumBackpropped NumZeroingBoundaries"
#define LIST_FIELDS "ColumnMap Context Reorder RequiredTimeOffsets Sizes TimeOffsets"

static gboolean
holds_integer (const char *name)
{
  if (mop_is_among (name, FLOAT_FIELDS) || g_str_has_prefix (name, "NumDims")
      || g_str_has_prefix (name, "NumElements"))
    return FALSE;
  for (guint i = 0; i < G_N_ELEMENTS (integer_patterns); i++)
    if (g_pattern_match_simple (integer_patterns[i], name))
      return TRUE;
  return mop_is_among (name, INTEGER_FIELDS);
}

static void
read_numbers (MopKaldiNet *net, const char *name, MopRawAttr **attrs)
{
  MopKaldiStream *stream = net->stream;

  if (holds_integer (name))
    mop_raw_add_ints (net->model, attrs, name, MOP_INTS (mop_kaldi_read_int (stream)));
  else
    mop_raw_add_floats (net->model, attrs, name, MOP_FLOATS (mop_kaldi_read_float (stream)));
  /* Only settings of the optimizer come in pairs. */
  if (g_str_has_suffix (name, "InOut"))
    mop_kaldi_read_float (stream);
}

void
mop_kaldi_read_field (MopKaldiNet *net, const char *type, const char *name, MopRawAttr **attrs)
{
  MopKaldiStream *stream = net->stream;
  MopKaldiNext next = mop_kaldi_peek (stream);
  gboolean is_pairs =
      g_str_equal (name, "Offsets") && g_str_equal (type, "TimeHeightConvolutionComponent");
  MopTensor *array;

  if (next == MOP_KALDI_TOKEN || next == MOP_KALDI_TRUTH)
    mop_raw_add_ints (net->model, attrs, name,
                      MOP_INTS (next == MOP_KALDI_TOKEN || mop_kaldi_read_truth (stream)));
  else if (is_pairs || mop_is_among (name, LIST_FIELDS))
    mop_raw_add_ints (net->model, attrs, name, mop_kaldi_read_ints (stream, is_pairs ? 2 : 1));
  else if (next != MOP_KALDI_ARRAY)
    read_numbers (net, name, attrs);
  else if ((array = mop_kaldi_read_array (stream)))
    mop_raw_add_tensor_attr (net->model, attrs, name, array, NULL);
}

const char *
mop_kaldi_read_tag (MopKaldiNet *net)
{
  char *word = (char *)mop_kaldi_read_word (net->stream);

  if (*word == '<' && g_str_has_suffix (word, ">"))
    return mop_raw_printf (net->model, "%.*s", (int)strlen (word) - 2, word + 1);
  mop_kaldi_stream_fail (net->stream, MOP_ERROR_INVALID,
                         "expected a token in angle brackets%s%.40s%s",
                         g_ascii_isalnum (*word) ? ", not '" : "",
                         g_ascii_isalnum (*word) ? word : "", g_ascii_isalnum (*word) ? "'" : "");
  return "";
}

static void
read_parts (MopKaldiNet *net, MopKaldiComponent *component, guint depth)
{
  MopKaldiComponent **link = &component->parts;

  if (depth == MOP_MAX_NESTING)
    mop_kaldi_stream_fail (net->stream, MOP_ERROR_LIMIT, "components nest past the limit of %d",
                           MOP_MAX_NESTING);
  for (gint64 left = mop_kaldi_read_int (net->stream);
       left > 0 && mop_kaldi_stream_is_ok (net->stream); left--)
    {
      *link = mop_kaldi_read_component (net, depth + 1);
      link = &(*link)->next;
    }
}

MopKaldiComponent *
mop_kaldi_read_component (MopKaldiNet *net, guint depth)
{
  MopKaldiComponent *component = mop_raw_new0 (net->model, MopKaldiComponent, 1);

  component->type = mop_kaldi_read_tag (net);
  if (!strstr (component->type, "Component"))
    mop_kaldi_stream_fail (net->stream, MOP_ERROR_INVALID, "expected a component, not <%s>",
                           component->type);
  while (mop_kaldi_stream_is_ok (net->stream))
    {
      const char *tag = mop_kaldi_read_tag (net);

      /* Some old files end a component with its opening token. */
      if (g_str_equal (tag + (*tag == '/'), component->type))
        break;
      if (g_str_equal (tag, "NumComponents"))
        read_parts (net, component, depth);
      else if (*tag != '/')
        mop_kaldi_read_field (net, component->type, tag, &component->attrs);
    }
  return component;
}

/* The frames that a component reads */

static MopInts
evenly_spaced (MopKaldiNet *net, gint64 before, gint64 after, gint64 stride)
{
  gboolean fits =
      MIN (before, after) >= 0 && MAX (before, after) <= MOP_KALDI_MAX_CONTEXT && stride > 0;
  guint n = fits ? before + after + 1 : 0;
  gint64 *offsets = mop_raw_new0 (net->model, gint64, n);

  for (guint i = 0; i < n; i++)
    offsets[i] = (i - before) * stride;
  return (MopInts){ offsets, n };
}

/* The distinct first halves of sorted pairs. */
static MopInts
times_of (MopKaldiNet *net, MopInts pairs)
{
  gint64 *times = mop_raw_new0 (net->model, gint64, pairs.n);
  guint n = 0;

  for (guint i = 0; i < pairs.n; i += 2)
    if (n == 0 || pairs.at[i] != times[n - 1])
      times[n++] = pairs.at[i];
  return (MopInts){ times, n };
}

static MopKaldiEdge
add_context (MopKaldiNet *net, const MopKaldiComponent *component, MopKaldiEdge x)
{
  MopRawAttr *attrs = component->attrs;
  gint64 stride = mop_kaldi_find_int (attrs, "TimeStride", 1);
  MopInts offsets = mop_kaldi_find_ints (attrs, net->generation == 2 ? "Context" : "TimeOffsets"),
          required;

  if (g_str_equal (component->type, "TimeHeightConvolutionComponent"))
    {
      required = mop_kaldi_find_ints (attrs, "RequiredTimeOffsets");
      return mop_kaldi_add_taps (net, x, times_of (net, mop_kaldi_find_ints (attrs, "Offsets")),
                                 &required);
    }
  if (g_str_equal (component->type, "RestrictedAttentionComponent"))
    {
      offsets = evenly_spaced (net, mop_kaldi_find_int (attrs, "NumLeftInputs", -1),
                               mop_kaldi_find_int (attrs, "NumRightInputs", -1), stride);
      required = evenly_spaced (net, mop_kaldi_find_int (attrs, "NumLeftInputsRequired", -1),
                                mop_kaldi_find_int (attrs, "NumRightInputsRequired", -1), stride);
      return mop_kaldi_add_taps (net, x, offsets, &required);
    }
  if (net->generation == 2 && mop_raw_find_attr (attrs, "LeftContext"))
    offsets = evenly_spaced (net, mop_kaldi_find_int (attrs, "LeftContext", -1),
                             mop_kaldi_find_int (attrs, "RightContext", -1), 1);
  return offsets.n > 0 ? mop_kaldi_add_taps (net, x, offsets, NULL) : x;
}

MopKaldiEdge
mop_kaldi_add_component (MopKaldiNet *net, const char *name, const MopKaldiComponent *component,
                         MopKaldiEdge x)
{
  gboolean ignores_input = g_str_equal (component->type, "DropoutMaskComponent")
                           || g_str_equal (component->type, "ConstantComponent");

  for (const MopKaldiComponent *part = component->parts;
       part && mop_kaldi_stream_is_ok (net->stream); part = part->next)
    x = mop_kaldi_add_component (net, NULL, part, x);
  x = add_context (net, component, x);
  x = mop_kaldi_add (net, name, component->type, &x, ignores_input ? 0 : 1);
  x.source->attrs = component->attrs;
  return x;
}
