#include <starpu_heteroprio.h>
