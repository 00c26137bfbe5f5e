/* Patterns: their compiled form, and matching. pass.h has the syntax. */
#pragma once

#include "core/graph/op-set.h"
#include "core/rewrite/pass.h"

#define MOP_MAX_PATTERN_TERMS 48
#define MOP_MAX_PATTERN_OPERANDS 8

typedef enum
{
  MOP_TERM_ANY,
  MOP_TERM_CONST,
  MOP_TERM_KNOWN,
  MOP_TERM_NUMBER,
  MOP_TERM_OP,
} MopTermKind;

typedef struct
{
  MopOpSet ops;
  gdouble number;
  MopTermKind kind;
  gint8 slot; /* of its name, or -1 */
  guint8 rough;
  guint8 shared; /* may have users outside the match */
  guint8 open;   /* may have more operands */
  guint8 n_operands;
  guint8 operands[MOP_MAX_PATTERN_OPERANDS]; /* how many terms after this one each is */
} MopTerm;

typedef struct
{
  const char **names; /* by slot */
  guint n_names;
  char *words;    /* which the names point into */
  MopTerm root[]; /* and the other terms */
} MopPattern;

/* Compiles @text on first use; the result lasts as long as the process. */
const MopPattern *mop_pattern_get (const char *text, GError **error);

struct _MopMatch
{
  const MopPattern *pattern;
  MopNode *root;
  /* Called for each way in which the pattern fits, until it returns TRUE. */
  gboolean (*accept) (MopMatch *m);
  gpointer user_data;
  const char *reason; /* why the last fit was declined */

  MopValue *bound[MOP_MAX_PATTERN_TERMS];
  struct
  {
    const MopNode *node;
    gboolean shared;
  } nodes[MOP_MAX_PATTERN_TERMS];
  guint n_nodes;
};

/* Tries the pattern at the root; the first four fields of @m are set. */
gboolean mop_match (MopMatch *m);
