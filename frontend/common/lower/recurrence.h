/* Recurrent layers, with D directions, H hidden units and G gates. */
#pragma once

#include "activation.h"
#include "layout.h"

G_BEGIN_DECLS

typedef enum
{
  MOP_CELL_RNN,
  MOP_CELL_GRU,
  MOP_CELL_LSTM,
} MopCellKind;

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

/* The cells of cuDNN, which PyTorch, Paddle and MXNet follow. */
typedef enum
{
  MOP_CUDNN_LSTM,
  MOP_CUDNN_GRU,
  MOP_CUDNN_RNN_TANH,
  MOP_CUDNN_RNN_RELU,
} MopCudnnCell;

MOP_UNSTABLE MopRecurrenceSpec mop_describe_cudnn_cell (MopCudnnCell cell);

/* Those of one layer in one direction, without the axis D. The biases may be NULL. */
typedef struct
{
  MopValue *w, *r, *bias, *recurrent_bias;
} MopRecurrentWeights;

/* Layers that each read the one before, with @weights for every layer and direction in place of
 * those in @spec. All states are [layers * D, batch, H], and y is [batch, time, D * H]. */
MOP_UNSTABLE MopRecurrence mop_lower_recurrent_layers (MopBuilder *b, MopValue *x,
                                                       const MopRecurrenceSpec *spec,
                                                       const MopRecurrentWeights *weights,
                                                       gint64 n_layers);

G_END_DECLS
