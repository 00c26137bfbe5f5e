#include "frontend/text/literals.h"

#include <errno.h>
#include <math.h>

/* Scalars */

static gint64
read_integer_in (MopLexer *lexer, gint64 min, gint64 max)
{
  gint64 number = 0;

  if (lexer->token.kind == MOP_TOKEN_NUMBER
      && g_ascii_string_to_signed (lexer->token.text, 10, min, max, &number, NULL))
    mop_lexer_take (lexer);
  else
    {
      g_autofree char *what =
          g_strdup_printf ("an integer from %" G_GINT64_FORMAT " to %" G_GINT64_FORMAT, min, max);

      mop_lexer_unexpected (lexer, min == G_MININT64 ? "a 64-bit integer" : what);
    }
  return number;
}

/* Reads an unsigned number of at most @bits bits, in decimal or after "0x". */
static guint64
read_bits (MopLexer *lexer, guint bits)
{
  guint64 number = 0, max = G_MAXUINT64 >> (64 - bits);
  const char *text = lexer->token.kind == MOP_TOKEN_NUMBER ? lexer->token.text : "";
  gboolean hex = g_str_has_prefix (text, "0x");

  if (g_ascii_string_to_unsigned (hex ? text + 2 : text, hex ? 16 : 10, 0, max, &number, NULL))
    mop_lexer_take (lexer);
  else
    {
      g_autofree char *what = g_strdup_printf ("an unsigned integer of %u bits", bits);

      mop_lexer_unexpected (lexer, what);
    }
  return number;
}

gint64
mop_text_read_integer (MopLexer *lexer)
{
  return read_integer_in (lexer, G_MININT64, G_MAXINT64);
}

gdouble
mop_text_read_real (MopLexer *lexer)
{
  if (mop_lexer_accept_word (lexer, "nan"))
    return NAN;
  if (mop_lexer_accept_word (lexer, "inf"))
    return INFINITY;

  const char *text = lexer->token.kind == MOP_TOKEN_NUMBER ? lexer->token.text : "";
  char *end;
  gdouble number = g_ascii_strtod (text, &end);

  if (end == text || *end != '\0' || (errno == ERANGE && isinf (number)))
    return mop_lexer_unexpected (lexer, "a number");
  mop_lexer_take (lexer);
  return number;
}

gboolean
mop_text_read_boolean (MopLexer *lexer)
{
  if (mop_lexer_accept_word (lexer, "true"))
    return TRUE;
  if (!mop_lexer_accept_word (lexer, "false"))
    mop_lexer_unexpected (lexer, "true or false");
  return FALSE;
}

const char *
mop_text_read_string (MopLexer *lexer)
{
  gint kind = lexer->token.kind;

  if ((kind == MOP_TOKEN_WORD || kind == MOP_TOKEN_STRING) && lexer->token.tag == NULL)
    return mop_lexer_take (lexer).text;
  mop_lexer_unexpected (lexer, "a word or a quoted string");
  return "";
}

static gboolean
at_dtype (const MopLexer *lexer, MopDType *dtype)
{
  return lexer->token.kind == MOP_TOKEN_WORD && lexer->token.tag == NULL
         && mop_dtype_from_name (lexer->token.text, dtype);
}

MopDType
mop_text_read_dtype (MopLexer *lexer)
{
  MopDType dtype = MOP_F32;

  if (at_dtype (lexer, &dtype))
    mop_lexer_take (lexer);
  else
    mop_lexer_unexpected (lexer, "an element type such as f32");
  return dtype;
}

void
mop_text_read_list (MopLexer *lexer, MopAttrKind kind, GArray *items)
{
  mop_lexer_expect (lexer, '[');
  while (mop_lexer_next_item (lexer, items->len, ']'))
    {
      MopAttr item;

      if (kind == MOP_ATTR_INTS)
        item.integer = mop_text_read_integer (lexer);
      else if (kind == MOP_ATTR_FLOATS)
        item.real = mop_text_read_real (lexer);
      else
        item.string = mop_text_read_string (lexer);
      g_array_append_vals (items, &item, 1);
    }
}

/* Shapes */

static MopDim
read_interval (MopLexer *lexer)
{
  MopDim dim = mop_dim_any ();

  if (mop_lexer_accept (lexer, '?'))
    return dim;
  if (lexer->token.kind != MOP_TOKEN_DOTS)
    dim.min = read_integer_in (lexer, 0, G_MAXINT64);
  if (!mop_lexer_accept (lexer, MOP_TOKEN_DOTS))
    dim.max = dim.min;
  else if (lexer->token.kind == MOP_TOKEN_NUMBER)
    dim.max = read_integer_in (lexer, dim.min, G_MAXINT64);
  return dim;
}

