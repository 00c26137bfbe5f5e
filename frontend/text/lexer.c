#include "frontend/text/lexer.h"

#include "serializer/text/syntax.h"

#define BYTE_ORDER_MARK "\xef\xbb\xbf"

/* A line ends in LF, CRLF or CR. */
static gboolean
ends_line (const MopLexer *self, const char *c)
{
  return *c == '\n' || (*c == '\r' && (c + 1 == self->end || c[1] != '\n'));
}

gboolean
mop_lexer_fail_with (MopLexer *self, const char *at, GError *error)
{
  gsize line = 1, column = 1;

  if (self->error != NULL)
    {
      g_error_free (error);
      return FALSE;
    }
  for (const char *c = self->start; c < at; c++)
    if (ends_line (self, c))
      line++, column = 1;
    else if ((*c & 0xc0) != 0x80) /* not the continuation of a UTF-8 character */
      column++;

  g_propagate_prefixed_error (&self->error, error, "line %zu, column %zu: ", line, column);
  self->cursor = self->end;
  self->token = self->next = (MopToken){ .at = self->end };
  return FALSE;
}

gboolean
mop_lexer_fail (MopLexer *self, const char *at, const char *format, ...)
{
  va_list arguments;

  va_start (arguments, format);
  GError *error = g_error_new_valist (MOP_ERROR, MOP_ERROR_INVALID, format, arguments);
  va_end (arguments);
  return mop_lexer_fail_with (self, at, error);
}

gboolean
mop_lexer_unexpected (MopLexer *self, const char *what)
{
  const char *at = self->token.at, *end = at;

  if (self->token.kind == MOP_TOKEN_END)
    return mop_lexer_fail (self, at, "expected %s, found the end of the text", what);

  while (end < self->next.at && end - at < 40 && !g_ascii_isspace (*end))
    end++;
  g_autofree char *found = g_utf8_make_valid (at, end - at);
  return mop_lexer_fail (self, at, "expected %s, found '%s'", what, found);
}

/* The character @ahead places from the cursor, or 0 past the end. */
static char
peek (const MopLexer *self, gssize ahead)
{
  return self->end - self->cursor > ahead ? self->cursor[ahead] : '\0';
}

static void
skip_blanks (MopLexer *self)
{
  gboolean in_comment = FALSE;

  for (; self->cursor < self->end; self->cursor++)
    {
      in_comment = *self->cursor == '#' || (in_comment && !ends_line (self, self->cursor));
      if (!in_comment && !g_ascii_isspace (*self->cursor))
        break;
    }
}

static const char *
keep_since (MopLexer *self, const char *start)
{
  return g_string_chunk_insert_len (self->strings, start, self->cursor - start);
}

static const char *
scan_word (MopLexer *self)
{
  const char *start = self->cursor;

  while (mop_text_continues_word (peek (self, 0)))
    self->cursor++;
  return keep_since (self, start);
}

/* Takes all that looks like part of a number; whoever wants its value checks the spelling. */
static const char *
scan_number (MopLexer *self)
{
  const char *start = self->cursor++;

  for (char c; (c = peek (self, 0)) != '\0'; self->cursor++)
    {
      gboolean is_exponent_sign =
          (c == '-' || c == '+') && g_ascii_tolower (self->cursor[-1]) == 'e';

      if (!g_ascii_isalnum (c) && !is_exponent_sign && (c != '.' || peek (self, 1) == '.'))
        break;
    }
  return keep_since (self, start);
}

/* Reads the escape at the cursor. Returns 0 if it is none. */
static char
scan_escape (MopLexer *self)
{
  static const char letters[] = "nrt\"\\", meanings[] = "\n\r\t\"\\";
  const char *letter = memchr (letters, peek (self, 1), sizeof letters - 1);
  gint high = g_ascii_xdigit_value (peek (self, 2)), low = g_ascii_xdigit_value (peek (self, 3));

  if (letter != NULL)
    {
      self->cursor += 2;
      return meanings[letter - letters];
    }
  if (peek (self, 1) != 'x' || high < 0 || low < 0)
    return '\0';
  self->cursor += 4;
  return (char)(high * 16 + low);
}

