/* The launch line that a command line stands for. */
#pragma once

#include "tools/convert/flags.h"

/* The path of the .xml file, for @arguments that have given a line. */
char *mop_choose_output (MopArguments *arguments);

char *mop_spell_line (MopArguments *arguments, GError **error);