/* An interval, a symbol, or "symbol=interval". A symbol alone keeps the interval it last had. */
static MopDim
read_dim (MopTextReader *self)
{
  if (self->lexer.token.kind != MOP_TOKEN_WORD)
    return read_interval (&self->lexer);

  const char *name = mop_text_read_string (&self->lexer);
  MopDim *dim = g_hash_table_lookup (self->symbols, name);

  if (dim == NULL)
    {
      dim = g_new (MopDim, 1);
      *dim = mop_dim_fresh (mop_dim_any ());
      g_hash_table_insert (self->symbols, (gpointer)name, dim);
    }
  if (mop_lexer_accept (&self->lexer, '='))
    {
      MopDim interval = read_interval (&self->lexer);

      *dim = (MopDim){ interval.min, interval.max, dim->symbol };
    }
  return *dim;
}

void
mop_text_read_shape (MopTextReader *self, MopShapeBuffer *shape)
{
  MopLexer *lexer = &self->lexer;

  shape->rank = 0;
  mop_lexer_expect (lexer, '[');
  if (mop_lexer_accept (lexer, MOP_TOKEN_ELLIPSIS))
    {
      shape->rank = MOP_UNKNOWN_RANK;
      mop_lexer_expect (lexer, ']');
      return;
    }
  while (mop_lexer_next_item (lexer, shape->rank, ']'))
    if (shape->rank < MOP_MAX_RANK)
      mop_shape_buffer_append (shape, read_dim (self));
    else
      mop_lexer_fail_with (lexer, lexer->token.at,
                           g_error_new (MOP_ERROR, MOP_ERROR_LIMIT,
                                        "a tensor may have at most %d axes", MOP_MAX_RANK));
}

/* Elements */

/* A float that is spelt as its bits. */
typedef struct
{
  guint index;
  guint64 bits;
} Pattern;

/* Numbers are read in the widest type of their kind, and narrowed together. */
typedef struct
{
  MopDType dtype;
  GArray *wide, *patterns;
} Elements;

static void
read_element (MopLexer *lexer, Elements *elements)
{
  MopDType dtype = elements->dtype;
  guint bits = mop_dtype_bits (dtype);
  gboolean is_number = lexer->token.kind == MOP_TOKEN_NUMBER;
  MopAttr number = { 0 };

  if (dtype == MOP_BOOLEAN)
    number.integer = is_number ? read_integer_in (lexer, 0, 1) : mop_text_read_boolean (lexer);
  else if (mop_dtype_is_integer (dtype) && mop_dtype_is_signed (dtype))
    number.integer = read_integer_in (lexer, G_MININT64 >> (64 - bits), G_MAXINT64 >> (64 - bits));
  else if (mop_dtype_is_integer (dtype))
    number.integer = (gint64)read_bits (lexer, bits);
  else if (is_number && g_str_has_prefix (lexer->token.text, "0x"))
    g_array_append_vals (elements->patterns,
                         &(Pattern){ elements->wide->len, read_bits (lexer, bits) }, 1);
  else
    number.real = mop_text_read_real (lexer);
  g_array_append_vals (elements->wide, &number, 1);
}

static MopTensor *
narrow (const Elements *elements, GError **error)
{
  MopDType dtype = elements->dtype;
  MopInts shape = MOP_INTS (elements->wide->len);
  g_autoptr (MopTensor) wide =
      mop_tensor_new (mop_dtype_is_float (dtype) ? MOP_F64 : MOP_I64, shape, elements->wide->data);
  gsize size = mop_dtype_size (dtype);
  gpointer data;
  g_autoptr (MopTensor) tensor = mop_tensor_new_blank (dtype, shape, &data);

  if (!mop_tensor_read_as (wide, dtype, 0, wide->count, data, error))
    return NULL;
  for (guint i = 0; i < elements->patterns->len; i++)
    {
      const Pattern *pattern = &g_array_index (elements->patterns, Pattern, i);

      memcpy ((char *)data + pattern->index * size, &pattern->bits, size);
    }
  return g_steal_pointer (&tensor);
}

/* A vector of the elements up to @closing, or of one element if that is 0. */
static MopTensor *
read_elements (MopLexer *lexer, MopDType dtype, char closing, GError **error)
{
  g_autoptr (GArray) wide = g_array_sized_new (FALSE, FALSE, sizeof (gint64), 1);
  g_autoptr (GArray) patterns = g_array_new (FALSE, FALSE, sizeof (Pattern));
  Elements elements = { dtype, wide, patterns };

  if (closing == '\0')
    read_element (lexer, &elements);
  else
    while (mop_lexer_next_item (lexer, wide->len, closing))
      read_element (lexer, &elements);
  return narrow (&elements, error);
}

/* Random tensors. Stored texts rely on these very numbers, so they can never change. */

typedef struct
{
  guint64 seed;
  gdouble low, span;
  gboolean whole;
} Noise;

/* SplitMix64, which can start at any element. */
static guint64
mix (guint64 seed, guint64 index)
{
  guint64 z = seed + (index + 1) * 0x9e3779b97f4a7c15U;

  z = (z ^ (z >> 30)) * 0xbf58476d1ce4e5b9U;
  z = (z ^ (z >> 27)) * 0x94d049bb133111ebU;
  return z ^ (z >> 31);
}

