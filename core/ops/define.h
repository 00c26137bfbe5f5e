/* Included by a family's source file just before its .def file, to turn rows into MopOpInfo. */
#pragma once

#include "core/ops/infer.h"

/* clang-format off */
#define MOP_AS_NAME(input) #input,
#define MOP_AS_TALLY(item) "."
#define MOP_AS_SPEC(attr) MOP_CALL (MOP_AS_SPEC_, MOP_ROW_##attr)
#define MOP_AS_SPEC_(kind, Type, field, name, choices) { name, kind, choices },

#define MOP_CHOICES(...)
#define MOP_VARIADIC_OP(...) MOP_OP (__VA_ARGS__, .variadic = TRUE)
#define MOP_OP(Name, name_, opset_, inputs_, attrs_, ...) \
  const MopOpInfo mop_row_##Name = { \
    .name = #Name, \
    .opset = (opset_), \
    .inputs = (const char *const[]){ MOP_EACH (MOP_AS_NAME, inputs_) NULL }, \
    .n_inputs = sizeof ("" MOP_EACH (MOP_AS_TALLY, inputs_)) - 1, \
    .attrs = (const MopAttrSpec[]){ MOP_EACH (MOP_AS_SPEC, attrs_) { NULL } }, \
    .n_attrs = sizeof ("" MOP_EACH (MOP_AS_TALLY, attrs_)) - 1, \
    __VA_ARGS__ \
  };
/* clang-format on */
