/* The part of the driver that differs between kinds of device. */
#pragma once

#include <starpu.h>

extern const enum starpu_worker_archtype device_kind;

/* Copies the vector that is on the calling worker's device to `before`, and then negates it there. */
void negate_on_device(void* vector, float* before);
