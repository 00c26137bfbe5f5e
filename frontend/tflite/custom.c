/* The options of the custom ops that are built in. Each op chooses its own encoding. */
#include "frontend/tflite/reader.h"

#define MAX_KEYS 64
#define MAX_KEY_LENGTH 64

/* A FlexBuffers type is one of these times 4, plus the logarithm of a width. */
enum
{
  FLEX_INT = 1,
  FLEX_UINT,
  FLEX_FLOAT,
  FLEX_MAP = 9,
  FLEX_BOOL = 26,
};

static guint64
get_number (MopFlatVector bytes, guint64 at, guint64 width)
{
  guint64 number = 0;

  for (guint i = 0; i < MIN (width, 8); i++)
    number |= (guint64)(guint8)mop_flat_int_at (bytes, at + i) << (8 * i);
  return number;
}

/* Offsets point backward. */
static guint64
follow (MopFlatVector bytes, guint64 at, guint64 width)
{
  return at - get_number (bytes, at, width);
}

static void
add_value (MopRawModel *model, MopRawNode *node, const char *key, guint type, guint64 bits,
           guint width)
{
  guint64 sign = type == FLEX_INT ? (guint64)1 << (8 * width - 1) : 0;
  guint32 low = (guint32)bits;
  gdouble wide;
  gfloat narrow;

  memcpy (&wide, &bits, sizeof wide);
  memcpy (&narrow, &low, sizeof narrow);
  if (type == FLEX_INT || type == FLEX_UINT || type == FLEX_BOOL)
    mop_raw_add_ints (model, &node->attrs, key, MOP_INTS ((gint64)((bits ^ sign) - sign)));
  else if (type == FLEX_FLOAT)
    mop_raw_add_floats (model, &node->attrs, key, MOP_FLOATS (width == 8 ? wide : narrow));
  else
    mop_raw_add_attr (model, &node->attrs, key, MOP_RAW_DATA);
}

/* The root is at the end. A map's values have their types after them, and before them the place
 * of their keys, the width of those, and their count. */
static void
read_map (MopRawModel *model, MopRawNode *node, MopFlatVector bytes)
{
  guint64 end = bytes.n, root_width = get_number (bytes, end - 1, 1);
  guint64 root_type = get_number (bytes, end - 2, 1), width = (guint64)1 << (root_type & 3);
  guint64 values = follow (bytes, end - 2 - root_width, root_width);
  guint64 n = get_number (bytes, values - width, width);
  guint64 key_width = get_number (bytes, values - 2 * width, width);
  guint64 keys = follow (bytes, values - 3 * width, width);

  if (root_type >> 2 != FLEX_MAP || n > MAX_KEYS)
    mop_flat_fail (bytes.flat, "the options of a %s are not a small map", node->op);
  for (guint64 i = 0; i < n && !mop_flat_failed (bytes.flat); i++)
    {
      guint64 text = follow (bytes, keys + i * key_width, key_width);
      char key[MAX_KEY_LENGTH + 1] = "";

      for (guint k = 0; k < MAX_KEY_LENGTH && (k == 0 || key[k - 1]); k++)
        key[k] = (char)get_number (bytes, text + k, 1);
      add_value (model, node, key, get_number (bytes, values + n * width + i, 1) >> 2,
                 get_number (bytes, values + i * width, width), width);
    }
}

/* A C struct, whose paddings are numbered from 1. */
static void
read_window (MopRawModel *model, MopRawNode *node, MopFlatVector bytes)
{
  static const char *const names[] = { "padding", "stride_w", "stride_h" };

  for (gsize i = 0; i < G_N_ELEMENTS (names); i++)
    mop_raw_add_ints (model, &node->attrs, names[i],
                      MOP_INTS ((gint64)get_number (bytes, 4 * i, 4) - (i == 0)));
}

void
mop_tflite_read_custom_options (MopRawModel *model, MopRawNode *node, MopFlatVector bytes)
{
  if (g_str_equal (node->op, "Convolution2DTransposeBias"))
    read_window (model, node, bytes);
  else if (g_str_equal (node->op, "TFLite_Detection_PostProcess"))
    read_map (model, node, bytes);
}
