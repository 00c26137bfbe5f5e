/* Where an IR is to run, and where a fault of OpenVINO shows. */
#pragma once

#include "core/base/base.h"

/* MOP_RELEASE (2024, 6) is OpenVINO 2024.6 with all its patch releases. Later ones are greater. */
#define MOP_RELEASE(year, number) ((year)*100 + (number))
#define MOP_OLDEST_RELEASE MOP_RELEASE (2024, 6)

typedef enum
{
  MOP_WITHOUT_VNNI = 1 << 0, /* an x86 processor that sums products of bytes in 16 bits */
  MOP_F16_DEVICE = 1 << 1,   /* a device that computes in f16, as GPUs do */
  /* Every target has to run on both of these. */
  MOP_WITHOUT_AVX512 = 1 << 2, /* an x86 processor with AVX2 at most */
  MOP_WITH_AVX512 = 1 << 3,
} MopHardware;

/* Where a fault shows. What is left at 0 stands for everywhere. Releases that have not been tried
 * count as faulty: @since is the first after a sound one, and @fixed_in the first found sound. */
typedef struct
{
  const char *what; /* a sentence on what OpenVINO does */
  guint since, fixed_in;
  MopHardware only_on;        /* any of these */
  gboolean in_reference_code; /* too, so that `verify` needs the guard for its own reference */
} MopFault;

typedef struct
{
  guint oldest, newest; /* releases; there are none in the target `none` */
  MopHardware hardware; /* that it may have to run on */
} MopTarget;

/* Reads "default", "none", or a list such as "2026.5+,vnni,f32". */
gboolean mop_target_parse (MopTarget *self, const char *text, GError **error);
gboolean mop_target_has_fault (const MopTarget *self, const MopFault *fault);

/* "all", "before 2026.4", "from 2025.0" or "from 2025.0, before 2026.4". */
MOP_FOR_TOOLS char *mop_fault_describe_releases (const MopFault *self);
/* "all", "without VNNI", "f16 devices", both of those, or "without AVX-512". */
MOP_FOR_TOOLS const char *mop_fault_describe_hardware (const MopFault *self);
