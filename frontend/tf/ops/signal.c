/* Fourier transforms. The IR has no complex type, so such a tensor is a bundle of one value, whose
 * last axis holds the real and the imaginary part. */
#include "frontend/tf/tf.h"

#define COMPLEX "complex tensor"

static MopValue *
complex_arg (MopCall *call, guint index)
{
  const MopBundle *bundle = mop_bundle_arg (call, index, COMPLEX);

  return bundle->n_values == 1 ? bundle->values[0] : mop_fail (call->b, "an operand is missing");
}

static MopValue *
give_complex (MopCall *call, MopValue *pairs)
{
  mop_give_item (call, 0, mop_bundle (call, COMPLEX, &pairs, 1, NULL));
  return NULL;
}

static MopValue *
translate_complex (MopBuilder *b, MopCall *call)
{
  MopValue *real = mop_arg (call, 0), *imaginary = mop_arg (call, 1);

  real = mop_broadcast (b, real, mop_shape (b, imaginary), MOP_BROADCAST_BIDIRECTIONAL);
  imaginary = mop_broadcast (b, imaginary, mop_shape (b, real), MOP_BROADCAST_NUMPY);
  return give_complex (call, mop_lower_stack (b, (MopValue *[]){ real, imaginary }, 2, -1));
}

static MopValue *
translate_part (MopBuilder *b, MopCall *call)
{
  return mop_take (b, complex_arg (call, 0), mop_index (b, call->row->variant), -1);
}

static MopValue *
translate_magnitude (MopBuilder *b, MopCall *call)
{
  return mop_reduce_l2 (b, complex_arg (call, 0), MOP_VECTOR (b, -1), FALSE);
}

static MopValue *
translate_conjugate (MopBuilder *b, MopCall *call)
{
  MopValue *x = complex_arg (call, 0);

  return give_complex (call,
                       mop_multiply (b, x, mop_float_vector (b, x->dtype, MOP_FLOATS (1, -1))));
}

/* The op's name says over how many axes it runs: FFT, FFT2D or FFT3D. */
static MopValue *
translate_fourier (MopBuilder *b, MopCall *call)
{
  MopOp op = (MopOp)call->row->variant;
  const char *digit = strpbrk (call->row->op, "23");
  MopValue *x = op == MOP_OP_RDFT ? mop_arg (call, 0) : complex_arg (call, 0);
  gint rank = mop_need_rank (b, x) - (op != MOP_OP_RDFT);
  MopValue *operands[] = {
    x, mop_axis_range (b, MAX (rank - (digit ? *digit - '0' : 1), 0), MAX (rank, 0)), NULL
  };

  if (op == MOP_OP_RDFT || op == MOP_OP_IRDFT)
    operands[2] = mop_as_indices (b, mop_arg (call, 1));
  x = mop_build (b, op, operands, operands[2] ? 3 : 2, NULL);
  return op == MOP_OP_IRDFT ? x : give_complex (call, x);
}

/* clang-format off */
const MopTranslator mop_tf_signal[] = {
  { "Complex",    0, translate_complex },
  { "ComplexAbs", 0, translate_magnitude },
  { "Conj",       0, translate_conjugate },
  { "FFT",        0, translate_fourier, MOP_OP_DFT },
  { "FFT2D",      0, translate_fourier, MOP_OP_DFT },
  { "FFT3D",      0, translate_fourier, MOP_OP_DFT },
  { "IFFT",       0, translate_fourier, MOP_OP_IDFT },
  { "IFFT2D",     0, translate_fourier, MOP_OP_IDFT },
  { "IFFT3D",     0, translate_fourier, MOP_OP_IDFT },
  { "IRFFT",      0, translate_fourier, MOP_OP_IRDFT },
  { "IRFFT2D",    0, translate_fourier, MOP_OP_IRDFT },
  { "IRFFT3D",    0, translate_fourier, MOP_OP_IRDFT },
  { "Imag",       0, translate_part, 1 },
  { "RFFT",       0, translate_fourier, MOP_OP_RDFT },
  { "RFFT2D",     0, translate_fourier, MOP_OP_RDFT },
  { "RFFT3D",     0, translate_fourier, MOP_OP_RDFT },
  { "Real",       0, translate_part, 0 },
  { NULL },
};
/* clang-format on */
