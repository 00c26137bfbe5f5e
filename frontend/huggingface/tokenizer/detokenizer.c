/* From ids to text. Most decoders change each token by itself, which is done here and now, so the
 * graph mainly joins strings. */
#include "frontend/huggingface/tokenizer/private.h"

/* Decoders treat the first token of a text differently. Where that is not just a matter of its
 * leading space, the vocabulary holds both forms between these noncharacters. */
#define FIRST_FORM "\uFDD0"
#define LATER_FORM "\uFDD1"
#define END_OF_FORMS "\uFDD2"
#define CHOOSE_FORMS                                                                               \
  "(?|\\A ()|\\A" FIRST_FORM "([^" LATER_FORM "]*)[^" END_OF_FORMS "]*."                           \
  "|" FIRST_FORM "[^" LATER_FORM "]*.([^" END_OF_FORMS "]*).)"

typedef struct _Change Change;
struct _Change
{
  void (*apply) (const Change *self, GString *token, gboolean is_first);
  const char *from, *to;
  gboolean flag;
};

typedef struct
{
  MopTokText text;
  Change changes[MOP_TOK_MAX_STEPS + 1];
  guint n_changes;
  gboolean tells_first;         /* some change depends on `is_first` */
  gboolean has_bytes, is_fused; /* after either, a token can no longer be changed alone */
  const MopJsonValue *strip;    /* of the whole text */
} Decoder;

/* What transformers does to a text if it is to clean up spaces. WordPiece does it to each token,
 * and it alone applies the row that keeps its space. */
static const char *const cleanups[][2] = {
  { " .", "." },   { " ?", "?" },     { " !", "!" },     { " ,", "," },
  { " ' ", "'" },  { " n't", "n't" }, { " 'm", "'m" },   { " do not", " don't" },
  { " 's", "'s" }, { " 've", "'ve" }, { " 're", "'re" },
};

/* Changes to a token */

/* g_string_replace() would stop at a NUL. */
static void
replace_all (GString *token, const char *from, const char *to)
{
  const char *found;

  /* Few tokens have the last byte of @from, and for short texts memchr() is many times as fast. */
  if (*from && !memchr (token->str, from[strlen (from) - 1], token->len))
    return;
  for (gsize at = 0; (found = memmem (token->str + at, token->len - at, from, strlen (from)));
       at += strlen (to))
    {
      at = found - token->str;
      g_string_insert (g_string_erase (token, (gssize)at, (gssize)strlen (from)), (gssize)at, to);
    }
}

static void
replace_text (const Change *self, GString *token, gboolean is_first)
{
  replace_all (token, self->from, is_first && self->flag ? "" : self->to);
}

static void
join_word (const Change *self, GString *token, gboolean is_first)
{
  if (!is_first && self->from && g_str_has_prefix (token->str, self->from))
    g_string_erase (token, 0, (gssize)strlen (self->from));
  else if (!is_first)
    g_string_prepend_c (token, ' ');
  for (guint i = 0; self->flag && i < G_N_ELEMENTS (cleanups); i++)
    replace_all (token, cleanups[i][0], cleanups[i][1]);
}

static void
spell_bytes (const Change *self, GString *token, gboolean is_first)
{
  mop_tok_spell_bytes (token);
}

static void
spell_fallback (const Change *self, GString *token, gboolean is_first)
{
  const char *c = token->str;

  if (token->len == 6 && g_str_has_prefix (c, "<0x") && g_ascii_isxdigit (c[3])
      && g_ascii_isxdigit (c[4]) && c[5] == '>')
    {
      token->str[0] = (char)(g_ascii_xdigit_value (c[3]) << 4 | g_ascii_xdigit_value (c[4]));
      g_string_truncate (token, 1);
    }
}

/* Steps */

static void
add_change (Decoder *self, const MopJsonValue *step, Change change)
{
  if (self->has_bytes || self->is_fused)
    mop_tok_refuse (self->text.tokenizer, step,
                    "follows a step that joins tokens, which is not supported");
  self->changes[self->n_changes++] = change;
}

static void
apply_replace (gpointer state, const MopJsonValue *step)
{
  MopTokenizer *tokenizer = ((Decoder *)state)->text.tokenizer;
  const char *from =
      mop_tok_string (tokenizer->json, mop_json_find (mop_json_find (step, "pattern"), "String"));
  const char *to = mop_tok_get_string (tokenizer, step, "content");

  if (!*from || strlen (to) > strlen (from))
    mop_tok_refuse (tokenizer, step, "is supported only for a String that it does not lengthen");
  add_change (state, step, (Change){ replace_text, from, to });
}

