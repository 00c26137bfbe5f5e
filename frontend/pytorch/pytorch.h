/* What PyTorch's translators work with.
 *
 * A row serves every overload of an op, and its in-place and copying forms. Each argument is an
 * attribute under its name: a literal is read with the getters of translator.h, and any argument
 * with those below. The archive states the type of every result, so that is how types are promoted.
 */
#pragma once

#include "frontend/common/format.h"
#include "frontend/common/lower/lower.h"

/* Domains. ATen's is NULL. */
#define MOP_TORCH_PYTHON "python"   /* arithmetic on sizes and other numbers */
#define MOP_TORCH_COMPLEX "complex" /* ATen's ops, where an operand or the result is complex */
#define MOP_TORCH_HIGHER "higher_order"
#define MOP_TORCH_OWN "mop.own" /* the nodes that the reader adds; no target has a dot there */

/* How the result stands to the first operand. From MOP_TORCH_MOVES on, the op treats the parts of a
 * complex tensor alike; after that it may share the operand's memory. */
typedef enum
{
  MOP_TORCH_COMPUTES,
  MOP_TORCH_MOVES,
  MOP_TORCH_KEEPS,      /* the operand itself, unless its type or strides must change */
  MOP_TORCH_RESHAPES,   /* a view in the same order, if the strides allow one */
  MOP_TORCH_SWAPS,      /* a view that undoes itself */
  MOP_TORCH_VIEWS,      /* any other view */
  MOP_TORCH_VIEWS_EACH, /* each result is a view of the operand in its place */
  MOP_TORCH_STRIDES,    /* a view of the memory under the operand, which it gets instead */
} MopTorchKind;

typedef struct
{
  MopTranslateFunc translate;
  /* The arguments of all overloads, with the defaults that are not None: "self|input dim=0". A name
   * after a bar stands for the first. Python's ops and the higher-order ones go by position. */
  const char *signature;
  MopTorchKind kind;
  const char *scatter; /* the op that writes `src` into this view, if there is one */
} MopTorchOp;

#define MOP_TORCH_ROW_IN(domain_, op, func, variant, ...)                                          \
  {                                                                                                \
    op, 0, mop_torch_translate, variant, &(const MopTorchOp){ func, __VA_ARGS__ },                 \
        .domain = domain_                                                                          \
  }
#define MOP_TORCH_ROW(...) MOP_TORCH_ROW_IN (NULL, __VA_ARGS__)

/* The data of an attribute whose argument is computed. */
typedef struct
{
  guint first, n;     /* among the node's operands */
  gboolean is_number; /* Python's, and no tensor */
} MopTorchOperands;

/* The data of a node. */
typedef struct
{
  MopDType dtype; /* of the first result, or of its parts */
  gboolean is_complex;
  guint part; /* of a complex result, while that is being translated */
  /* The axes of the first operand from the outermost in memory; `at` is NULL if it has gaps. */
  MopInts memory_order;
} MopTorchNode;

/* Runs the row's translator, and gives its result the stated type. */
MopValue *mop_torch_translate (MopBuilder *b, MopCall *call);

static inline const MopTorchNode *
mop_torch_node (MopCall *call)
{
  return call->node->data;
}

static inline MopDType
mop_torch_dtype (MopCall *call)
{
  return mop_torch_node (call)->dtype;
}

/* Arguments. A number is a scalar, and the optional ones are NULL for None. */

MopValue *mop_torch_arg (MopCall *call, const char *name);
MopValue *mop_torch_optional (MopCall *call, const char *name);
MopValue *mop_torch_arg_as (MopCall *call, const char *name, MopDType dtype);
MopValue *mop_torch_optional_as (MopCall *call, const char *name, MopDType dtype);
/* In the type of the result. */
MopValue *mop_torch_promoted (MopCall *call, const char *name);
/* The type in which PyTorch compares two arguments. */
MopDType mop_torch_common_dtype (MopCall *call, const char *first, const char *second);

typedef struct
{
  MopValue **at; /* NULL for each None */
  guint n;
} MopTorchList;

MopTorchList mop_torch_optionals (MopCall *call, const char *name);
/* With at least one element, and no None. */
MopTorchList mop_torch_list (MopCall *call, const char *name);
/* An integer or a list of them, as an i64 vector. */
MopValue *mop_torch_vector (MopCall *call, const char *name);
/* The same for numbers that must be known now; empty for None. */
MopInts mop_torch_ints (MopCall *call, const char *name);
gint64 mop_torch_int (MopCall *call, const char *name);
/* An axis of @x, counted from the start. */
gint64 mop_torch_axis (MopCall *call, const char *name, const MopValue *x);

/* A real argument has no imaginary part. */
MopComplex mop_torch_complex_arg (MopCall *call, const char *name);

/* What the families of translators share. */

/* The argument `self`, promoted. */
MopValue *mop_torch_translate_self (MopBuilder *b, MopCall *call);
/* @value broadcast to the shape of @like. */
MopValue *mop_torch_fill_like (MopBuilder *b, MopValue *value, MopValue *like);
/* The same in the type of @like and without leading axes of 1, as an assignment does it. */
MopValue *mop_torch_spread (MopBuilder *b, MopValue *value, MopValue *like);
/* @x with axes of 1 put before its own, up to @rank. */
MopValue *mop_torch_raise_rank (MopBuilder *b, MopValue *x, gint rank);
MopValue *mop_torch_reshape_like (MopBuilder *b, MopValue *x, MopValue *like);
/* @n axes in a row. */
MopInts mop_torch_run (MopBuilder *b, gint64 first, gint n);
/* The other axes keep their order. */
MopValue *mop_torch_move_axes (MopBuilder *b, MopValue *x, MopInts from, MopInts to);
/* Writes @values at @places, which count the elements of @x in order. */
MopValue *mop_torch_put (MopBuilder *b, MopValue *x, MopValue *places, MopValue *values,
                         MopScatterReduction reduction);
/* For each element of @x, how many along the last axis of @sorted are less. */
MopValue *mop_torch_count_below (MopBuilder *b, MopValue *sorted, MopValue *x, gboolean or_equal);
/* Gives, for each axis, the indices of the elements that are not zero. Returns NULL. */
MopValue *mop_torch_give_places (MopCall *call, MopValue *x);
MopValue *mop_torch_refuse_training (MopBuilder *b);
