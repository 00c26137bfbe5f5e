#include "frontend/common/proto/lexer.h"

#define BYTE_ORDER_MARK "\xef\xbb\xbf"
/* The longest escape: \UXXXXXXXX. */
#define LOOKAHEAD 10

void
mop_proto_lexer_fail (MopProtoLexer *self, MopError code, const char *format, ...)
{
  g_autofree char *cause = NULL;
  va_list args;

  va_start (args, format);
  cause = g_strdup_vprintf (format, args);
  va_end (args);

  if (!self->error)
    self->error = g_error_new (MOP_ERROR, code,
                               "line %" G_GUINT64_FORMAT ", column %" G_GUINT64_FORMAT ": %s",
                               self->place.line, self->place.column, cause);
  self->token = MOP_PROTO_END;
  self->next = self->end;
}

static guint64
get_offset (const MopProtoLexer *self)
{
  return self->end_offset - (self->end - self->next);
}

static void
mark_place (MopProtoLexer *self)
{
  self->place = (MopProtoPlace){ self->line, get_offset (self) - self->line_offset + 1 };
}

/* NULs follow the window, so that looking ahead needs no check. */
static void
slide_window (MopProtoLexer *self)
{
  guint64 offset = get_offset (self), total = mop_storage_get_size (self->storage);
  gsize size = MIN (total - offset, MOP_PROTO_WINDOW_SIZE);

  if (self->error || self->end_offset == total)
    return;
  if (!mop_storage_read (self->storage, offset, size, self->window, &self->error))
    size = 0;
  memset (self->window + size, 0, LOOKAHEAD);
  self->next = self->window;
  self->end = self->window + size;
  self->end_offset = offset + size;
}

/* The next byte, or -1 at the end. LOOKAHEAD bytes may then be read. */
static inline int
peek (MopProtoLexer *self)
{
  if (G_UNLIKELY (self->end - self->next < LOOKAHEAD))
    slide_window (self);
  return self->next < self->end ? *self->next : -1;
}

static void
skip_blanks (MopProtoLexer *self)
{
  gboolean in_comment = FALSE;

  for (int c; (c = peek (self)) >= 0; self->next++)
    if (c == '\n' || (c == '\r' && self->next[1] != '\n'))
      {
        in_comment = FALSE;
        self->line++;
        self->line_offset = get_offset (self) + 1;
      }
    else if (c == '#')
      in_comment = TRUE;
    else if (!in_comment && !g_ascii_isspace (c) && c != '\v')
      return;
}

static inline gboolean
is_in_word (int c)
{
  return c > 0 && (g_ascii_isalnum (c) || c == '_' || c == '.' || c == '-' || c == '+' || c == '/');
}

static void
take_word (MopProtoLexer *self)
{
  gsize length = 0;

  self->token = MOP_PROTO_WORD;
  while (length < MOP_PROTO_MAX_WORD && is_in_word (peek (self)))
    {
      self->word[length++] = (char)*self->next++;
      if (length == 1 && self->word[0] == '-')
        skip_blanks (self);
    }
  self->word[length] = '\0';
  if (is_in_word (peek (self)))
    mop_proto_lexer_fail (self, MOP_ERROR_LIMIT, "a name or number has over %d characters",
                          MOP_PROTO_MAX_WORD);
}

void
mop_proto_lexer_advance (MopProtoLexer *self)
{
  int c;

  skip_blanks (self);
  mark_place (self);
  c = peek (self);
  if (c < 0)
    self->token = MOP_PROTO_END;
  else if (is_in_word (c))
    take_word (self);
  else if (c == '"' || c == '\'')
    self->token = MOP_PROTO_STRING;
  else if (c != '\0' && strchr (":{}<>[],;", c))
    self->token = *self->next++;
  else if (g_ascii_isgraph (c))
    mop_proto_lexer_fail (self, MOP_ERROR_INVALID, "unexpected '%c'", c);
  else
    mop_proto_lexer_fail (self, MOP_ERROR_INVALID, "unexpected byte 0x%02x", c);
}

/* Strings */

/* Takes up to @most digits, and says how many there were. */
static inline guint
take_digits (MopProtoLexer *self, int base, guint most, guint32 *value)
{
  guint n = 0;

  for (*value = 0; n < most; n++, self->next++)
    {
      int digit = base == 8 ? *self->next - '0' : g_ascii_xdigit_value ((char)*self->next);

      if (digit < 0 || digit >= base)
        break;
      *value = *value * base + digit;
    }
  return n;
}

static gboolean
take_code_point (MopProtoLexer *self, guint n_digits, GString *out)
{
  guint32 value, low;

  if (take_digits (self, 16, n_digits, &value) != n_digits)
    return FALSE;
  if (value >> 10 == 0xd800 >> 10 && peek (self) == '\\' && self->next[1] == 'u')
    {
      self->next += 2;
      if (take_digits (self, 16, 4, &low) != 4 || low >> 10 != 0xdc00 >> 10)
        return FALSE;
      value = 0x10000 + ((value & 0x3ff) << 10 | (low & 0x3ff));
    }
  if (!g_unichar_validate (value))
    return FALSE;
  g_string_append_unichar (out, value);
  return TRUE;
}

/* What follows a backslash. */
static inline gboolean
take_escape (MopProtoLexer *self, GString *out)
{
  static const char letters[] = "abfnrtv\\?'\"", meanings[] = "\a\b\f\n\r\t\v\\?'\"";
  int c = *self->next;
  const char *letter;
  guint32 value;

  if (take_digits (self, 8, 3, &value) > 0)
    {
      g_string_append_c (out, (char)value);
      return value <= G_MAXUINT8;
    }
  if (c == '\0')
    return FALSE;
  self->next++;
  if (c == 'u' || c == 'U')
    return take_code_point (self, c == 'u' ? 4 : 8, out);
  if ((c == 'x' || c == 'X') && take_digits (self, 16, 2, &value) > 0)
    g_string_append_c (out, (char)value);
  else if ((letter = strchr (letters, c)))
    g_string_append_c (out, meanings[letter - letters]);
  else
    return FALSE;
  return TRUE;
}

static void
take_quoted (MopProtoLexer *self, GString *out)
{
  int quote = *self->next++, c;

  while ((c = peek (self)) != quote)
    {
      if (c < 0 || c == '\n')
        {
          mop_proto_lexer_fail (self, MOP_ERROR_INVALID, "this string has no closing quote");
          return;
        }
      self->next++;
      if (c != '\\')
        g_string_append_c (out, (char)c);
      else if (!take_escape (self, out))
        mop_proto_lexer_fail (self, MOP_ERROR_INVALID, "this string has an invalid escape");
    }
  self->next++;
}

void
mop_proto_lexer_take_string (MopProtoLexer *self, GString *out)
{
  while (self->token == MOP_PROTO_STRING)
    {
      take_quoted (self, out);
      mop_proto_lexer_advance (self);
    }
}

void
mop_proto_lexer_init (MopProtoLexer *self, MopStorage *storage)
{
  *self = (MopProtoLexer){ .storage = storage, .line = 1 };
  self->next = self->end = self->window = g_malloc (MOP_PROTO_WINDOW_SIZE + LOOKAHEAD);
  if (peek (self) >= 0 && g_str_has_prefix ((const char *)self->next, BYTE_ORDER_MARK))
    self->next += self->line_offset = strlen (BYTE_ORDER_MARK);
  mop_proto_lexer_advance (self);
}

void
mop_proto_lexer_clear (MopProtoLexer *self)
{
  g_clear_error (&self->error);
  g_clear_pointer (&self->window, g_free);
}
