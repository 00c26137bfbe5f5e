/* Compiles patterns. */
#include "core/rewrite/pattern.h"

typedef struct
{
  const char *at;
  GPtrArray *terms, *names;
  const char *fault;
} Parser;

static const struct
{
  const char *name;
  MopTraits trait;
} classes[] = {
  { "elementwise", MOP_ELEMENTWISE },
  { "reduces", MOP_REDUCES },
  { "reshapes", MOP_RESHAPES },
  { "moves", MOP_MOVES },
};

static void
fail (Parser *p, const char *fault)
{
  if (!p->fault)
    p->fault = fault;
}

static gboolean
eat (Parser *p, const char *token)
{
  while (!p->fault && g_ascii_isspace (*p->at))
    p->at++;
  if (p->fault || !g_str_has_prefix (p->at, token))
    return FALSE;
  p->at += strlen (token);
  return TRUE;
}

static char *
read_word (Parser *p)
{
  eat (p, "");

  const char *start = p->at;

  while (g_ascii_isalnum (*p->at) || *p->at == '_')
    p->at++;
  return g_strndup (start, p->at - start);
}

static void
read_ops (Parser *p, MopOpSet *ops)
{
  gboolean is_class = eat (p, "@");
  g_autofree char *word = read_word (p);
  MopTraits traits = 0;
  MopOp op;

  for (guint i = 0; i < G_N_ELEMENTS (classes) && is_class; i++)
    traits |= g_str_equal (word, classes[i].name) ? classes[i].trait : 0;
  for (op = 0; op < MOP_N_OPS && is_class; op++)
    if (mop_op_info (op)->traits & traits)
      mop_op_set_add (ops, op);
  if (!is_class && mop_op_from_name (word, &op))
    mop_op_set_add (ops, op);
  else if (traits == 0)
    fail (p, "an unknown op or trait");
}

static const MopTerm *read_term (Parser *p);

static void
read_op_term (Parser *p, MopTerm *term)
{
  term->kind = MOP_TERM_OP;
  do
    read_ops (p, &term->ops);
  while (eat (p, "|"));
  term->shared = eat (p, "*");
  term->open = !eat (p, "(");
  if (term->open || eat (p, ")"))
    return;
  do
    if (eat (p, "..."))
      term->open = TRUE;
    else if (term->open || term->n_operands == MOP_MAX_PATTERN_OPERANDS)
      fail (p, "too many operands");
    else
      term->operands[term->n_operands++] = read_term (p);
  while (eat (p, ","));
  if (!eat (p, ")"))
    fail (p, "no ')'");
}

static void
read_number (Parser *p, MopTerm *term)
{
  char *end;

  term->kind = MOP_TERM_NUMBER;
  term->rough = eat (p, "~");
  term->number = g_ascii_strtod (p->at, &end);
  if (end == p->at)
    fail (p, "no pattern");
  p->at = end;
}

static gint
find_slot (Parser *p, const char *name)
{
  guint slot;

  if (g_ptr_array_find_with_equal_func (p->names, name, g_str_equal, &slot))
    return (gint)slot;
  g_ptr_array_add (p->names, g_strdup (name));
  return (gint)p->names->len - 1;
}

static void
read_into (Parser *p, MopTerm *term)
{
  eat (p, "");
  if (g_ascii_isupper (*p->at) || *p->at == '@')
    read_op_term (p, term);
  else if (!g_ascii_islower (*p->at) && *p->at != '_')
    read_number (p, term);
  else
    {
      g_autofree char *word = read_word (p);

      if (g_str_equal (word, "const") || g_str_equal (word, "known"))
        term->kind = *word == 'c' ? MOP_TERM_CONST : MOP_TERM_KNOWN;
      else if (term->slot >= 0 && !g_str_equal (word, "_"))
        fail (p, "a second name");
      else if (!g_str_equal (word, "_"))
        {
          term->slot = find_slot (p, word);
          if (eat (p, ":"))
            read_into (p, term);
        }
    }
}

static const MopTerm *
read_term (Parser *p)
{
  MopTerm *term = g_new0 (MopTerm, 1);

  term->slot = -1;
  g_ptr_array_add (p->terms, term);
  if (p->terms->len > MOP_MAX_PATTERN_TERMS)
    fail (p, "too many terms");
  else
    read_into (p, term);
  return term;
}

static MopPattern *
compile (const char *text, GError **error)
{
  g_autoptr (GPtrArray) terms = g_ptr_array_new_with_free_func (g_free);
  g_autoptr (GPtrArray) names = g_ptr_array_new_with_free_func (g_free);
  Parser p = { text, terms, names };
  const MopTerm *root = read_term (&p);

  if (root->kind != MOP_TERM_OP)
    fail (&p, "no op at the top");
  if (eat (&p, "") && *p.at != '\0')
    fail (&p, "stray text");
  if (p.fault)
    {
      g_set_error (error, MOP_ERROR, MOP_ERROR_USAGE, "the pattern '%s' has %s at column %td", text,
                   p.fault, p.at - text + 1);
      return NULL;
    }
  g_ptr_array_set_free_func (terms, NULL);
  return g_memdup2 (&(MopPattern){ root, g_steal_pointer (&names) }, sizeof (MopPattern));
}

const MopPattern *
mop_pattern_get (const char *text, GError **error)
{
  static GMutex lock;
  static GHashTable *compiled;
  g_autoptr (GMutexLocker) locker = g_mutex_locker_new (&lock);

  if (!compiled)
    compiled = g_hash_table_new (g_str_hash, g_str_equal);

  MopPattern *pattern = g_hash_table_lookup (compiled, text);

  if (!pattern && (pattern = compile (text, error)))
    g_hash_table_insert (compiled, g_strdup (text), pattern);
  return pattern;
}
