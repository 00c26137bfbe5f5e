/* Compiles patterns. Every process compiles hundreds, which for a small model is a good part of the
 * whole run, so each takes only a few allocations. */
#include "core/rewrite/pattern.h"

typedef struct
{
  const char *text, *at;
  char *words; /* a copy of the text, in which each word that is read gets its end */
  const char *fault;
  guint n_terms, n_names;
  MopTerm *terms;
  const char **names;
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

static inline gboolean
eat (Parser *p, const char *token)
{
  while (!p->fault && g_ascii_isspace (*p->at))
    p->at++;
  if (p->fault || strncmp (p->at, token, strlen (token)) != 0)
    return FALSE;
  p->at += strlen (token);
  return TRUE;
}

static const char *
read_word (Parser *p)
{
  eat (p, "");

  const char *word = p->words + (p->at - p->text);

  while (g_ascii_isalnum (*p->at) || *p->at == '_')
    p->at++;
  p->words[p->at - p->text] = '\0';
  return word;
}

static void
read_ops (Parser *p, MopOpSet *ops)
{
  gboolean is_class = eat (p, "@");
  const char *word = read_word (p);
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

static void read_term (Parser *p);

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
      {
        term->operands[term->n_operands++] = p->terms + p->n_terms - term;
        read_term (p);
      }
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

/* A term has one name at most, so there is room for it. */
static gint8
find_slot (Parser *p, const char *name)
{
  guint slot = 0;

  for (p->names[p->n_names] = name; !g_str_equal (p->names[slot], name);)
    slot++;
  p->n_names += slot == p->n_names;
  return (gint8)slot;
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
      const char *word = read_word (p);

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

static void
read_term (Parser *p)
{
  if (p->n_terms == MOP_MAX_PATTERN_TERMS)
    fail (p, "too many terms");
  else
    {
      p->terms[p->n_terms] = (MopTerm){ .slot = -1 };
      read_into (p, &p->terms[p->n_terms++]);
    }
}

static MopPattern *
compile (const char *text, GError **error)
{
  g_autofree char *words = g_strdup (text);
  MopTerm terms[MOP_MAX_PATTERN_TERMS];
  const char *names[MOP_MAX_PATTERN_TERMS];
  Parser p = { text, text, words, .terms = terms, .names = names };

  read_term (&p);
  if (terms->kind != MOP_TERM_OP)
    fail (&p, "no op at the top");
  if (eat (&p, "") && *p.at != '\0')
    fail (&p, "stray text");
  if (p.fault)
    {
      g_set_error (error, MOP_ERROR, MOP_ERROR_USAGE, "the pattern '%s' has %s at column %td", text,
                   p.fault, p.at - text + 1);
      return NULL;
    }

  MopPattern *pattern = g_malloc (sizeof *pattern + p.n_terms * sizeof *terms);

  *pattern = (MopPattern){ g_memdup2 (names, p.n_names * sizeof *names), p.n_names,
                           g_steal_pointer (&words) };
  memcpy (pattern->root, terms, p.n_terms * sizeof *terms);
  return pattern;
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
