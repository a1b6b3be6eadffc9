#pragma once

/// Marks a symbol that the shared libraries export. All their other symbols are hidden.
#define ORRERY_API [[gnu::visibility("default")]]
