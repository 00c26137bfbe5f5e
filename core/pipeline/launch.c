/* line     = chain+
 * chain    = end ("!" end)*
 * end      = kind (property "=" value)*  |  name "." [pad]  |  type
 *
 * Links are made once the whole line is read, since a name may be used before it is given.
 */
#include "core/pipeline/launch.h"

#include "core/pipeline/hints.h"
#include "core/pipeline/plugin.h"
#include "core/pipeline/private.h"
#include "core/pipeline/registry.h"
#include "core/words/printable.h"
#include "core/words/suggest.h"

#define SPACES " \t\n\r\f\v"
#define NAME_CHARACTERS G_CSET_a_2_z G_CSET_A_2_Z G_CSET_DIGITS "-_"

typedef struct
{
  const char *at;
  gboolean linked;     /* to the end before it */
  MopElement *element; /* NULL for a reference, until that is resolved */
  char *name, *pad;    /* of a reference */
  MopPad *input;       /* once it is linked */
} End;

typedef struct
{
  const char *at;
  const char *fault;
  GError *error;
  GArray *ends;
  MopPipeline *pipeline;
} Parser;

static void
end_clear (gpointer data)
{
  End *end = data;

  g_clear_object (&end->element);
  g_free (end->name);
  g_free (end->pad);
}

/* Places the error that a callee has set, if it failed. */
static gboolean
blame (Parser *p, const char *at, gboolean succeeded)
{
  if (!succeeded)
    p->fault = at;
  return succeeded;
}

G_GNUC_PRINTF (3, 4)
static gboolean
fail (Parser *p, const char *at, const char *format, ...)
{
  va_list arguments;

  va_start (arguments, format);
  p->error = g_error_new_valist (MOP_ERROR, MOP_ERROR_USAGE, format, arguments);
  va_end (arguments);
  return blame (p, at, FALSE);
}

/* Words */

static const char *
skip_spaces (const char *at)
{
  for (;;)
    {
      at += strspn (at, SPACES);
      if (!g_str_has_prefix (at, "\\\n") && !g_str_has_prefix (at, "\\\r\n"))
        return at;
      at++;
    }
}

/* The "=" of the property that is set at @at, or NULL. */
static const char *
find_equals (const char *at)
{
  gsize length = strspn (at, NAME_CHARACTERS);
  const char *next = skip_spaces (at + length);

  return length > 0 && *next == '=' ? next : NULL;
}

/* Reads $'...', in which a backslash starts one of C's escapes, and stops on the last quote. */
static gboolean
read_escaped (Parser *p, GString *value)
{
  const char *open = p->at;

  for (p->at += 2; *p->at != '\''; p->at++)
    if (!*p->at)
      return fail (p, open, "this quote is never closed");
    else if (*p->at == '\\' && p->at[1] && !strchr ("01234567bfnrtv\\'\"", *++p->at))
      return fail (p, p->at - 1, "this escape is not known; give the byte in octal, as in \\033");

  g_autofree char *escaped = g_strndup (open + 2, p->at - open - 2);
  g_autofree char *text = g_strcompress (escaped);

  g_string_append (value, text);
  return TRUE;
}

/* Quotes as a shell does: nothing is special in '', and a backslash takes the next character
 * literally, which in "" it does only for a quote or a backslash. */
static gboolean
read_value (Parser *p, GString *value)
{
  const char *open = NULL;

  for (; *p->at && (open || !g_ascii_isspace (*p->at)); p->at++)
    {
      char c = p->at[0], next = p->at[1];

      if (!open && c == '$' && next == '\'')
        {
          if (!read_escaped (p, value))
            return FALSE;
        }
      else if (open ? c == *open : c == '"' || c == '\'')
        open = open ? NULL : p->at;
      else if (c == '\\' && next && (!open || (*open == '"' && strchr ("\"\\", next))))
        g_string_append_c (value, *++p->at);
      else
        g_string_append_c (value, c);
    }
  return !open || fail (p, open, "this quote is never closed");
}

/* Ends */

