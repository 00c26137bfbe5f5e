#include "frontend/common/words.h"

#include "frontend/common/proto/text.h"

gboolean
mop_is_among (const char *word, const char *list)
{
  gsize length = strlen (word);

  for (const char *at = list; length > 0 && (at = strstr (at, word)); at += length)
    if ((at == list || at[-1] == ' ') && (at[length] == ' ' || at[length] == '\0'))
      return TRUE;
  return FALSE;
}

static gboolean
to_int (const char *word, gint64 *value)
{
  gboolean truth;

  if (!mop_proto_text_to_bool (word, &truth))
    return mop_proto_text_to_int (word, value);
  *value = truth;
  return TRUE;
}

MopRawAttr *
mop_raw_add_words (MopRawModel *self, MopRawAttr **list, const char *name, MopStrings words)
{
  g_autofree gint64 *ints = g_new (gint64, words.n);
  g_autofree gdouble *floats = NULL;
  guint n = 0;

  while (n < words.n && to_int (words.at[n], &ints[n]))
    n++;
  if (n == words.n)
    return mop_raw_add_ints (self, list, name, (MopInts){ ints, n });

  floats = g_new (gdouble, words.n);
  for (n = 0; n < words.n; n++)
    if (!mop_proto_text_to_float (words.at[n], &floats[n]))
      return mop_raw_add_strings (self, list, name, words);
  return mop_raw_add_floats (self, list, name, (MopFloats){ floats, n });
}
