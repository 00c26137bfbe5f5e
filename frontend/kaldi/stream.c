#include "frontend/kaldi/stream.h"

#include "frontend/common/pages.h"

#define LONGEST_WORD 1024
#define LONGEST_LINE (1 << 20)
#define END_OF_FILE (-1)

typedef struct
{
  guint64 offset, line, line_start;
} Place;

struct _MopKaldiStream
{
  MopRawModel *model;
  MopPages file;
  gboolean binary;

  Place place, start; /* of what comes next, and of what was last read */
  const char *token;  /* the last one, for messages */
  char word[LONGEST_WORD + 1];
};

/* Bytes */

static gint
byte_at (MopKaldiStream *self, guint64 offset)
{
  return self->file.error || offset >= self->file.size ? END_OF_FILE
                                                       : mop_pages_get_byte (&self->file, offset);
}

static gint
peek_byte (MopKaldiStream *self)
{
  return byte_at (self, self->place.offset);
}

static gint
read_byte (MopKaldiStream *self)
{
  gint byte = peek_byte (self);

  self->place.offset += byte != END_OF_FILE;
  if (byte == '\n' || (byte == '\r' && peek_byte (self) != '\n'))
    {
      self->place.line++;
      self->place.line_start = self->place.offset;
    }
  return byte;
}

static gboolean
starts_with (MopKaldiStream *self, const char *bytes, gsize size)
{
  for (gsize i = 0; i < size; i++)
    if (byte_at (self, self->place.offset + i) != (guint8)bytes[i])
      return FALSE;
  return TRUE;
}

static gboolean
ends_line (gint byte)
{
  return byte == END_OF_FILE || byte == '\n' || byte == '\r';
}

/* Moves to the next item. */
static void
skip_space (MopKaldiStream *self)
{
  gboolean in_comment = FALSE;

  for (gint byte; (byte = peek_byte (self)) != END_OF_FILE; read_byte (self))
    {
      in_comment = !ends_line (byte) && (in_comment || (byte == '#' && !self->binary));
      if (!in_comment && !g_ascii_isspace (byte))
        break;
    }
  self->start = self->place;
}

MopKaldiStream *
mop_kaldi_stream_new (MopRawModel *model, MopStorage *storage)
{
  MopKaldiStream *self = g_new0 (MopKaldiStream, 1);

  self->model = model;
  mop_pages_init (&self->file, storage);
  self->binary = starts_with (self, "\0B", 2);
  self->place.offset = self->binary ? 2 : starts_with (self, "\xef\xbb\xbf", 3) ? 3 : 0;
  self->place.line_start = self->place.offset;
  self->place.line = 1;
  return self;
}

void
mop_kaldi_stream_free (MopKaldiStream *self)
{
  mop_pages_clear (&self->file);
  g_free (self);
}

/* Errors */

gboolean
mop_kaldi_stream_is_ok (MopKaldiStream *self)
{
  return !self->file.error;
}

gboolean
mop_kaldi_stream_check (MopKaldiStream *self, GError **error)
{
  return mop_pages_check (&self->file, error);
}

void
mop_kaldi_stream_fail (MopKaldiStream *self, MopError code, const char *format, ...)
{
  va_list arguments;

  if (self->file.error)
    return;
  va_start (arguments, format);
  self->file.error = g_error_new_valist (MOP_ERROR, code, format, arguments);
  va_end (arguments);
  if (self->binary)
    g_prefix_error (&self->file.error,
                    "at byte %" G_GUINT64_FORMAT ", after %s: ", self->start.offset,
                    self->token ? self->token : "the header");
  else
    g_prefix_error (&self->file.error, "line %" G_GUINT64_FORMAT ", column %" G_GUINT64_FORMAT ": ",
                    self->start.line, self->start.offset - self->start.line_start + 1);
}

static void
fail_expecting (MopKaldiStream *self, const char *wanted, const char *found)
{
  if (self->start.offset >= self->file.size)
    mop_kaldi_stream_fail (self, MOP_ERROR_INVALID, "the file ends where %s should be", wanted);
  else if (found && g_str_is_ascii (found) && g_ascii_isprint (*found))
    mop_kaldi_stream_fail (self, MOP_ERROR_INVALID, "expected %s, not '%.40s'", wanted, found);
  else
    mop_kaldi_stream_fail (self, MOP_ERROR_INVALID, "expected %s", wanted);
}

/* Words */

static gboolean
is_bracket (MopKaldiStream *self, gint byte)
{
  return !self->binary && (byte == '[' || byte == ']');
}