static void
apply_metaspace (gpointer state, const MopJsonValue *step)
{
  Decoder *self = state;
  const char *mark = mop_tok_get_character (self->text.tokenizer, step, "replacement");
  gboolean strips = mop_tok_get_prepend (self->text.tokenizer, step) != MOP_TOK_PREPEND_NEVER;

  add_change (self, step, (Change){ replace_text, mark, " ", strips });
  self->tells_first |= strips;
}

static void
apply_wordpiece (gpointer state, const MopJsonValue *step)
{
  Decoder *self = state;
  const char *prefix = mop_tok_get_string (self->text.tokenizer, step, "prefix");
  gboolean cleans = mop_tok_get_bool (self->text.tokenizer, step, "cleanup", TRUE);

  add_change (self, step, (Change){ join_word, prefix, .flag = cleans });
  self->tells_first = TRUE;
}

static void
apply_byte_level (gpointer state, const MopJsonValue *step)
{
  Decoder *self = state;

  add_change (self, step, (Change){ spell_bytes });
  self->has_bytes = self->is_fused = TRUE;
}

static void
apply_byte_fallback (gpointer state, const MopJsonValue *step)
{
  add_change (state, step, (Change){ spell_fallback });
  ((Decoder *)state)->has_bytes = TRUE;
}

static void
apply_fuse (gpointer state, const MopJsonValue *step)
{
  ((Decoder *)state)->is_fused = TRUE;
}

static void
apply_strip (gpointer state, const MopJsonValue *step)
{
  Decoder *self = state;

  if (!self->is_fused || self->strip)
    mop_tok_refuse (self->text.tokenizer, step, "is Strip, which is supported once, after Fuse");
  self->strip = step;
}

static void
read_steps (Decoder *self)
{
  static const MopTokStep rows[] = {
    { "ByteFallback", apply_byte_fallback },
    { "ByteLevel", apply_byte_level },
    { "Fuse", apply_fuse },
    { "Metaspace", apply_metaspace },
    { "Replace", apply_replace },
    { "Strip", apply_strip },
    { "WordPiece", apply_wordpiece },
    { NULL },
  };
  MopTokenizer *tokenizer = self->text.tokenizer;
  const MopJsonValue *step = mop_json_find (tokenizer->root, "decoder");

  if (tokenizer->settings.class == MOP_TOK_LLAMA)
    {
      add_change (self, step, (Change){ replace_text, "▁", " " });
      apply_byte_fallback (self, step);
    }
  else if (step)
    mop_tok_apply (tokenizer, step, "decoders", rows, self);
  else
    {
      add_change (self, step, (Change){ join_word });
      self->tells_first = TRUE;
    }
}

/* The vocabulary */

static void
decode_token (const Decoder *self, const char *text, gsize size, gboolean is_first, GString *out)
{
  g_string_append_len (g_string_truncate (out, 0), text, (gssize)size);
  for (guint i = 0; i < self->n_changes && size > 0; i++)
    self->changes[i].apply (&self->changes[i], out, is_first);
}

static void
set_token (const Decoder *self, MopTokList *list, guint id, const char *text, gsize size,
           GString *const scratch[2])
{
  GString *first = scratch[0], *later = scratch[1];

  decode_token (self, text, size, FALSE, later);
  if (self->tells_first)
    decode_token (self, text, size, TRUE, first);

  gsize space = later->str[0] == ' ';

  if (self->tells_first
      && (first->len != later->len - space
          || memcmp (first->str, later->str + space, first->len) != 0))
    {
      g_string_append (g_string_prepend (first, FIRST_FORM), LATER_FORM);
      g_string_append (g_string_prepend_len (later, first->str, (gssize)first->len), END_OF_FORMS);
    }
  mop_tok_list_set (list, id, later->str, later->len);
}

