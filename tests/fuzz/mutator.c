/* Mutations that keep a file well formed: protobuf by fields, and text by words. Nearly every
 * change of bytes breaks a length or a keyword, and so tests the reader alone; these reach the
 * translators and the passes. */
#include "tests/fuzz/bundle.h"

#include <stdint.h>

#define MAX_DEPTH 16
#define MAX_GROWTH 16
#define N_REMEMBERED 4096
#define CONTEXT_LENGTH 3

enum
{
  VARINT = 0,
  FIXED64 = 1,
  DELIMITED = 2,
  FIXED32 = 5,
};

typedef struct
{
  guint64 tag;
  const guint8 *start, *value, *end;
} Field;

size_t LLVMFuzzerMutate (uint8_t *data, size_t size, size_t max_size);
size_t LLVMFuzzerCustomMutator (uint8_t *data, size_t size, size_t max_size, unsigned int seed);

static gboolean
get_varint (const guint8 **at, const guint8 *end, guint64 *number)
{
  *number = 0;
  for (guint shift = 0; *at < end && shift < 64; shift += 7)
    {
      *number |= (guint64)(**at & 0x7f) << shift;
      if (*(*at)++ < 0x80)
        return TRUE;
    }
  return FALSE;
}

static void
put_varint (GByteArray *out, guint64 number)
{
  for (; number >= 0x80; number >>= 7)
    g_byte_array_append (out, &(guint8){ number | 0x80 }, 1);
  g_byte_array_append (out, &(guint8){ number }, 1);
}

static void
put_range (GByteArray *out, const guint8 *start, const guint8 *end)
{
  g_byte_array_append (out, start, end - start);
}

static gboolean
get_field (const guint8 *at, const guint8 *end, Field *field)
{
  guint64 length;

  field->start = at;
  if (!get_varint (&at, end, &field->tag) || field->tag < 8)
    return FALSE;
  field->value = field->end = at;

  guint type = field->tag % 8;
  if (type == VARINT)
    return get_varint (&field->end, end, &length);
  if (type == FIXED64 || type == FIXED32)
    length = type == FIXED64 ? 8 : 4;
  else if (type != DELIMITED || !get_varint (&field->value, end, &length))
    return FALSE;
  if (length > (guint64)(end - field->value))
    return FALSE;
  field->end = field->value + length;
  return TRUE;
}

/* Favours long fields, as they hold the most. Returns FALSE if these bytes are no message. */
static gboolean
pick_field (GRand *random, const guint8 *at, const guint8 *end, Field *picked)
{
  gint32 total = 0;

  for (Field field; at < end; at = field.end)
    {
      if (!get_field (at, end, &field))
        return FALSE;

      gint32 weight = (gint32)MIN (field.end - field.start, 256);
      total += weight;
      if (g_rand_int_range (random, 0, total) < weight)
        *picked = field;
    }
  return total > 0;
}

static gint64
edgy_number (GRand *random)
{
  gint64 near = g_rand_int_range (random, -3, 12);

  if (g_rand_int_range (random, 0, 4) > 0)
    return near;
  return (gint64)((guint64)(g_rand_boolean (random) ? 1 : -1) << g_rand_int_range (random, 0, 64))
         - g_rand_int_range (random, 0, 2);
}

static void
put_mutated_bytes (GByteArray *out, const guint8 *start, const guint8 *end, gsize growth)
{
  gsize size = end - start, at = out->len;

  put_range (out, start, end);
  g_byte_array_set_size (out, at + size + growth);

  gsize mutated = LLVMFuzzerMutate (out->data + at, size, size + growth);
  g_byte_array_set_size (out, at + (growth ? mutated : size));
}

/* Returns a field or a word that had the same place in an earlier input, or NULL. */
static GBytes *
exchange (guint path, const guint8 *start, const guint8 *end)
{
  static GBytes *remembered[N_REMEMBERED];
  GBytes *earlier = remembered[path % N_REMEMBERED];

  remembered[path % N_REMEMBERED] = g_bytes_new (start, end - start);
  return earlier;
}

static gboolean put_mutated_message (GRand *random, GByteArray *out, const guint8 *start,
                                     const guint8 *end, guint path, guint depth);

