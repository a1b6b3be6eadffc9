#include "apps/cli/process.hpp"

#include <fcntl.h>
#include <spawn.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

#include <csignal>
#include <cstdlib>
#include <sstream>
#include <system_error>
#include <utility>

namespace orrery::cli {

Process::Process(const Words& env_arguments, const Words& command, const std::filesystem::path& folder,
                 const std::filesystem::path& out, const std::filesystem::path& err) {
  Words words{"timeout", "--kill-after=10", "60", "env"};
  // Then the child alone gets the signal, and once: a second one stops mpirun from tidying up.
  if (command.front() == "mpirun") words.insert(words.begin() + 1, "--foreground");
  words.insert(words.end(), env_arguments.begin(), env_arguments.end());
  words.insert(words.end(), command.begin(), command.end());
  std::vector<char*> arguments;
  for (std::string& word : words) arguments.push_back(word.data());
  arguments.push_back(nullptr);

  constexpr int for_writing = O_WRONLY | O_CREAT | O_TRUNC | O_NOCTTY;
  posix_spawn_file_actions_t actions;
  posix_spawn_file_actions_init(&actions);
  posix_spawn_file_actions_addopen(&actions, STDIN_FILENO, "/dev/null", O_RDONLY, 0);
  posix_spawn_file_actions_addopen(&actions, STDOUT_FILENO, out.c_str(), for_writing, 0600);
  posix_spawn_file_actions_addopen(&actions, STDERR_FILENO, err.c_str(), for_writing, 0600);
  posix_spawn_file_actions_addchdir_np(&actions, folder.c_str());
  const int error = posix_spawnp(&id_, arguments.front(), &actions, nullptr, arguments.data(), environ);
  posix_spawn_file_actions_destroy(&actions);
  if (error != 0) throw std::system_error{error, std::generic_category(), "cannot start " + command.front()};
}

Process::~Process() {
  if (id_ == 0) return;
  kill(id_, SIGTERM);
  wait();
}

int Process::wait() {
  int status = 0;
  rusage usage{};
  if (wait4(std::exchange(id_, 0), &status, 0, &usage) < 0) return -1;
  peak_bytes_ = static_cast<std::size_t>(usage.ru_maxrss) * 1024;
  return WIFEXITED(status) ? WEXITSTATUS(status) : 128 + WTERMSIG(status);
}

bool is_in_path(const std::string& program) {
  const char* path = std::getenv("PATH");
  std::istringstream folders{path != nullptr ? path : ""};
  for (std::string folder; std::getline(folders, folder, ':');) {
    if (access((std::filesystem::path{folder} / program).c_str(), X_OK) == 0) return true;
  }
  return false;
}

}  // namespace orrery::cli
