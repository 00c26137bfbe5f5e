/* Activation functions that the IR lacks. */
#pragma once

#include "../../../core/graph/idioms.h"

G_BEGIN_DECLS

#define MOP_SELU_ALPHA 1.6732632423543772
#define MOP_SELU_SCALE 1.0507009873554805

typedef enum
{
  MOP_ACTIVATION_DEFAULT, /* what a recurrent cell usually has there */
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

/* For a function that the model picks by name. */
MOP_UNSTABLE MopValue *mop_lower_activation (MopBuilder *b, MopValue *x, MopActivation activation);

MOP_UNSTABLE MopValue *mop_lower_leaky_relu (MopBuilder *b, MopValue *x, gdouble slope);
MOP_UNSTABLE MopValue *mop_lower_selu (MopBuilder *b, MopValue *x, gdouble alpha, gdouble scale);
MOP_UNSTABLE MopValue *mop_lower_swish (MopBuilder *b, MopValue *x, gdouble beta);
MOP_UNSTABLE MopValue *mop_lower_log_sigmoid (MopBuilder *b, MopValue *x);
/* slope * x + offset, kept from 0 to 1. */
MOP_UNSTABLE MopValue *mop_lower_hard_sigmoid (MopBuilder *b, MopValue *x, gdouble slope,
                                               gdouble offset);
/* log (1 + exp (beta * x)) / beta, and x itself where beta * x is above @threshold. */
MOP_UNSTABLE MopValue *mop_lower_soft_plus (MopBuilder *b, MopValue *x, gdouble beta,
                                            gdouble threshold);
/* @otherwise up to @threshold. */
MOP_UNSTABLE MopValue *mop_lower_thresholded_relu (MopBuilder *b, MopValue *x, gdouble threshold,
                                                   gdouble otherwise);
MOP_UNSTABLE MopValue *mop_lower_celu (MopBuilder *b, MopValue *x, gdouble alpha);
/* 0 within @limit of 0, and elsewhere @bias nearer to it. */
MOP_UNSTABLE MopValue *mop_lower_shrink (MopBuilder *b, MopValue *x, gdouble limit, gdouble bias);
/* Either limit may be NULL. If they cross, the upper one wins. */
MOP_UNSTABLE MopValue *mop_lower_clip (MopBuilder *b, MopValue *x, MopValue *low, MopValue *high);

G_END_DECLS