/* Reads into the stream's own buffer. */
static const char *
next_word (MopKaldiStream *self)
{
  gsize length = 0;

  skip_space (self);
  for (gint byte;
       length < LONGEST_WORD && (byte = peek_byte (self)) > 0 && !g_ascii_isspace (byte);)
    {
      if (length > 0 && (is_bracket (self, byte) || is_bracket (self, self->word[0])))
        break;
      self->word[length++] = (char)read_byte (self);
    }
  self->word[length] = '\0';
  return self->word;
}

const char *
mop_kaldi_peek_word (MopKaldiStream *self)
{
  next_word (self);
  self->place = self->start;
  return self->word;
}

const char *
mop_kaldi_read_word (MopKaldiStream *self)
{
  const char *word = mop_raw_strdup (self->model, next_word (self));

  if (*word == '\0')
    fail_expecting (self, "a token", NULL);
  if (*word == '<')
    self->token = word;
  if (self->binary)
    read_byte (self);
  return word;
}

gboolean
mop_kaldi_accept (MopKaldiStream *self, const char *word)
{
  return g_str_equal (mop_kaldi_peek_word (self), word) && mop_kaldi_read_word (self);
}

void
mop_kaldi_expect (MopKaldiStream *self, const char *word)
{
  if (!mop_kaldi_accept (self, word))
    fail_expecting (self, word, self->word);
}

void
mop_kaldi_skip_past (MopKaldiStream *self, const char *token)
{
  while (peek_byte (self) != END_OF_FILE
         && (peek_byte (self) != *token || !starts_with (self, token, strlen (token))))
    read_byte (self);
  mop_kaldi_expect (self, token);
}

const char *
mop_kaldi_read_line (MopKaldiStream *self)
{
  g_autoptr (GString) line = g_string_new (NULL);

  skip_space (self);
  while (!ends_line (peek_byte (self)) && line->len < LONGEST_LINE)
    g_string_append_c (line, (char)read_byte (self));
  if (line->len == LONGEST_LINE)
    mop_kaldi_stream_fail (self, MOP_ERROR_LIMIT, "a line is past the limit of %d bytes",
                           LONGEST_LINE);
  return mop_raw_strdup (self->model, line->str);
}

MopKaldiNext
mop_kaldi_peek (MopKaldiStream *self)
{
  skip_space (self);

  gint first = peek_byte (self), second = byte_at (self, self->place.offset + 1);

  if (first == END_OF_FILE || first == '<')
    return first == '<' ? MOP_KALDI_TOKEN : MOP_KALDI_END;
  if (self->binary ? second == 'M' || second == 'V' : first == '[')
    return self->binary && !g_ascii_isupper (first) ? MOP_KALDI_NUMBER : MOP_KALDI_ARRAY;
  return first == 'T' || first == 'F' ? MOP_KALDI_TRUTH : MOP_KALDI_NUMBER;
}

/* Numbers */

static guint64
read_bits (MopKaldiStream *self, guint size)
{
  guint64 bits = 0;

  if (size > self->file.size - self->place.offset)
    mop_kaldi_stream_fail (self, MOP_ERROR_INVALID, "the file ends inside a number");
  for (guint i = 0; i < size; i++)
    bits |= (guint64)(guint8)read_byte (self) << 8 * i;
  return self->file.error ? 0 : bits;
}

/* A binary number starts with its size. */
static guint
read_size (MopKaldiStream *self, guint largest)
{
  self->start = self->place;

  gint size = read_byte (self);

  if (size != sizeof (gint32) && size != (gint)largest)
    fail_expecting (self, "a number", NULL);
  return self->file.error ? 0 : size;
}

static gint64
parse_int (MopKaldiStream *self, const char *text)
{
  gint64 number = 0;

  if (!g_ascii_string_to_signed (text, 10, G_MININT32, G_MAXINT32, &number, NULL))
    fail_expecting (self, "an integer", text);
  return number;
}

static gdouble
parse_float (MopKaldiStream *self, const char *text)
{
  char *end;
  gdouble number = g_ascii_strtod (text, &end);

  if (end == text || *end != '\0')
    fail_expecting (self, "a number", text);
  return number;
}

gint64
mop_kaldi_read_int (MopKaldiStream *self)
{
  return self->binary ? (gint32)read_bits (self, read_size (self, sizeof (gint32)))
                      : parse_int (self, next_word (self));
}

gdouble
mop_kaldi_read_float (MopKaldiStream *self)
{
  if (!self->binary)
    return (gfloat)parse_float (self, next_word (self));

  guint size = read_size (self, sizeof (gdouble));
  union
  {
    guint64 bits;
    gfloat single;
    gdouble twice;
  } number = { read_bits (self, size) };

  return size == sizeof (gfloat) ? number.single : number.twice;
}