static gboolean
read_noise (gpointer user_data, gint64 first, gint64 count, gpointer out, GError **error)
{
  const Noise *noise = user_data;

  for (gint64 i = 0; i < count; i++)
    {
      gdouble unit = (gdouble)(mix (noise->seed, first + i) >> 11) * 0x1p-53;
      gdouble number = noise->low + unit * noise->span;

      ((gdouble *)out)[i] = noise->whole ? floor (number) : number;
    }
  return TRUE;
}

/* "(seed)" or "(seed, low, high)" */
static MopTensor *
read_random (MopLexer *lexer, MopDType dtype, MopInts shape)
{
  gboolean whole = !mop_dtype_is_float (dtype);
  gdouble low = mop_dtype_is_signed (dtype) ? -1 : 0, high = 1;

  mop_lexer_expect (lexer, '(');
  guint64 seed = read_bits (lexer, 64);
  if (mop_lexer_accept (lexer, ','))
    {
      low = mop_text_read_real (lexer);
      mop_lexer_expect (lexer, ',');
      high = mop_text_read_real (lexer);
    }
  mop_lexer_expect (lexer, ')');

  Noise noise = { seed, low, high - low + whole, whole };
  g_autoptr (MopTensor) wide = mop_tensor_new_computed (MOP_F64, shape, read_noise,
                                                        g_memdup2 (&noise, sizeof noise), g_free);
  return mop_tensor_cast (wide, dtype);
}

/* Tensors */

/* "(offset, size)" */
static MopTensor *
read_stored (MopTextReader *self, MopDType dtype, MopInts shape, GError **error)
{
  mop_lexer_expect (&self->lexer, '(');
  guint64 offset = read_bits (&self->lexer, 63);
  mop_lexer_expect (&self->lexer, ',');
  guint64 size = read_bits (&self->lexer, 63);
  mop_lexer_expect (&self->lexer, ')');

  if (self->weights != NULL)
    return mop_tensor_new_stored (dtype, shape, self->weights, offset, size, error);
  g_set_error (error, MOP_ERROR, MOP_ERROR_INVALID, "no 'weights' line names the file to read");
  return NULL;
}

static MopTensor *
read_contents (MopTextReader *self, MopDType dtype, MopInts shape, GError **error)
{
  MopLexer *lexer = &self->lexer;
  gint64 count;

  if (!mop_tensor_check_shape (dtype, shape, &count, error))
    return NULL;
  if (mop_lexer_accept_word (lexer, "random"))
    return read_random (lexer, dtype, shape);
  if (mop_lexer_accept_word (lexer, "stored"))
    return read_stored (self, dtype, shape, error);

  gboolean listed = mop_lexer_accept (lexer, '{');
  g_autoptr (MopTensor) elements = read_elements (lexer, dtype, listed ? '}' : '\0', error);

  if (elements == NULL || elements->count == count)
    return mop_tensor_reshape (elements, shape);
  if (!listed)
    return mop_tensor_broadcast (elements, shape);
  g_set_error (error, MOP_ERROR, MOP_ERROR_INVALID,
               "the shape has %" G_GINT64_FORMAT " elements and the list has %" G_GINT64_FORMAT,
               count, elements->count);
  return NULL;
}

/* The type of a constant that names none: 2 and [0, 1] are i64, 0.5 is f32. */
static MopDType
implied_dtype (const MopToken *token)
{
  return token->kind == MOP_TOKEN_NUMBER && strpbrk (token->text, ".eEn") ? MOP_F32 : MOP_I64;
}

static MopTensor *
read_any_tensor (MopTextReader *self, GError **error)
{
  MopLexer *lexer = &self->lexer;
  g_autoptr (GArray) sizes = g_array_new (FALSE, FALSE, sizeof (gint64));

  if (mop_lexer_accept (lexer, '['))
    return read_elements (lexer, MOP_I64, ']', error);

  MopDType dtype = lexer->token.kind == MOP_TOKEN_NUMBER ? implied_dtype (&lexer->token)
                                                         : mop_text_read_dtype (lexer);

  if (mop_lexer_accept (lexer, '{'))
    return read_elements (lexer, dtype, '}', error);
  if (lexer->token.kind == '[')
    mop_text_read_list (lexer, MOP_ATTR_INTS, sizes);
  return read_contents (self, dtype, (MopInts){ (gint64 *)sizes->data, sizes->len }, error);
}

gboolean
mop_text_at_tensor (const MopLexer *lexer)
{
  MopDType dtype;

  return lexer->token.kind == '[' || lexer->token.kind == MOP_TOKEN_NUMBER
         || at_dtype (lexer, &dtype);
}

MopTensor *
mop_text_read_tensor (MopTextReader *self)
{
  const char *at = self->lexer.token.at;
  GError *error = NULL;
  g_autoptr (MopTensor) tensor = read_any_tensor (self, &error);

  if (error != NULL)
    mop_lexer_fail_with (&self->lexer, at, error);
  return self->lexer.error == NULL ? g_steal_pointer (&tensor) : NULL;
}
