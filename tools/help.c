#include "tools/help.h"

#include "convert/flags.h"

#include <stdio.h>

void
mop_print_flags (void)
{
  const int column = 30;

  printf (
      "Usage: mop-convert MODEL [FLAG...]\n\n"
      "Converts a neural network to OpenVINO IR or ONNX. It takes the flags of mo and ovc.\n\n");
  for (const MopFlag *flag = mop_flags; flag->name; flag++)
    if (flag->role < MOP_FLAG_HARMLESS)
      {
        int width = printf ("  --%s", flag->name);

        for (const char *const *alias = flag->aliases; *alias; alias++)
          width += printf (", %s", *alias);
        if (flag->metavar)
          width += printf (" %s", flag->metavar);
        if (width >= column)
          printf ("\n%*s%s\n", column, "", flag->help);
        else
          printf ("%*s%s\n", column - width, "", flag->help);
      }
  printf ("\nA flag with no value shown may take True or False. Any flag may be abbreviated.\n");
}
