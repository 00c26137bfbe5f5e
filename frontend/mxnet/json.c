#include "frontend/mxnet/json.h"

#define MAX_TEXT_SIZE ((guint64)256 << 20)
#define MAX_DEPTH 100

/* Returns the closing quote, or the last character. */
static char *
skip_string (char *quote)
{
  char *c = quote;

  while (c[1] && *++c != *quote)
    c += *c == '\\' && c[1];
  return c;
}

/* Returns its last character. Line breaks stay, so that errors keep their places. */
static char *
blank_comment (char *start)
{
  char *closer = start[0] == '/' && start[1] == '*' ? strstr (start + 2, "*/") : NULL;
  char *end =
      closer ? closer + 2 : start + (start[1] == '*' ? strlen (start) : strcspn (start, "\r\n"));

  for (char *c = start; c < end; c++)
    if (*c != '\n')
      *c = ' ';
  return end - 1;
}

/* Readies @text for json-glib, which takes no comments and recurses as deeply as the text nests. */
static gboolean
prepare_text (char *text)
{
  gint64 depth = 0;

  for (char *c = text; *c && depth <= MAX_DEPTH; c++)
    if (*c == '"' || *c == '\'')
      c = skip_string (c);
    else if (*c == '#' || (*c == '/' && (c[1] == '/' || c[1] == '*')))
      c = blank_comment (c);
    else
      depth += (*c == '[' || *c == '{') - (*c == ']' || *c == '}');
  return depth <= MAX_DEPTH;
}

static gboolean
fail_syntax (const GError *failure, GError **error)
{
  g_autoptr (GRegex) place = g_regex_new ("^<data>:(\\d+):(\\d+): (Parse error: )?", 0, 0, NULL);
  g_autofree char *valid = g_utf8_make_valid (failure->message, -1);
  g_autofree char *message =
      g_regex_replace (place, valid, -1, 0, "line \\1, column \\2: ", 0, NULL);

  g_set_error_literal (error, MOP_ERROR, MOP_ERROR_INVALID, message);
  return FALSE;
}

gboolean
mop_json_parse (JsonParser *parser, MopStorage *storage, GError **error)
{
  guint64 size = mop_storage_get_size (storage);
  g_autofree char *text = size <= MAX_TEXT_SIZE ? g_malloc0 (size + 1) : NULL;
  g_autoptr (GError) failure = NULL;

  if (text && !mop_storage_read (storage, 0, size, text, error))
    return FALSE;
  if (text && prepare_text (text))
    return json_parser_load_from_data (parser, text, (gssize)size, &failure)
           || fail_syntax (failure, error);
  g_set_error_literal (error, MOP_ERROR, MOP_ERROR_LIMIT,
                       "a symbol may take 256 MB, and nest 100 deep, at most");
  return FALSE;
}

JsonNode *
mop_json_typed (JsonNode *node, GType type)
{
  return node && json_node_get_value_type (node) == type ? node : NULL;
}

JsonNode *
mop_json_member (JsonNode *object, const char *name, GType type)
{
  return mop_json_typed (object, JSON_TYPE_OBJECT)
             ? mop_json_typed (json_object_get_member (json_node_get_object (object), name), type)
             : NULL;
}

const char *
mop_json_string (JsonNode *object, const char *name)
{
  JsonNode *member = mop_json_member (object, name, G_TYPE_STRING);

  return member ? json_node_get_string (member) : NULL;
}

JsonArray *
mop_json_array (JsonNode *object, const char *name)
{
  JsonNode *member = mop_json_member (object, name, JSON_TYPE_ARRAY);

  return member ? json_node_get_array (member) : NULL;
}

guint64
mop_json_number (JsonNode *array, guint index)
{
  JsonArray *list = mop_json_typed (array, JSON_TYPE_ARRAY) ? json_node_get_array (array) : NULL;
  JsonNode *number = list && index < json_array_get_length (list)
                         ? mop_json_typed (json_array_get_element (list, index), G_TYPE_INT64)
                         : NULL;

  return number ? (guint64)json_node_get_int (number) : G_MAXUINT64;
}