static gboolean
read_properties (Parser *p, MopElement *element)
{
  for (const char *equals; (equals = find_equals (p->at = skip_spaces (p->at)));)
    {
      const char *at = p->at;
      g_autofree char *property = g_strndup (at, strspn (at, NAME_CHARACTERS));
      g_autoptr (GString) value = g_string_new (NULL);
      const char *hint = mop_hint_for_property (element, property);

      if (hint)
        return fail (p, at, "%s has no property '%s'; %s", MOP_ELEMENT_GET_CLASS (element)->name,
                     property, hint);
      p->at = skip_spaces (equals + 1);
      if (p->at > equals + 1 && (*p->at == '!' || find_equals (p->at)))
        return fail (p, at, "'%s' has no value", property);
      if (!read_value (p, value)
          || !blame (p, at, mop_element_set_from_string (element, property, value->str, &p->error)))
        return FALSE;
    }
  return TRUE;
}

static gboolean
read_filter (Parser *p, End *end, const char *type)
{
  if (!mop_pad_types_parse (type))
    return fail (
        p, end->at,
        "'%s' is neither an element nor one of the types model/file, graph/front, graph/middle, "
        "graph/back and graph/onnx",
        type);
  end->element = mop_element_make ("capsfilter", &p->error);
  return blame (p, end->at,
                end->element
                    && mop_element_set_from_string (end->element, "caps", type, &p->error));
}

static gboolean
read_end (Parser *p, End *end)
{
  g_autofree char *word = g_strndup (p->at, strcspn (p->at, SPACES "!"));
  const char *dot = strchr (word, '.');

  if (!*word)
    return fail (p, p->at,
                 *p->at ? "an element must come before this '!'" : "an element is missing");
  if (find_equals (p->at))
    return fail (p, p->at, "'%s' must follow the element that it is for", word);

  g_autofree char *hint = mop_element_find_kind (word) ? NULL : mop_hint_for_element (word);

  if (hint)
    return fail (p, p->at, "there is no element '%s'; %s", word, hint);
  p->at += strlen (word);
  if (strchr (word, '/') || g_str_equal (word, "graph"))
    return read_filter (p, end, word);
  if (dot)
    {
      end->name = g_strndup (word, dot - word);
      end->pad = dot[1] ? g_strdup (dot + 1) : NULL;
      return TRUE;
    }
  end->element = mop_element_make (word, &p->error);
  return blame (p, end->at, end->element != NULL) && read_properties (p, end->element);
}

static gboolean
read_line (Parser *p)
{
  gboolean linked = FALSE;

  do
    {
      End end = { .at = p->at = skip_spaces (p->at), .linked = linked };
      gboolean read = read_end (p, &end);

      g_array_append_val (p->ends, end);
      if (!read)
        return FALSE;
      if (end.element && !blame (p, end.at, mop_pipeline_add (p->pipeline, end.element, &p->error)))
        return FALSE;
      p->at = skip_spaces (p->at);
      linked = *p->at == '!';
      p->at += linked;
    }
  while (linked || *p->at);
  return TRUE;
}

/* Links */

static gboolean
resolve (Parser *p, End *end, gboolean is_linked)
{
  GPtrArray *elements = mop_pipeline_get_elements (p->pipeline);
  g_autoptr (GPtrArray) names = g_ptr_array_new ();

  if (g_set_object (&end->element, mop_pipeline_get_by_name (p->pipeline, end->name)))
    return is_linked || fail (p, end->at, "'%s.' is linked to nothing", end->name);
  if (!is_linked && end->pad)
    return fail (p, end->at,
                 "'%s.%s' is not an element; a path goes in location=, quoted if need be",
                 end->name, end->pad);

  for (guint i = 0; i < elements->len; i++)
    g_ptr_array_add (names, (gpointer)mop_element_get_name (elements->pdata[i]));
  g_autofree char *hint = mop_suggest (end->name, (const char *const *)names->pdata, names->len);
  return fail (p, end->at, "no element is named '%s'%s", end->name, hint);
}

static MopPad *
find_pad (Parser *p, const End *end, MopPadDirection direction)
{
  const char *usual = direction == MOP_PAD_SRC ? "src" : "sink";
  const char *side = direction == MOP_PAD_SRC ? "output" : "input";
  const char *element = mop_element_get_name (end->element);
  MopPad *pad = mop_element_get_pad (end->element, end->pad ? end->pad : usual);

  if (pad && mop_pad_get_direction (pad) == direction)
    return pad;
  if (end->pad)
    fail (p, end->at, "%s has no %s pad '%s'", element, side, end->pad);
  else
    fail (p, end->at, "%s has no %s to link", element, side);
  return NULL;
}

