/* What cuda_only.c expects of the suite that it comes from. */
#pragma once

#include <errno.h>
#include <stdlib.h>

#define STARPU_TEST_SKIPPED 77
#define STARPU_RETURN(status) return (status)