static const char *
scan_string (MopLexer *self)
{
  const char *start = self->cursor++;

  g_string_truncate (self->scratch, 0);
  while (self->error == NULL && peek (self, 0) != '"')
    {
      const char *at = self->cursor;
      char c = peek (self, 0);

      if (c == '\0' || c == '\n')
        mop_lexer_fail (self, start, "this string has no closing quote on its line");
      else if (c != '\\')
        g_string_append_c (self->scratch, *self->cursor++);
      else if ((c = scan_escape (self)) != '\0')
        g_string_append_c (self->scratch, c);
      else
        mop_lexer_fail (self, at, "the escapes are \\n, \\r, \\t, \\\", \\\\ and \\x01 to \\xff");
    }
  if (self->error == NULL)
    self->cursor++;
  return g_string_chunk_insert (self->strings, self->scratch->str);
}

static const char *
scan_tag (MopLexer *self)
{
  if (peek (self, 0) != '%')
    return NULL;
  if (!mop_text_continues_word (peek (self, 1)))
    {
      mop_lexer_fail (self, self->cursor, "'%%' must be followed by digits or letters");
      return NULL;
    }
  self->cursor++;
  return scan_word (self);
}

static gint
scan_mark (MopLexer *self)
{
  char c = *self->cursor;

  if (c == '.' && peek (self, 1) == '.')
    {
      gboolean three = peek (self, 2) == '.';

      self->cursor += three ? 3 : 2;
      return three ? MOP_TOKEN_ELLIPSIS : MOP_TOKEN_DOTS;
    }
  if (c != '\0' && strchr ("()[]{},:=?", c) != NULL)
    return *self->cursor++;
  if (g_ascii_isgraph (c))
    return mop_lexer_fail (self, self->cursor, "unexpected '%c'", c);
  return mop_lexer_fail (self, self->cursor, "unexpected byte 0x%02x outside quotes", (guchar)c);
}

static MopToken
scan (MopLexer *self)
{
  skip_blanks (self);

  MopToken token = { .at = self->cursor };
  char c = peek (self, 0);

  if (self->cursor == self->end)
    return token;

  if (g_ascii_isdigit (c) || c == '-' || c == '+' || (c == '.' && g_ascii_isdigit (peek (self, 1))))
    {
      token.kind = MOP_TOKEN_NUMBER;
      token.text = scan_number (self);
    }
  else if (c == '"' || mop_text_starts_word (c))
    {
      token.kind = c == '"' ? MOP_TOKEN_STRING : MOP_TOKEN_WORD;
      token.text = c == '"' ? scan_string (self) : scan_word (self);
      token.tag = scan_tag (self);
    }
  else if (c == '%')
    {
      token.kind = MOP_TOKEN_TAG;
      token.tag = scan_tag (self);
    }
  else
    token.kind = scan_mark (self);

  return self->error == NULL ? token : (MopToken){ .at = self->end };
}

MopToken
mop_lexer_take (MopLexer *self)
{
  MopToken taken = self->token;

  self->token = self->next;
  self->next = scan (self);
  return taken;
}

gboolean
mop_lexer_accept (MopLexer *self, gint kind)
{
  if (self->token.kind != kind)
    return FALSE;
  mop_lexer_take (self);
  return TRUE;
}

gboolean
mop_lexer_accept_word (MopLexer *self, const char *word)
{
  return self->token.tag == NULL && g_strcmp0 (self->token.text, word) == 0
         && mop_lexer_accept (self, MOP_TOKEN_WORD);
}

gboolean
mop_lexer_expect (MopLexer *self, char mark)
{
  return mop_lexer_accept (self, mark)
         || mop_lexer_unexpected (self, (char[]){ '\'', mark, '\'', '\0' });
}

gboolean
mop_lexer_next_item (MopLexer *self, gsize index, char closing)
{
  if (index > 0 && self->token.kind != closing && !mop_lexer_accept (self, ','))
    {
      g_autofree char *what = g_strdup_printf ("',' or '%c'", closing);

      return mop_lexer_unexpected (self, what);
    }
  return !mop_lexer_accept (self, closing) && self->error == NULL;
}

void
mop_lexer_init (MopLexer *self, const char *text, gsize length)
{
  gsize mark = strlen (BYTE_ORDER_MARK);
  const char *start = length >= mark && !memcmp (text, BYTE_ORDER_MARK, mark) ? text + mark : text;

  *self = (MopLexer){
    .start = start,
    .cursor = start,
    .end = text + length,
    .strings = g_string_chunk_new (4096),
    .scratch = g_string_new (NULL),
  };
  mop_lexer_take (self);
  mop_lexer_take (self);
}

void
mop_lexer_clear (MopLexer *self)
{
  g_clear_error (&self->error);
  g_string_chunk_free (self->strings);
  g_string_free (self->scratch, TRUE);
}
