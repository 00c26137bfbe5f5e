/* The language of the op table.
 *
 *   MOP_OP (Name, name, opset, (operand, ...), (attribute, ...), .field = value, ...)
 *   MOP_VARIADIC_OP (...)       the same, with a last operand that repeats
 *   MOP_CHOICES (Type, (ENUMERATOR, "nick"), ...)
 *
 * An attribute is KIND (field), with a MopAttrKind for KIND; CHOICE (field, Type); or
 * BOOL_AS (field, "name-in-the-ir"). The fields that follow are those of MopOpInfo.
 *
 * From each row ops.h derives MOP_OP_Name, the struct MopNameAttrs and the constructor
 * mop_name (b, operand, ..., attribute, ...), and define.h the MopOpInfo that everything else
 * reads.
 */
#pragma once

/* clang-format off */
#define MOP_ROW_INT(f)           (MOP_ATTR_INT,     gint64,       f, #f,   NULL)
#define MOP_ROW_AXIS(f)          (MOP_ATTR_AXIS,    gint64,       f, #f,   NULL)
#define MOP_ROW_FLOAT(f)         (MOP_ATTR_FLOAT,   gdouble,      f, #f,   NULL)
#define MOP_ROW_BOOL(f)          (MOP_ATTR_BOOL,    gboolean,     f, #f,   NULL)
#define MOP_ROW_BOOL_AS(f, name) (MOP_ATTR_BOOL,    gboolean,     f, name, NULL)
#define MOP_ROW_DTYPE(f)         (MOP_ATTR_DTYPE,   MopDType,     f, #f,   NULL)
#define MOP_ROW_CHOICE(f, Type)  (MOP_ATTR_CHOICE,  Type,         f, #f,   Type##_nicks)
#define MOP_ROW_STRING(f)        (MOP_ATTR_STRING,  const char *, f, #f,   NULL)
#define MOP_ROW_INTS(f)          (MOP_ATTR_INTS,    MopInts,      f, #f,   NULL)
#define MOP_ROW_FLOATS(f)        (MOP_ATTR_FLOATS,  MopFloats,    f, #f,   NULL)
#define MOP_ROW_STRINGS(f)       (MOP_ATTR_STRINGS, MopStrings,   f, #f,   NULL)
#define MOP_ROW_SHAPE(f)         (MOP_ATTR_SHAPE,   MopShape,     f, #f,   NULL)
#define MOP_ROW_TENSOR(f)        (MOP_ATTR_TENSOR,  MopTensor *,  f, #f,   NULL)
#define MOP_ROW_BODY(f)          (MOP_ATTR_BODY,    MopGraph *,   f, #f,   NULL)

#define MOP_FIXED(...) .fixed = (const char *const[]){ __VA_ARGS__, NULL }

#define MOP_CALL(macro, arguments) macro arguments
#define MOP_UNWRAP(...) __VA_ARGS__

/* MOP_EACH (M, (a, b)) is M (a) M (b), for up to MOP_MAX_ATTRS items. */
#define MOP_EACH(M, list) MOP_EACH_LISTED (M, MOP_UNWRAP list)
#define MOP_EACH_LISTED(M, ...) __VA_OPT__ (MOP_EACH_1 (M, __VA_ARGS__))
#define MOP_EACH_1(M, a, ...) M (a) __VA_OPT__ (MOP_EACH_2 (M, __VA_ARGS__))
#define MOP_EACH_2(M, a, ...) M (a) __VA_OPT__ (MOP_EACH_3 (M, __VA_ARGS__))
#define MOP_EACH_3(M, a, ...) M (a) __VA_OPT__ (MOP_EACH_4 (M, __VA_ARGS__))
#define MOP_EACH_4(M, a, ...) M (a) __VA_OPT__ (MOP_EACH_5 (M, __VA_ARGS__))
#define MOP_EACH_5(M, a, ...) M (a) __VA_OPT__ (MOP_EACH_6 (M, __VA_ARGS__))
#define MOP_EACH_6(M, a, ...) M (a) __VA_OPT__ (MOP_EACH_7 (M, __VA_ARGS__))
#define MOP_EACH_7(M, a, ...) M (a) __VA_OPT__ (MOP_EACH_8 (M, __VA_ARGS__))
#define MOP_EACH_8(M, a, ...) M (a) __VA_OPT__ (MOP_EACH_9 (M, __VA_ARGS__))
#define MOP_EACH_9(M, a, ...) M (a) __VA_OPT__ (MOP_EACH_10 (M, __VA_ARGS__))
#define MOP_EACH_10(M, a, ...) M (a) __VA_OPT__ (MOP_EACH_11 (M, __VA_ARGS__))
#define MOP_EACH_11(M, a, ...) M (a) __VA_OPT__ (MOP_EACH_12 (M, __VA_ARGS__))
#define MOP_EACH_12(M, a, ...) M (a) __VA_OPT__ (MOP_EACH_13 (M, __VA_ARGS__))
#define MOP_EACH_13(M, a, ...) M (a) __VA_OPT__ (MOP_EACH_14 (M, __VA_ARGS__))
#define MOP_EACH_14(M, a, ...) M (a) __VA_OPT__ (MOP_EACH_15 (M, __VA_ARGS__))
#define MOP_EACH_15(M, a, ...) M (a) __VA_OPT__ (M (__VA_ARGS__))
/* clang-format on */
