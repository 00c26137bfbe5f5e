/* Scripts written for `mo` rely on the habits of Python's argparse, which GOptionContext does not
 * share: abbreviations, two-letter aliases after one dash, and switches with an optional value. */
#include "convert/flags.h"
#include "core/files/suffix.h"
#include "core/words/suggest.h"

static const MopFlag *
find_alias (const char *word)
{
  for (const MopFlag *flag = mop_flags; flag->name; flag++)
    if (g_strv_contains (flag->aliases, word))
      return flag;
  return NULL;
}

/* Whether @name starts with @prefix, if "-" and "_" are the same. */
static gboolean
is_abbreviation (const char *prefix, const char *name)
{
  for (; *prefix; prefix++, name++)
    if (*prefix != *name && !(*name && strchr ("-_", *prefix) && strchr ("-_", *name)))
      return FALSE;
  return TRUE;
}

static void
fail_unknown (const char *word, GError **error)
{
  g_autoptr (GPtrArray) names = g_ptr_array_new_with_free_func (g_free);
  g_autofree char *suggestion = NULL;

  for (const MopFlag *flag = mop_flags; flag->name; flag++)
    g_ptr_array_add (names, g_strconcat ("--", flag->name, NULL));
  suggestion = mop_suggest (word, (const char *const *)names->pdata, names->len);
  mop_misuse (error, "there is no flag %s%s", word, suggestion);
}

static const MopFlag *
find_flag (const char *word, GError **error)
{
  const MopFlag *found = find_alias (word);
  g_autoptr (GString) candidates = g_string_new (NULL);
  const MopFlag *last[2] = { NULL };
  guint count[2] = { 0 };

  if (found)
    return found;
  for (const MopFlag *flag = mop_flags; flag->name && g_str_has_prefix (word, "--"); flag++)
    if (is_abbreviation (word + 2, flag->name))
      {
        if (strlen (word + 2) == strlen (flag->name))
          return flag;
        g_string_append_printf (candidates, "%s--%s", candidates->len ? ", " : "", flag->name);
        last[flag->is_new] = flag;
        count[flag->is_new]++;
      }

  gboolean is_new = count[FALSE] == 0;
  if (count[is_new] == 1)
    return last[is_new];
  if (count[is_new] == 0)
    fail_unknown (word, error);
  else
    mop_misuse (error, "%s could be any of %s", word, candidates->str);
  return NULL;
}

/* The flag of "--flag", "--flag=value", "-f", "-f=value" or "-fvalue". */
static const MopFlag *
split_word (const char *word, const char **value, GError **error)
{
  gsize length = strcspn (word, "=");
  g_autofree char *name = g_strndup (word, length);
  g_autofree char *letter = g_strndup (word, 2);
  const MopFlag *attached = find_alias (name) ? NULL : find_alias (letter);

  if (attached && attached->metavar)
    {
      *value = word + 2;
      return attached;
    }
  *value = word[length] ? word + length + 1 : NULL;
  return find_flag (name, error);
}

static gboolean
parse_boolean (const char *text, gboolean *truth)
{
  static const char *const yes[] = { "true", "t", "yes", "y", "on", "1", NULL };
  static const char *const no[] = { "false", "f", "no", "n", "off", "0", NULL };
  g_autofree char *lower = g_ascii_strdown (text, -1);

  *truth = g_strv_contains (yes, lower);
  return *truth || g_strv_contains (no, lower);
}

/* Reads the flag at *@next and its value, and moves past them. */
static gboolean
read_flag (MopArguments *arguments, char ***next, GError **error)
{
  const char *value;
  const MopFlag *flag = split_word (*(*next)++, &value, error);
  gboolean truth = TRUE;

  if (!flag)
    return FALSE;
  if (!value && **next
      && (flag->metavar ? !g_str_has_prefix (**next, "--") : parse_boolean (**next, &truth)))
    value = *(*next)++;

  if (flag->metavar && !value)
    return mop_misuse (error, "--%s needs a value: %s", flag->name, flag->metavar);
  if (!flag->metavar && value && !parse_boolean (value, &truth))
    return mop_misuse (error, "--%s takes True or False, not '%s'", flag->name, value);
  if (!flag->metavar)
    value = !value || truth ? "true" : "";

  if (*value || flag->may_be_empty)
    g_hash_table_insert (arguments, (gpointer)flag->name, (gpointer)value);
  else
    g_hash_table_remove (arguments, flag->name);
  return TRUE;
}

MopArguments *
mop_arguments_parse (char **argv, GError **error)
{
  g_autoptr (MopArguments) arguments = g_hash_table_new (g_str_hash, g_str_equal);
  gboolean flags_ended = FALSE;
  char *model = NULL;

  while (*argv)
    if (!flags_ended && g_str_equal (*argv, "--"))
      flags_ended = *argv++ != NULL;
    else if (!flags_ended && argv[0][0] == '-' && argv[0][1])
      {
        if (!read_flag (arguments, &argv, error))
          return NULL;
      }
    else if (model && (mop_has_suffix (model, ".pb") || mop_has_suffix (model, ".pbtxt"))
             && !mop_argument (arguments, "input_checkpoint"))
      g_hash_table_insert (arguments, "input_checkpoint", *argv++);
    else if (model)
      {
        mop_misuse (error, "unexpected argument '%s': the model is already '%s'", *argv, model);
        return NULL;
      }
    else
      model = *argv++;

  if (model && *model && !g_hash_table_insert (arguments, "input_model", model))
    {
      mop_misuse (error, "unexpected argument '%s': --input_model gives the model", model);
      return NULL;
    }
  return g_steal_pointer (&arguments);
}
