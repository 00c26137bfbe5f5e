/* Recurrent layers, with D directions, H hidden units and G gates. */
#pragma once

#include "layout.h"

G_BEGIN_DECLS

typedef enum
{
  MOP_CELL_RNN,
  MOP_CELL_GRU,
  MOP_CELL_LSTM,
} MopCellKind;

typedef enum
{
  MOP_ACTIVATION_DEFAULT, /* what the cell usually has in that place */
  MOP_ACTIVATION_SIGMOID,
  MOP_ACTIVATION_TANH,
  MOP_ACTIVATION_RELU,
  MOP_ACTIVATION_AFFINE,           /* alpha * x + beta */
  MOP_ACTIVATION_LEAKY_RELU,       /* alpha * x below 0 */
  MOP_ACTIVATION_THRESHOLDED_RELU, /* 0 up to alpha */
  MOP_ACTIVATION_SCALED_TANH,      /* alpha * tanh (beta * x) */
  MOP_ACTIVATION_HARD_SIGMOID,     /* alpha * x + beta, kept from 0 to 1 */
  MOP_ACTIVATION_ELU,
  MOP_ACTIVATION_SOFT_SIGN,
  MOP_ACTIVATION_SOFT_PLUS,
} MopActivationKind;

typedef struct
{
  MopActivationKind kind;
  gdouble alpha, beta;
} MopActivation;

typedef struct
{
  MopCellKind cell;
  MopDirection direction;
  /* The order of the gates in the weights: the letters of "fico" for an LSTM and of "zrh" for a
   * GRU, which is also what NULL means. PyTorch, Keras and MXNet have "ifco"; PyTorch and MXNet
   * "rzh". */
  const char *gate_order;

  MopValue *w, *r; /* [D, G * H, in] and [D, G * H, H] */

  /* The rest may be left out. */
  MopValue *bias, *recurrent_bias; /* [D, G * H], added to the products with w and r */
  MopValue *h, *c;                 /* [batch, D, H] */
  MopValue *lengths;               /* [batch]; past its length a sequence gives zeros */

  /* For each direction: that of the gates, of the candidate, and of an LSTM's output. A plain RNN
   * uses the first. */
  MopActivation activations[2][3];
  gdouble clip;                 /* limits what goes into the gates and the candidate */
  gboolean linear_before_reset; /* GRU: reset after the product with r, as cuDNN does */

  MopValue *peepholes;   /* LSTM: [D, 3 * H], for the gates i, o and f */
  gboolean couple_gates; /* LSTM: f is 1 - i */
  gdouble cell_clip;     /* LSTM: limits c */
  /* LSTM: each h is rounded to a multiple of the step, within the limits, as if it were stored. */
  gdouble h_step, h_low, h_high;
  /* LSTM: rounds all of x, and each h, for their products with the weights. */
  MopValue *(*round_factor) (MopBuilder *b, MopValue *x);
} MopRecurrenceSpec;

typedef struct
{
  MopValue *y;     /* [batch, D, time, H] */
  MopValue *h, *c; /* [batch, D, H]; c is NULL unless the cell is an LSTM */
} MopRecurrence;

/* @x is [batch, time, in]. It becomes one of the IR's sequence ops where the runtime computes that
 * rightly at every shape, and a Loop otherwise. */
MOP_UNSTABLE MopRecurrence mop_lower_recurrence (MopBuilder *b, MopValue *x,
                                                 const MopRecurrenceSpec *spec);

MOP_UNSTABLE MopValue *mop_lower_activation (MopBuilder *b, MopValue *x, MopActivation activation);

G_END_DECLS
