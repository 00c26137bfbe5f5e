#include "frontend/common/driver/request.h"
#include "core/graph/layout.h"

#include <errno.h>

static char **
split (const char *list)
{
  return list && *list ? mop_split_list (list) : g_new0 (char *, 1);
}

/* Cuts "(...)" off the end of @text, for any pair of @brackets, and returns what was inside. */
static char *
cut_brackets (char *text, const char *brackets)
{
  gsize length = strlen (g_strchomp (text));
  char *open = strrchr (text, brackets[0]);

  if (!open || text[length - 1] != brackets[1])
    return NULL;
  *open = text[length - 1] = '\0';
  g_strchomp (text);
  return g_strstrip (open + 1);
}

static gboolean
parse_shape (const char *text, MopShapeBuffer *shape, GError **error)
{
  g_autoptr (GError) cause = NULL;

  return mop_shape_parse (text, shape, &cause) || mop_misuse (error, "%s", cause->message);
}

/* "a[1,3]{f32}->0". The type may come before the shape, too. */
static gboolean
parse_input (char *text, MopInputWish *wish, GError **error)
{
  char *arrow = strstr (text, "->");
  const char *dtype, *shape;

  if (arrow)
    {
      *arrow = '\0';
      wish->value = g_strstrip (g_strdup (arrow + 2));
    }
  dtype = cut_brackets (text, "{}");
  shape = cut_brackets (text, "[]");
  if (!dtype)
    dtype = cut_brackets (text, "{}");

  wish->place = g_strdup (text);
  wish->has_shape = shape != NULL;
  wish->has_dtype = dtype != NULL;
  if (dtype && !mop_dtype_from_name (dtype, &wish->dtype))
    return mop_misuse (error, "'%s' is not an element type; try f32, f16, i64, i32, u8 or boolean",
                       dtype);
  return !shape || parse_shape (shape, &wish->shape, error);
}

static void
input_wish_clear (gpointer data)
{
  MopInputWish *wish = data;

  g_free (wish->place);
  g_free (wish->value);
}

static gboolean
parse_inputs (const char *list, GArray **wishes, GError **error)
{
  g_auto (GStrv) entries = split (list);

  *wishes = g_array_new (FALSE, TRUE, sizeof (MopInputWish));
  g_array_set_clear_func (*wishes, input_wish_clear);
  g_array_set_size (*wishes, g_strv_length (entries));
  for (guint i = 0; entries[i]; i++)
    if (!parse_input (entries[i], &g_array_index (*wishes, MopInputWish, i), error))
      {
        g_prefix_error (error, "in '%s': ", list);
        return FALSE;
      }
  return TRUE;
}

static gboolean
parse_shapes (const char *list, GArray **shapes, GError **error)
{
  g_auto (GStrv) entries = split (list);

  *shapes = g_array_new (FALSE, TRUE, sizeof (MopShapeBuffer));
  g_array_set_size (*shapes, g_strv_length (entries));
  for (guint i = 0; entries[i]; i++)
    {
      const char *inside = cut_brackets (entries[i], entries[i][0] == '(' ? "()" : "[]");

      if (!inside || entries[i][0] != '\0')
        return mop_misuse (error, "'%s' is not a list of shapes such as [1,3,?,1..9],[2]", list);
      if (!parse_shape (inside, &g_array_index (*shapes, MopShapeBuffer, i), error))
        return FALSE;
    }
  return TRUE;
}

static gboolean
check_wishes (const MopWishes *self, guint batch, GError **error)
{
  gboolean has_shapes = FALSE;

  for (guint i = 0; i < self->inputs->len; i++)
    {
      const MopInputWish *wish = &g_array_index (self->inputs, MopInputWish, i);

      has_shapes |= wish->has_shape && !wish->value;
    }
  if ((batch > 0) + (self->shapes->len > 0) + has_shapes > 1)
    return mop_misuse (error, "give only one of `batch`, `input-shape` and shapes inside `input`");

  for (guint i = 0; i < self->frozen->len; i++)
    if (!g_array_index (self->frozen, MopInputWish, i).value)
      return mop_misuse (error, "'%s' needs a value to be frozen, as in name->1",
                         g_array_index (self->frozen, MopInputWish, i).place);
  return TRUE;
}

gboolean
mop_wishes_parse (MopWishes *self, const MopRequest *request, GError **error)
{
  self->outputs = split (request->output);
  self->layouts = request->layout && *request->layout
                      ? mop_layout_parse_list (request->layout, error)
                      : g_ptr_array_new ();
  return self->layouts && parse_inputs (request->input, &self->inputs, error)
         && parse_inputs (request->freeze, &self->frozen, error)
         && parse_shapes (request->input_shape, &self->shapes, error)
         && check_wishes (self, request->batch, error);
}

void
mop_wishes_clear (MopWishes *self)
{
  g_clear_pointer (&self->inputs, g_array_unref);
  g_clear_pointer (&self->frozen, g_array_unref);
  g_clear_pointer (&self->shapes, g_array_unref);
  g_clear_pointer (&self->outputs, g_strfreev);
  g_clear_pointer (&self->layouts, g_ptr_array_unref);
}

gboolean
mop_request_check (const MopRequest *request, GError **error)
{
  g_auto (MopWishes) wishes = { NULL };

  return mop_wishes_parse (&wishes, request, error);
}

/* Values */

typedef union
{
  gdouble real;
  gint64 integer;
} Number;

static gboolean
fits (gint64 number, MopDType dtype)
{
  guint bits = dtype == MOP_BOOLEAN ? 1 : mop_dtype_bits (dtype);

  if (!mop_dtype_is_signed (dtype))
    return number >= 0 && (bits == 64 || number >> bits == 0);
  return number >> (bits - 1) == 0 || number >> (bits - 1) == -1;
}

static gboolean
parse_number (const char *word, MopDType dtype, Number *number)
{
  char *end;

  if (g_ascii_strcasecmp (word, "true") == 0)
    word = "1";
  else if (g_ascii_strcasecmp (word, "false") == 0)
    word = "0";

  errno = 0;
  if (mop_dtype_is_float (dtype))
    {
      number->real = g_ascii_strtod (word, &end);
      return *end == '\0';
    }
  number->integer = g_ascii_strtoll (word, &end, 10);
  if (end > word && *end == '.')
    end += 1 + strspn (end + 1, "0");
  return *end == '\0' && errno == 0 && fits (number->integer, dtype);
}

MopTensor *
mop_parse_value (const char *text, MopDType dtype, GError **error)
{
  g_autoptr (GArray) numbers = g_array_new (FALSE, FALSE, sizeof (Number));
  g_auto (GStrv) words = g_strsplit_set (text, "[](), \t", -1);
  g_autoptr (MopTensor) wide = NULL;
  gboolean is_list;
  gint64 count;

  for (char **word = words; *word; word++)
    {
      Number number;

      if (**word == '\0')
        continue;
      if (!parse_number (*word, dtype, &number))
        {
          mop_misuse (error, "'%s' is not a value of the type %s", *word, mop_dtype_name (dtype));
          return NULL;
        }
      g_array_append_val (numbers, number);
    }

  count = numbers->len;
  is_list = count != 1 || text[0] == '[' || text[0] == '(';
  wide = mop_tensor_new (mop_dtype_is_float (dtype) ? MOP_F64 : MOP_I64,
                         (MopInts){ &count, is_list }, numbers->data);
  return mop_tensor_cast (wide, dtype);
}
