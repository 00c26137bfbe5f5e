/* Translators: what the ops of a format mean.
 *
 * A translator builds one source node from Mop's ops and returns its first output:
 *
 *   static MopValue *
 *   translate_elu (MopBuilder *b, MopCall *call)
 *   {
 *     return mop_elu (b, mop_arg (call, 0), mop_get_float (call, "alpha", 1));
 *   }
 *
 * Nothing here needs checking. Whatever is missing or of the wrong kind fails the builder, and the
 * getter returns the poison value, the fallback, zero or an empty list.
 *
 * The getters record what they read, and the driver refuses a node that has an attribute left over.
 * So read every attribute on every path, or list it in the row as harmless.
 */
#pragma once

#include "../../core/graph/idioms.h"
#include "raw.h"

G_BEGIN_DECLS

typedef struct _MopCall MopCall;

/* Returns output 0, or NULL if it set that itself or there is none. */
typedef MopValue *(*MopTranslateFunc) (MopBuilder *b, MopCall *call);

/* One op over a range of versions. A table ends with an empty row. */
typedef struct
{
  const char *op;
  /* The row holds from this version until the `since` of the op's next row, or else up to the
   * newest version that the format knows. */
  gint since;
  MopTranslateFunc translate;
  /* For the translator's own use, when several rows share it. */
  gint64 variant;
  gconstpointer data;
  /* The attributes that cannot change the result, separated by spaces. A final * matches any end.
   */
  const char *harmless;
  const char *domain; /* NULL for the format's own ops */
} MopTranslator;

/* The rest of the row of an op that is Mop's @Op on the same operands, with all attributes zero:
 * { "Neg", 1, MOP_SAME_AS (Negative) }. */
#define MOP_SAME_AS(Op) mop_translate_same, MOP_OP_##Op
MOP_UNSTABLE MopValue *mop_translate_same (MopBuilder *b, MopCall *call);
/* For an op that joins any number of operands, in order, with the binary op in the row's variant.
 */
MOP_UNSTABLE MopValue *mop_translate_chain (MopBuilder *b, MopCall *call);
/* Returns its first operand, which may be a bundle. */
MOP_UNSTABLE MopValue *mop_translate_identity (MopBuilder *b, MopCall *call);

/* What a name stands for that is not one tensor: a sequence, an optional, a tensor list, a
 * resource. Branches and loops pass its values on, and keep its kind and data. It is immutable. */
typedef struct
{
  const char *kind; /* for messages, such as "sequence" */
  MopValue *const *values;
  guint n_values;
  gconstpointer data; /* the format's own */
} MopBundle;

/* One of the two, or neither for an operand that is left out. */
typedef struct
{
  MopValue *value;
  const MopBundle *bundle;
} MopItem;

static inline gboolean
mop_item_is (MopItem item, const char *kind)
{
  return item.bundle && g_str_equal (item.bundle->kind, kind);
}

/* One node, being translated. */
struct _MopCall
{
  MopBuilder *b;
  MopRawModel *model;
  const MopRawNode *node;
  const MopTranslator *row;
  gint version;
  guint n_args, n_outputs; /* those left out included */

  struct _MopScope *scope; /* the driver's */
  struct _MopBody *body;   /* the driver's */
  struct _MopParts *parts; /* the driver's */
  guint n_branches;        /* the driver's */
};

/* Operands */

MOP_UNSTABLE MopValue *mop_arg (MopCall *call, guint index);
/* NULL if it is left out. */
MOP_UNSTABLE MopValue *mop_optional_arg (MopCall *call, guint index);
/* The call->n_args - @first operands from @first on. */
MOP_UNSTABLE MopValue **mop_args (MopCall *call, guint first);
/* An operand whose contents must be known now; the node is refused if they are not. */
MOP_UNSTABLE gint64 mop_int_arg (MopCall *call, guint index);
MOP_UNSTABLE MopInts mop_ints_arg (MopCall *call, guint index);
/* A tensor, a bundle or nothing. */
MOP_UNSTABLE MopItem mop_item_arg (MopCall *call, guint index);
/* An empty bundle, and an error, if the operand is anything but a bundle of this @kind. */
MOP_UNSTABLE const MopBundle *mop_bundle_arg (MopCall *call, guint index, const char *kind);