static void
list_tokens (const Decoder *self, MopTokList *list, GArray *special)
{
  const MopTokenizer *tokenizer = self->text.tokenizer;
  g_autoptr (GString) first = g_string_new (NULL);
  g_autoptr (GString) later = g_string_new (NULL);
  GString *scratch[] = { first, later };

  for (guint id = 0; id < tokenizer->tokens.ends->len; id++)
    {
      gsize size;
      const char *text = mop_tok_list_get (&tokenizer->tokens, id, &size);

      set_token (self, list, id, text, size, scratch);
    }
  for (guint i = 0; i < tokenizer->added->len; i++)
    {
      const MopTokAdded *added = tokenizer->added->pdata[i];

      set_token (self, list, added->id, added->content, strlen (added->content), scratch);
      if (added->flags & MOP_TOK_SPECIAL)
        g_array_append_val (special, added->id);
    }
}

/* The graph */

static void
strip (Decoder *self, const char *character, gint64 n, const char *before, const char *after)
{
  g_autofree char *quoted = mop_tok_quote (character);
  g_autofree char *pattern =
      g_strdup_printf ("%s%s{1,%d}%s", before, quoted, (gint)CLAMP (n, 0, G_MAXUINT16), after);

  if (n > 0)
    mop_tok_replace (&self->text, pattern, "");
}

static void
change_whole_text (Decoder *self)
{
  MopTokText *text = &self->text;
  MopTokenizer *tokenizer = text->tokenizer;
  MopJson *json = tokenizer->json;

  if (self->has_bytes)
    mop_tok_map (text, "UTF8Validate", NULL, NULL, "replace_mode", "true");
  if (self->tells_first)
    mop_tok_replace (text, CHOOSE_FORMS, "$1");
  if (tokenizer->settings.class == MOP_TOK_LLAMA && tokenizer->settings.adds_prefix_space)
    strip (self, " ", 1, "\\A", "");
  if (self->strip)
    {
      const char *character = mop_tok_get_character (tokenizer, self->strip, "content");

      strip (self, character, mop_json_int (json, mop_json_find (self->strip, "start"), 0), "\\A",
             "");
      strip (self, character, mop_json_int (json, mop_json_find (self->strip, "stop"), 0), "",
             "\\z");
    }
  for (guint i = 0; tokenizer->settings.cleans_spaces && i < G_N_ELEMENTS (cleanups); i++)
    if (cleanups[i][1][0] != ' ')
      {
        g_autofree char *pattern = mop_tok_quote (cleanups[i][0]);

        mop_tok_replace (text, pattern, cleanups[i][1]);
      }
}

void
mop_tok_build_detokenizer (MopTokenizer *tokenizer, MopBuilder *b)
{
  g_autoptr (GArray) special = g_array_new (FALSE, FALSE, sizeof (gint32));
  g_auto (MopTokList) list = { NULL };
  Decoder self = { { tokenizer, b } };

  read_steps (&self);
  if (mop_tok_failed (tokenizer))
    return;
  mop_tok_list_init (&list);
  list_tokens (&self, &list, special);
  /* The CPU fails on GenAI's switch if it has nothing to switch. */
  if (special->len == 0)
    g_array_append_vals (special, &(gint32){ -1 }, 1);

  MopValue *input = mop_parameter (b, MOP_I64, MOP_SHAPE (mop_dim_any (), mop_dim_any ()),
                                   MOP_STRINGS ("input_ids"), NULL);
  MopValue *ids = mop_cast (b, input, MOP_I32);
  MopTokStrings tokens = mop_tok_list_constant (b, &list);

  /* GenAI empties the last operand to keep the special tokens. */
  MopValue *rows = mop_tok_layer (
      b, "VocabDecoder",
      MOP_TOK_OPERANDS (ids, MOP_TOK_PARTS (tokens), mop_tok_ids_constant (b, special)),
      MOP_TOK_BOUNDS MOP_TOK_STRINGS, NULL);
  MopTokStrings pieces = mop_tok_strings_from (b, rows, 2);
  MopValue *fused =
      mop_tok_layer (b, "FuzeRagged",
                     MOP_TOK_OPERANDS (rows, mop_sibling (b, rows, 1), pieces.begins, pieces.ends),
                     MOP_TOK_BOUNDS, NULL);

  self.text.pieces = (MopTokStrings){ fused, mop_sibling (b, fused, 1), pieces.chars };
  change_whole_text (&self);
  mop_result (b,
              mop_tok_layer (b, "StringTensorPack",
                             MOP_TOK_OPERANDS (MOP_TOK_PARTS (self.text.pieces)), "string[?] ",
                             NULL),
              MOP_STRINGS ("string_output"), NULL);
}
