#pragma once

/// Marks what the shared libraries export. All else in them is hidden.
#define ORRERY_API [[gnu::visibility("default")]]
