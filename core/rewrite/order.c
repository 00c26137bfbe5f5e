/* The order of a group's passes. */
#include "core/rewrite/run.h"

MOP_DEFINE_PASS (start, "start", "Mark where the group's ordinary passes start");
MOP_DEFINE_PASS (finish, "finish", "Mark where the group's ordinary passes finish");

typedef struct
{
  GPtrArray *passes; /* the written ones, then the added ones */
  guint n_written;
  gboolean *placed;
  GArray *path; /* the passes that are waiting for earlier ones */
  GPtrArray *order;
} Sorter;

static const MopPassInfo *
pass_at (const Sorter *s, guint index)
{
  return s->passes->pdata[index];
}

static gboolean
lists (const char *const *names, const char *name)
{
  return names && g_strv_contains (names, name);
}

/* Whether the pass at @index has no other place in @direction. */
static gboolean
is_outermost (const Sorter *s, guint index, gint direction)
{
  for (guint i = index + direction; i < s->passes->len; i += direction)
    if (pass_at (s, i) == pass_at (s, index))
      return FALSE;
  return TRUE;
}

static gboolean
must_precede (const Sorter *s, guint first, guint second)
{
  const MopPassInfo *a = pass_at (s, first), *b = pass_at (s, second);

  if (second < s->n_written && first + 1 == second)
    return TRUE;
  if (a == &mop_pass_start && second >= s->n_written && !lists (b->run_before, "start"))
    return TRUE;
  if (b == &mop_pass_finish && first >= s->n_written && !lists (a->run_after, "finish"))
    return TRUE;
  return (lists (b->run_after, a->name) || lists (a->run_before, b->name))
         && is_outermost (s, first, -1) && is_outermost (s, second, 1);
}

static void
report_cycle (const Sorter *s, guint from, GError **error)
{
  const char *name = pass_at (s, g_array_index (s->path, guint, from))->name;
  g_autoptr (GString) cycle = g_string_new (name);

  for (guint i = s->path->len; i-- > from;)
    g_string_append_printf (cycle, " before %s",
                            pass_at (s, g_array_index (s->path, guint, i))->name);
  g_set_error (error, MOP_ERROR, MOP_ERROR_USAGE, "the passes cannot be ordered: %s", cycle->str);
}

static gboolean
place (Sorter *s, guint index, GError **error)
{
  if (s->placed[index])
    return TRUE;
  for (guint i = 0; i < s->path->len; i++)
    if (g_array_index (s->path, guint, i) == index)
      {
        report_cycle (s, i, error);
        return FALSE;
      }

  g_array_append_val (s->path, index);
  for (guint earlier = 0; earlier < s->passes->len; earlier++)
    if (!s->placed[earlier] && must_precede (s, earlier, index) && !place (s, earlier, error))
      return FALSE;
  g_array_set_size (s->path, s->path->len - 1);
  s->placed[index] = TRUE;
  g_ptr_array_add (s->order, s->passes->pdata[index]);
  return TRUE;
}

static gboolean
has_name (gconstpointer pass, gconstpointer name)
{
  return g_str_equal (((const MopPassInfo *)pass)->name, name);
}

static gboolean
check_names (const Sorter *s, const MopPassInfo *pass, const char *const *names, GError **error)
{
  for (; names && *names; names++)
    if (!g_ptr_array_find_with_equal_func (s->passes, *names, has_name, NULL))
      {
        g_set_error (error, MOP_ERROR, MOP_ERROR_USAGE,
                     "pass '%s' is placed by '%s', which is not in its group", pass->name, *names);
        return FALSE;
      }
  return TRUE;
}

GPtrArray *
mop_order_passes (const MopPassInfo *const *written, const GPtrArray *added, GError **error)
{
  g_autoptr (GPtrArray) passes = g_ptr_array_new ();
  g_autoptr (GPtrArray) order = g_ptr_array_new ();
  g_autoptr (GArray) path = g_array_new (FALSE, FALSE, sizeof (guint));

  for (; *written; written++)
    g_ptr_array_add (passes, (gpointer)*written);

  guint n_written = passes->len;

  if (added)
    g_ptr_array_extend (passes, (GPtrArray *)added, NULL, NULL);

  g_autofree gboolean *placed = g_new0 (gboolean, passes->len);
  Sorter s = { passes, n_written, placed, path, order };

  for (guint i = 0; i < passes->len; i++)
    {
      const MopPassInfo *pass = pass_at (&s, i);

      if (!check_names (&s, pass, pass->run_after, error)
          || !check_names (&s, pass, pass->run_before, error) || !place (&s, i, error))
        return NULL;
    }
  return g_steal_pointer (&order);
}
