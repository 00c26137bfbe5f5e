/* Recurrent layers and their cells. */
#include "frontend/pytorch/pytorch.h"

/* Between PyTorch's [time, batch, features] and the lowering's order. */
static MopValue *
swap_time (MopCall *call, MopValue *x)
{
  return mop_get_bool (call, "batch_first", FALSE) ? x
                                                   : mop_permute (call->b, x, MOP_INTS (1, 0, 2));
}

static MopValue *
translate_layers (MopBuilder *b, MopCall *call)
{
  MopValue *x = mop_torch_arg (call, "input");
  MopTorchList states = mop_torch_list (call, "hx"), parameters = mop_torch_list (call, "params");
  guint n_directions = 1 + mop_get_bool (call, "bidirectional", FALSE),
        each = mop_get_bool (call, "has_biases", FALSE) ? 4 : 2;
  gint64 n_layers = mop_need_int (call, "num_layers");

  if (mop_get_bool (call, "train", FALSE) && mop_need_float (call, "dropout") != 0)
    return mop_torch_refuse_training (b);
  if (n_layers < 1 || parameters.n / (n_directions * each) != n_layers
      || parameters.n % (n_directions * each) != 0
      || states.n != 1U + (call->row->variant == MOP_CUDNN_LSTM))
    return mop_refuse (b,
                       "it has %u parameters and %u states, as with proj_size; save the program "
                       "after run_decompositions()",
                       parameters.n, states.n);

  MopRecurrenceSpec spec = mop_describe_cudnn_cell (call->row->variant);
  g_autofree MopRecurrentWeights *weights = g_new (MopRecurrentWeights, parameters.n / each);

  for (guint i = 0; i < parameters.n / each; i++)
    {
      MopValue **own = parameters.at + (gsize)i * each;

      weights[i] = (MopRecurrentWeights){ own[0], own[1], each > 2 ? own[2] : NULL,
                                          each > 2 ? own[3] : NULL };
    }
  spec.direction = n_directions == 2 ? MOP_BIDIRECTIONAL : MOP_FORWARD;
  spec.h = states.at[0];
  spec.c = states.n > 1 ? states.at[1] : NULL;

  MopRecurrence result =
      mop_lower_recurrent_layers (b, swap_time (call, x), &spec, weights, n_layers);

  mop_give (call, 1, result.h);
  if (result.c)
    mop_give (call, 2, result.c);
  return swap_time (call, result.y);
}

static MopValue *
add_axis (MopBuilder *b, MopValue *x, gint64 axis)
{
  return x ? mop_add_axes (b, x, MOP_INTS (axis)) : NULL;
}

/* A sequence of one step. */
static MopValue *
translate_cell (MopBuilder *b, MopCall *call)
{
  MopRecurrenceSpec spec = mop_describe_cudnn_cell (call->row->variant);
  MopTorchList states = mop_torch_list (call, "hx");

  spec.w = add_axis (b, mop_torch_arg (call, "w_ih"), 0);
  spec.r = add_axis (b, mop_torch_arg (call, "w_hh"), 0);
  spec.bias = add_axis (b, mop_torch_optional (call, "b_ih"), 0);
  spec.recurrent_bias = add_axis (b, mop_torch_optional (call, "b_hh"), 0);
  spec.h = add_axis (b, states.at[0], 1);
  spec.c = add_axis (b, states.n > 1 ? states.at[1] : NULL, 1);

  MopRecurrence result =
      mop_lower_recurrence (b, add_axis (b, mop_torch_arg (call, "input"), 1), &spec);

  if (result.c)
    mop_give (call, 1, mop_drop_axes (b, result.c, MOP_INTS (1)));
  return mop_drop_axes (b, result.h, MOP_INTS (1));
}

/* clang-format off */
const MopTranslator mop_torch_recurrent_rows[] = {
  MOP_TORCH_ROW ("gru", translate_layers, MOP_CUDNN_GRU,
      "input hx params has_biases num_layers dropout train bidirectional batch_first"),
  MOP_TORCH_ROW ("gru_cell", translate_cell, MOP_CUDNN_GRU, "input hx w_ih w_hh b_ih b_hh"),
  MOP_TORCH_ROW ("lstm", translate_layers, MOP_CUDNN_LSTM,
      "input hx params has_biases num_layers dropout train bidirectional batch_first"),
  MOP_TORCH_ROW ("lstm_cell", translate_cell, MOP_CUDNN_LSTM, "input hx w_ih w_hh b_ih b_hh"),
  MOP_TORCH_ROW ("rnn_relu", translate_layers, MOP_CUDNN_RNN_RELU,
      "input hx params has_biases num_layers dropout train bidirectional batch_first"),
  MOP_TORCH_ROW ("rnn_relu_cell", translate_cell, MOP_CUDNN_RNN_RELU, "input hx w_ih w_hh b_ih b_hh"),
  MOP_TORCH_ROW ("rnn_tanh", translate_layers, MOP_CUDNN_RNN_TANH,
      "input hx params has_biases num_layers dropout train bidirectional batch_first"),
  MOP_TORCH_ROW ("rnn_tanh_cell", translate_cell, MOP_CUDNN_RNN_TANH, "input hx w_ih w_hh b_ih b_hh"),
  { NULL },
};
/* clang-format on */