gboolean
mop_kaldi_read_truth (MopKaldiStream *self)
{
  skip_space (self);
  return read_byte (self) == 'T';
}

/* Lists */

static gboolean
has_entry (MopKaldiStream *self)
{
  return !g_str_equal (next_word (self), "]") && !self->file.error;
}

MopInts
mop_kaldi_read_ints (MopKaldiStream *self, guint width)
{
  g_autoptr (GArray) list = g_array_new (FALSE, FALSE, sizeof (gint64));

  if (self->binary)
    for (gint64 left = mop_kaldi_read_int (self) * width; left > 0 && !self->file.error; left--)
      g_array_append_vals (list, &(gint64){ (gint32)read_bits (self, sizeof (gint32)) }, 1);
  else
    for (mop_kaldi_expect (self, "["); has_entry (self);)
      {
        g_auto (GStrv) parts = g_strsplit (self->word, ",", (gint)width);

        if (g_strv_length (parts) != width)
          fail_expecting (self, width == 1 ? "an integer" : "a pair of integers", self->word);
        for (guint i = 0; i < width && !self->file.error; i++)
          g_array_append_vals (list, &(gint64){ parse_int (self, parts[i]) }, 1);
      }
  return self->file.error
             ? MOP_NO_INTS
             : (MopInts){ mop_raw_memdup (self->model, list->data, list->len * sizeof (gint64)),
                          list->len };
}

static MopTensor *
store (MopKaldiStream *self, MopDType dtype, MopInts shape, MopStorage *storage, guint64 offset,
       guint64 size)
{
  g_autoptr (GError) error = NULL;
  g_autoptr (MopTensor) tensor =
      self->file.error ? NULL : mop_tensor_new_stored (dtype, shape, storage, offset, size, &error);

  if (error)
    mop_kaldi_stream_fail (self, MOP_ERROR_INVALID, "%s", error->message);
  return mop_tensor_cast (tensor, MOP_F32);
}

static MopTensor *
read_binary_array (MopKaldiStream *self)
{
  const char *kind = mop_kaldi_read_word (self);
  MopDType dtype = *kind == 'D' ? MOP_F64 : MOP_F32;
  gint64 sizes[2];
  MopInts shape = { sizes, g_str_has_suffix (kind, "M") ? 2 : 1 };
  guint64 size = mop_dtype_size (dtype), offset;

  if (!g_strv_contains ((const char *const[]){ "FM", "FV", "DM", "DV", NULL }, kind))
    fail_expecting (self, "a vector or an uncompressed matrix", kind);
  for (guint i = 0; i < shape.n; i++)
    size *= sizes[i] = mop_kaldi_read_int (self);
  offset = self->place.offset;
  self->place.offset += MIN (size, self->file.size - offset);
  return store (self, dtype, shape, self->file.storage, offset, size);
}

/* Each line holds a row. */
static MopTensor *
read_text_array (MopKaldiStream *self)
{
  g_autoptr (GArray) numbers = g_array_new (FALSE, FALSE, sizeof (gfloat));
  guint64 line = 0, n_rows = 0, width = 0;

  for (mop_kaldi_expect (self, "["); has_entry (self); line = self->start.line)
    {
      if (self->start.line != line && ++n_rows == 2)
        width = numbers->len;
      if (self->start.line != line && numbers->len != (n_rows - 1) * width)
        break;
      g_array_append_vals (numbers, &(gfloat){ (gfloat)parse_float (self, self->word) }, 1);
    }
  if (n_rows > 1 && (numbers->len != n_rows * width || !g_str_equal (self->word, "]")))
    mop_kaldi_stream_fail (
        self, MOP_ERROR_INVALID,
        "the row before this does not have the %" G_GUINT64_FORMAT " numbers of the first", width);

  gsize count;
  gpointer data = g_array_steal (numbers, &count);
  g_autoptr (GBytes) bytes =
      g_bytes_new_take (g_realloc (data, count * sizeof (gfloat)), count * sizeof (gfloat));
  g_autoptr (MopStorage) storage =
      mop_storage_new_for_bytes (mop_storage_get_name (self->file.storage), bytes);

  return store (self, MOP_F32, n_rows > 1 ? MOP_INTS (n_rows, width) : MOP_INTS (count), storage, 0,
                count * sizeof (gfloat));
}

MopTensor *
mop_kaldi_read_array (MopKaldiStream *self)
{
  return self->binary ? read_binary_array (self) : read_text_array (self);
}
