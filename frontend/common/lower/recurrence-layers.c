/* Recurrent layers on top of each other, in cuDNN's conventions. */
#include "frontend/common/lower/arrays.h"
#include "frontend/common/lower/flatten.h"
#include "frontend/common/lower/recurrence.h"

MopRecurrenceSpec
mop_describe_cudnn_cell (MopCudnnCell cell)
{
  static const MopRecurrenceSpec cells[] = {
    [MOP_CUDNN_LSTM] = { MOP_CELL_LSTM, .gate_order = "ifco" },
    [MOP_CUDNN_GRU] = { MOP_CELL_GRU, .gate_order = "rzh", .linear_before_reset = TRUE },
    [MOP_CUDNN_RNN_TANH] = { MOP_CELL_RNN },
    [MOP_CUDNN_RNN_RELU] = { MOP_CELL_RNN, .activations = { { { MOP_ACTIVATION_RELU } },
                                                            { { MOP_ACTIVATION_RELU } } } },
  };

  return cells[cell];
}

static MopValue *
stack_directions (MopBuilder *b, MopValue *first, MopValue *last, guint n_directions)
{
  return first ? mop_lower_stack (b, (MopValue *[]){ first, last }, n_directions, 0) : NULL;
}

static MopValue *
take_state (MopBuilder *b, MopValue *states, gint64 first, gint64 end)
{
  return states ? mop_permute (b, mop_narrow (b, states, 0, first, end), MOP_INTS (1, 0, 2)) : NULL;
}

static MopValue *
join_states (MopBuilder *b, MopValue **states, gint64 n_layers)
{
  for (gint64 i = 0; i < n_layers; i++)
    states[i] = mop_permute (b, states[i], MOP_INTS (1, 0, 2));
  return n_layers > 1 ? mop_concat (b, states, n_layers, 0) : states[0];
}

MopRecurrence
mop_lower_recurrent_layers (MopBuilder *b, MopValue *x, const MopRecurrenceSpec *spec,
                            const MopRecurrentWeights *weights, gint64 n_layers)
{
  guint n = spec->direction == MOP_BIDIRECTIONAL ? 2 : 1;
  g_autofree MopValue **h = g_new (MopValue *, n_layers), **c = g_new (MopValue *, n_layers);
  MopRecurrenceSpec layer = *spec;

  for (gint64 i = 0; i < n_layers; i++)
    {
      const MopRecurrentWeights *first = weights + i * n, *last = first + n - 1;

      layer.w = stack_directions (b, first->w, last->w, n);
      layer.r = stack_directions (b, first->r, last->r, n);
      layer.bias = stack_directions (b, first->bias, last->bias, n);
      layer.recurrent_bias = stack_directions (b, first->recurrent_bias, last->recurrent_bias, n);
      layer.h = take_state (b, spec->h, i * n, (i + 1) * n);
      layer.c = take_state (b, spec->c, i * n, (i + 1) * n);

      MopRecurrence result = mop_lower_recurrence (b, x, &layer);

      x = mop_lower_flatten (b, mop_permute (b, result.y, MOP_INTS (0, 2, 1, 3)), 2, 4);
      h[i] = result.h;
      c[i] = result.c;
    }

  MopValue *last_h = join_states (b, h, n_layers);

  return (MopRecurrence){ x, last_h,
                          spec->cell == MOP_CELL_LSTM ? join_states (b, c, n_layers) : NULL };
}
