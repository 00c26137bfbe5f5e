/* What the quantized ops share with their float twins. */
#pragma once

#include "frontend/common/lower/lower.h"
#include "frontend/onnx/onnx.h"

/* Reads the attributes strides, dilations, pads and auto_pad. */
MopWindow mop_onnx_get_window (MopCall *call);
/* Conv, with the attributes of @call and these operands. @bias may be NULL. */
MopValue *mop_onnx_convolve (MopCall *call, MopValue *x, MopValue *filter, MopValue *bias);
/* The attributes of a pooling op that has a kernel. */
MopPoolSpec mop_onnx_get_pool (MopCall *call, MopPoolKind kind);
