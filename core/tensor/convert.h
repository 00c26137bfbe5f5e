/* Changes of type within memory. */
#pragma once

#include "core/tensor/dtype.h"
#include "core/tensor/vectors.h"

/* Converts @n elements by the rules of mop_tensor_cast(). The two arrays do not overlap. */
void mop_convert_elements (MopDType from, gconstpointer in, MopDType to, gpointer out, gsize n);

/* Between single and half precision, with the processor's own instructions where it has them. */
void mop_f32_to_f16 (const float *in, guint16 *out, gsize n);
void mop_f16_to_f32 (const guint16 *in, float *out, gsize n);
/* The same bytes on any processor. */
void mop_f32_to_f16_portable (const float *in, guint16 *out, gsize n);
void mop_f16_to_f32_portable (const guint16 *in, float *out, gsize n);

void mop_f32_to_bf16 (const float *in, guint16 *out, gsize n);
void mop_bf16_to_f32 (const guint16 *in, float *out, gsize n);

/* One number of a float type narrower than f32, from and to its bits. */
double mop_minifloat_decode (MopDType dtype, guint bits);
guint mop_minifloat_encode (MopDType dtype, double x);
