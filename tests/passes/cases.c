/* Judges the cases in this folder by their structure; tests/e2e/test_passes.py judges their
 * numbers. docs/passes.md describes the files. */

#include "tests/support/graphs.h"

typedef struct
{
  char *elements, *source, *expected;
} Case;

static char *
capture (const char *pattern, const char *text)
{
  g_autoptr (GRegex) regex = g_regex_new (pattern, G_REGEX_MULTILINE, 0, NULL);
  g_autoptr (GMatchInfo) match = NULL;

  return g_regex_match (regex, text, 0, &match) ? g_match_info_fetch (match, 1) : NULL;
}

static char *
drop (const char *pattern, const char *text)
{
  g_autoptr (GRegex) regex = g_regex_new (pattern, G_REGEX_MULTILINE, 0, NULL);

  return g_regex_replace_literal (regex, text, -1, 0, "", 0, NULL);
}

static Case *
case_new (const char *pass, const char *preamble, const char *body)
{
  Case *self = g_new (Case, 1);
  g_auto (GStrv) parts = g_regex_split_simple ("^-- (becomes|stays)$", body, G_REGEX_MULTILINE, 0);
  g_autofree char *source = g_strconcat (preamble, parts[0], NULL);
  g_autofree char *definitions = drop ("^(-- |output ).*$", source);

  g_assert_cmpuint (g_strv_length (parts), ==, 3);
  self->elements = capture ("(?s:.*)^-- through (.*)$", source);
  if (self->elements == NULL)
    self->elements = g_strconcat ("pass name=", pass, NULL);
  self->source = drop ("^-- .*$", source);
  self->expected = g_str_equal (parts[1], "stays") ? g_strdup (self->source)
                                                   : g_strconcat (definitions, parts[2], NULL);
  return self;
}

static void
case_free (gpointer data)
{
  Case *self = data;

  g_free (self->elements);
  g_free (self->source);
  g_free (self->expected);
  g_free (self);
}

static void
test_case (gconstpointer data)
{
  const Case *self = data;
  g_autoptr (MopGraph) source = mop_test_parse (self->source);
  g_autoptr (MopGraph) result = mop_test_run (source, self->elements);

  mop_assert_graph (result, self->expected);
}

static void
add_cases (const char *file_name)
{
  g_autofree char *path = g_test_build_filename (G_TEST_DIST, "passes", file_name, NULL);
  g_autofree char *pass = drop ("\\.cases$", file_name), *text = NULL;

  g_assert_true (g_file_get_contents (path, &text, NULL, NULL));

  g_auto (GStrv) parts = g_regex_split_simple ("^== (.*)$", text, G_REGEX_MULTILINE, 0);

  for (char **part = parts + 1; *part != NULL; part += 2)
    {
      g_autofree char *name = g_strdup_printf ("/%s/%s", pass, g_strdelimit (part[0], " /#", '-'));

      g_test_add_data_func_full (name, case_new (pass, parts[0], part[1]), test_case, case_free);
    }
}

int
main (int argc, char **argv)
{
  g_test_init (&argc, &argv, NULL);

  g_autofree char *path = g_test_build_filename (G_TEST_DIST, "passes", NULL);
  g_autoptr (GDir) folder = g_dir_open (path, 0, NULL);

  g_assert_nonnull (folder);
  for (const char *name; (name = g_dir_read_name (folder)) != NULL;)
    if (g_str_has_suffix (name, ".cases"))
      add_cases (name);
  return g_test_run ();
}
