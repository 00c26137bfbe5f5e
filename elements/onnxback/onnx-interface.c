/* ONNX has no state, and nobody can change a model's static sizes later. */
#include "core/graph/state.h"
#include "core/rewrite/run.h"
#include "elements/onnxback/lowering.h"

extern const MopPassInfo mop_pass_static_shape;

static void
settle_interface (MopBuilder *b, MopPassRun *run)
{
  if (!mop_pass_run_is_in_body (run))
    mop_variables_to_ports (b);
  mop_pass_static_shape.function (b, run);
}

MOP_DEFINE_PASS (onnx_interface, "onnx-interface",
                 "Turn state into inputs and outputs, and fold static shapes", MOP_LOWERING,
                 .function = settle_interface);