/* Outputs. Setting one that the node does not have does nothing. A node is refused if an output
 * that something needs was not set. */

MOP_UNSTABLE gboolean mop_wants_output (MopCall *call, guint index);
MOP_UNSTABLE void mop_give (MopCall *call, guint index, MopValue *value);
MOP_UNSTABLE void mop_give_item (MopCall *call, guint index, MopItem item);
/* Gives each output of the node that computes @first, in order, and returns @first. */
MOP_UNSTABLE MopValue *mop_give_siblings (MopCall *call, MopValue *first);
/* @values are copied. */
MOP_UNSTABLE MopItem mop_bundle (MopCall *call, const char *kind, MopValue *const *values,
                                 guint n_values, gconstpointer data);

/* Attributes. Integers count as floats, and a single value as a list of one. Lists and strings live
 * as long as the raw model. */

/* This marks it as read too. */
MOP_UNSTABLE gboolean mop_has_attr (MopCall *call, const char *name);
/* Of any kind; NULL if there is none. */
MOP_UNSTABLE const MopRawAttr *mop_get_attr (MopCall *call, const char *name);

MOP_UNSTABLE gint64 mop_get_int (MopCall *call, const char *name, gint64 fallback);
MOP_UNSTABLE gboolean mop_get_bool (MopCall *call, const char *name, gboolean fallback);
MOP_UNSTABLE gdouble mop_get_float (MopCall *call, const char *name, gdouble fallback);
MOP_UNSTABLE const char *mop_get_string (MopCall *call, const char *name, const char *fallback);
MOP_UNSTABLE MopInts mop_get_ints (MopCall *call, const char *name, MopInts fallback);
/* These two are empty if there is no such attribute. */
MOP_UNSTABLE MopFloats mop_get_floats (MopCall *call, const char *name);
MOP_UNSTABLE MopStrings mop_get_strings (MopCall *call, const char *name);
MOP_UNSTABLE MopDType mop_get_dtype (MopCall *call, const char *name, MopDType fallback);
/* The position of a string among @choices, which are separated by spaces; any other is refused. */
MOP_UNSTABLE guint mop_get_choice (MopCall *call, const char *name, const char *choices,
                                   guint fallback);
/* A Const; NULL if there is no such attribute. */
MOP_UNSTABLE MopValue *mop_get_constant (MopCall *call, const char *name);

/* The same for attributes that must be there. */
MOP_UNSTABLE gint64 mop_need_int (MopCall *call, const char *name);
MOP_UNSTABLE gdouble mop_need_float (MopCall *call, const char *name);
MOP_UNSTABLE const char *mop_need_string (MopCall *call, const char *name);
MOP_UNSTABLE MopInts mop_need_ints (MopCall *call, const char *name);
/* NULL on failure. */
MOP_UNSTABLE const MopRawAttr *mop_need_attr (MopCall *call, const char *name, MopRawKind kind);

/* Checks. They need only a builder, so that the lowerings which formats share can use them. */

/* The rank of @x. If it is unknown, refuses the node and returns 0. */
MOP_UNSTABLE gint mop_need_rank (MopBuilder *b, const MopValue *x);
/* The size of an axis. If it is not static, refuses the node and returns 1. */
MOP_UNSTABLE gint64 mop_need_size (MopBuilder *b, const MopValue *x, gint64 axis);
/* @axis counted from the start of @rank axes. If there is no such axis, fails and returns 0. */
MOP_UNSTABLE gint64 mop_need_axis (MopBuilder *b, gint64 axis, gint64 rank);

G_END_DECLS