static gboolean
link_ends (Parser *p)
{
  End *ends = (End *)p->ends->data;
  guint n = p->ends->len;

  for (guint i = 0; i < n; i++)
    if (ends[i].name && !resolve (p, &ends[i], ends[i].linked || (i + 1 < n && ends[i + 1].linked)))
      return FALSE;

  for (guint i = 1; i < n; i++)
    if (ends[i].linked)
      {
        MopPad *src = find_pad (p, &ends[i - 1], MOP_PAD_SRC);
        MopPad *sink = ends[i].input = src ? find_pad (p, &ends[i], MOP_PAD_SINK) : NULL;

        if (!sink || !blame (p, ends[i].at, mop_pad_link (src, sink, &p->error)))
          return FALSE;
      }

  /* Only now is it known what reaches a branch that was linked before its tee was. */
  for (guint i = 1; i < n; i++)
    {
      MopPad *sink = ends[i].input;

      if (sink
          && !blame (p, ends[i].at, mop_pad_check_link (mop_pad_get_peer (sink), sink, &p->error)))
        return FALSE;
    }
  return TRUE;
}

static gsize
column_of (const char *line, const char *at)
{
  gsize column = 1;

  for (; line < at; line++)
    column += (*line & 0xc0) != 0x80;
  return column;
}

MopPipeline *
mop_parse_launch_full (const char *line, gssize *fault, GError **error)
{
  g_return_val_if_fail (line != NULL, NULL);

  g_autoptr (MopPipeline) pipeline = mop_pipeline_new ();
  g_autoptr (GArray) ends = g_array_new (FALSE, FALSE, sizeof (End));
  Parser p = { .at = line, .ends = ends, .pipeline = pipeline };

  g_array_set_clear_func (ends, end_clear);
  if (mop_plugin_load_default (&p.error) && read_line (&p) && link_ends (&p))
    return g_steal_pointer (&pipeline);

  if (fault)
    *fault = p.fault ? p.fault - line : -1;
  if (p.fault)
    g_prefix_error (&p.error, "column %" G_GSIZE_FORMAT ": ", column_of (line, p.fault));
  g_propagate_error (error, p.error);
  return NULL;
}

MopPipeline *
mop_parse_launch (const char *line, GError **error)
{
  return mop_parse_launch_full (line, NULL, error);
}

MopPipeline *
mop_parse_launchv (const char *const *argv, GError **error)
{
  g_autofree char *line = mop_launch_join (argv);

  return mop_parse_launch (line, error);
}

char *
mop_launch_quote (const char *value)
{
  gboolean is_plain = *value && value[strspn (value, NAME_CHARACTERS "./,:+@%")] == '\0';
  g_autofree char *printable = mop_printable (value);

  if (g_str_equal (printable, value))
    return is_plain ? g_strdup (value) : g_shell_quote (value);

  g_autofree char *escaped = g_strescape (value, NULL);
  GString *quoted = g_string_new (escaped);

  g_string_replace (quoted, "'", "\\'", 0);
  return g_string_free (g_string_append_c (g_string_prepend (quoted, "$'"), '\''), FALSE);
}

static void
append_word (GString *line, const char *word)
{
  gsize start = strspn (word, NAME_CHARACTERS) + 1;

  if (start == 1 || word[start - 1] != '=')
    {
      g_string_append (line, word);
      return;
    }

  gsize length = strlen (word + start);
  gboolean is_quoted = length >= 2 && word[start] == '"' && g_str_has_suffix (word, "\"");
  g_autofree char *value = g_strndup (word + start + is_quoted, length - (is_quoted ? 2 : 0));
  g_autofree char *quoted = mop_launch_quote (value);

  g_string_append (g_string_append_len (line, word, (gssize)start), quoted);
}

char *
mop_launch_join (const char *const *argv)
{
  g_return_val_if_fail (argv != NULL, NULL);

  GString *line = g_string_new (NULL);

  for (guint i = 0; argv[i]; i++)
    append_word (i ? g_string_append_c (line, ' ') : line, argv[i]);
  return g_string_free (line, FALSE);
}
