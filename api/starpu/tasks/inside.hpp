#pragma once

#include <orrery/team.hpp>

#include "runtime/base.hpp"

namespace orrery::starpu {

/// While it lives, the thread runs the program's code for a task.
class Inside {
 public:
  explicit Inside(starpu_task& task) : Inside{&task, nullptr} {}
  explicit Inside(LightTask& light_task) : Inside{nullptr, &light_task} {}
  Inside(const Inside&) = delete;
  Inside& operator=(const Inside&) = delete;
  ~Inside() { here_ = before_; }

  void join(const Team& team) const {
    here_.member = team.member();
    here_.team = team.size();
  }

 private:
  Inside(starpu_task* task, LightTask* light_task) : here_{here()}, before_{here_} {
    here_.task = task;
    here_.light_task = light_task;
    here_.must_not_block = true;
  }

  Here& here_;
  Here before_;
};

inline void call_back(starpu_task& task, void (*function)(void*), void* argument) {
  if (function == nullptr) return;
  const Inside inside{task};
  guarded([&] { function(argument); });
}

}  // namespace orrery::starpu