static void
put_mutated_value (GRand *random, GByteArray *out, const Field *field, guint path, guint depth)
{
  g_autoptr (GByteArray) value = g_byte_array_new ();
  guint type = field->tag % 8;
  gsize size = field->end - field->value;

  if (type == VARINT)
    put_varint (value, edgy_number (random));
  else if (type != DELIMITED)
    put_mutated_bytes (value, field->value, field->end, 0);
  else if (!put_mutated_message (random, value, field->value, field->end, path, depth + 1))
    {
      /* The size of a tensor's data must agree with its shape, so it mostly stays. */
      gboolean words = size > 0 && size % 8 == 0 && g_rand_boolean (random);

      if (words)
        {
          gint64 number = edgy_number (random);

          put_range (value, field->value, field->end);
          memcpy (value->data + g_rand_int (random) % size / 8 * 8, &number, sizeof number);
        }
      else
        put_mutated_bytes (value, field->value, field->end,
                           size > 0 && g_rand_boolean (random) ? 0 : MAX_GROWTH);
    }

  put_varint (out, field->tag);
  if (type == DELIMITED)
    put_varint (out, value->len);
  g_byte_array_append (out, value->data, value->len);
}

static gboolean
put_mutated_message (GRand *random, GByteArray *out, const guint8 *start, const guint8 *end,
                     guint path, guint depth)
{
  Field field;

  if (depth > MAX_DEPTH || !pick_field (random, start, end, &field))
    return FALSE;

  path = path * 131 + (guint)field.tag;
  g_autoptr (GBytes) other = exchange (path, field.start, field.end);
  enum
  {
    DROP,
    ADD,
    REPLACE,
  } action = g_rand_int_range (random, 0, depth == 0 ? 60 : 10);

  put_range (out, start, action == ADD ? field.end : field.start);
  if (other && (action == ADD || action == REPLACE))
    g_byte_array_append (out, g_bytes_get_data (other, NULL), g_bytes_get_size (other));
  else if (action != DROP)
    put_mutated_value (random, out, &field, path, depth);
  put_range (out, field.end, end);
  return TRUE;
}

static gboolean
is_in_word (guint8 c)
{
  return g_ascii_isalnum (c) || c == '_' || c == '-' || c == '.';
}

/* A number becomes an edgy one, and another word one that has followed the same characters. */
static gboolean
put_mutated_text (GRand *random, GByteArray *out, const guint8 *start, const guint8 *end)
{
  const guint8 *word = start + g_rand_int (random) % MAX (end - start, 1), *after;
  gboolean number = g_rand_boolean (random);
  guint context = 0;

  while (word < end && !(number ? g_ascii_isdigit (*word) : g_ascii_isalpha (*word)))
    word++;
  for (after = word; after < end && is_in_word (*after);)
    after++;
  while (word > start && is_in_word (word[-1]))
    word--;
  for (const guint8 *at = word - MIN (word - start, CONTEXT_LENGTH); at < word; at++)
    context = context * 131 + *at;

  g_autofree char *digits = g_strdup_printf ("%" G_GINT64_FORMAT, edgy_number (random));
  g_autoptr (GBytes) other =
      number ? g_bytes_new (digits, strlen (digits)) : exchange (context, word, after);

  if (!other || word == after)
    return FALSE;
  put_range (out, start, word);
  g_byte_array_append (out, g_bytes_get_data (other, NULL), g_bytes_get_size (other));
  put_range (out, after, end);
  return TRUE;
}

size_t
LLVMFuzzerCustomMutator (uint8_t *data, size_t size, size_t max_size, unsigned int seed)
{
  g_autoptr (GRand) random = g_rand_new_with_seed (seed);
  g_autoptr (GByteArray) out = g_byte_array_new ();
  const char *rest = (const char *)data, *end = rest + size;
  BundledFile file, picked = { 0 };

  for (gint32 n = 1; bundle_next (&rest, end, &file); n++)
    if (g_rand_int_range (random, 0, n) == 0)
      picked = file;
  if (!picked.body || g_rand_int_range (random, 0, 5) == 0)
    return LLVMFuzzerMutate (data, size, max_size);

  const guint8 *body = (const guint8 *)picked.body, *body_end = (const guint8 *)picked.end;
  gboolean is_text = g_utf8_validate_len (picked.body, MIN (body_end - body, 64), NULL);

  put_range (out, data, body);
  if (!put_mutated_message (random, out, body, body_end, 0, 0)
      && !(is_text && g_rand_int_range (random, 0, 4) > 0
           && put_mutated_text (random, out, body, body_end)))
    return LLVMFuzzerMutate (data, size, max_size);
  put_range (out, body_end, data + size);

  size = MIN (out->len, max_size);
  memcpy (data, out->data, size);
  return size;
}
