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

typedef struct _MopTerm MopTerm;
struct _MopTerm
{
  MopTermKind kind;
  gint slot; /* of its name, or -1 */

  gdouble number;
  gboolean rough;

  MopOpSet ops;
  gboolean shared; /* may have users outside the match */
  gboolean open;   /* may have more operands */
  guint n_operands;
  const MopTerm *operands[MOP_MAX_PATTERN_OPERANDS];
};

typedef struct
{
  const MopTerm *root;
  GPtrArray *names; /* by slot */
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
