/* Element types. */
#pragma once

#include "../base/base.h"

G_BEGIN_DECLS

/**
 * MopDType:
 * @MOP_BOOLEAN: one byte, 0 or 1
 * @MOP_F64: IEEE double precision
 * @MOP_F32: IEEE single precision
 * @MOP_F16: IEEE half precision
 * @MOP_BF16: the upper half of a single-precision number
 * @MOP_F8E4M3: 8-bit float with no infinity
 * @MOP_F8E5M2: the upper half of a half-precision number
 * @MOP_F8E8M0: a power of two
 * @MOP_F4E2M1: 4-bit float
 * @MOP_NF4: 4-bit index into a table of normal quantiles
 * @MOP_I64: signed, 64 bits
 * @MOP_I32: signed, 32 bits
 * @MOP_I16: signed, 16 bits
 * @MOP_I8: signed, 8 bits
 * @MOP_I4: signed, 4 bits
 * @MOP_U64: unsigned, 64 bits
 * @MOP_U32: unsigned, 32 bits
 * @MOP_U16: unsigned, 16 bits
 * @MOP_U8: unsigned, 8 bits
 * @MOP_U4: unsigned, 4 bits
 * @MOP_U1: one bit
 * @MOP_STRING: text, as a tokenizer takes and gives. No constant has this type
 *
 * The type of a tensor's elements.
 *
 * Since: 0.1
 */
typedef enum
{
  MOP_BOOLEAN,
  MOP_F64,
  MOP_F32,
  MOP_F16,
  MOP_BF16,
  MOP_F8E4M3,
  MOP_F8E5M2,
  MOP_F8E8M0,
  MOP_F4E2M1,
  MOP_NF4,
  MOP_I64,
  MOP_I32,
  MOP_I16,
  MOP_I8,
  MOP_I4,
  MOP_U64,
  MOP_U32,
  MOP_U16,
  MOP_U8,
  MOP_U4,
  MOP_U1,
  MOP_STRING,
} MopDType;

/**
 * mop_dtype_name:
 * @dtype: a type
 *
 * Gets the name of an element type.
 *
 * Returns: (transfer none): the name that graph text and the IR use, such as "f32"
 *
 * Since: 0.1
 */
MOP_API const char *mop_dtype_name (MopDType dtype);

/**
 * mop_dtype_from_name:
 * @name: a name such as "f32"
 * @dtype: (out): the type of that name
 *
 * Finds the element type of a name such as "f32".
 *
 * Returns: whether there is one
 *
 * Since: 0.1
 */
MOP_API gboolean mop_dtype_from_name (const char *name, MopDType *dtype);

/**
 * mop_dtype_bits:
 * @dtype: a type
 *
 * Gets the width of an element type as it is stored.
 *
 * Returns: the bits that one element takes in a file
 *
 * Since: 0.1
 */
MOP_API guint mop_dtype_bits (MopDType dtype);

/**
 * mop_dtype_size:
 * @dtype: a type
 *
 * Gets the width of an element type as it is read.
 *
 * Returns: the bytes that one element takes in memory, where narrow types get a whole byte
 *
 * Since: 0.1
 */
MOP_API gsize mop_dtype_size (MopDType dtype);

/**
 * mop_dtype_is_float:
 * @dtype: a type
 *
 * Checks whether a type is a floating-point type.
 *
 * Returns: whether it holds fractions
 *
 * Since: 0.1
 */
MOP_API gboolean mop_dtype_is_float (MopDType dtype);

/**
 * mop_dtype_is_integer:
 * @dtype: a type
 *
 * Checks whether a type is an integer type.
 *
 * Returns: whether it is a signed or unsigned integer; %MOP_BOOLEAN is not
 *
 * Since: 0.1
 */
MOP_API gboolean mop_dtype_is_integer (MopDType dtype);

/**
 * mop_dtype_is_signed:
 * @dtype: a type
 *
 * Checks whether a type is signed.
 *
 * Returns: whether it holds negative numbers
 *
 * Since: 0.1
 */
MOP_API gboolean mop_dtype_is_signed (MopDType dtype);

G_END_DECLS
