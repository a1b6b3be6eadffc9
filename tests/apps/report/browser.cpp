#include "apps/report/browser.hpp"

#include <fcntl.h>
#include <spawn.h>
#include <sys/wait.h>
#include <unistd.h>

#include <array>
#include <csignal>
#include <system_error>

namespace orrery::report {
namespace {

using Json = nlohmann::json;

/// Chromium reads commands from the one and writes replies to the other.
enum Descriptor : int { command_descriptor = 3, reply_descriptor = 4 };

std::array<int, 2> open_pipe() {
  std::array<int, 2> ends{};
  if (pipe2(ends.data(), O_CLOEXEC) != 0) throw std::system_error{errno, std::generic_category(), "pipe"};
  return ends;
}

std::vector<std::string> command_line(const std::filesystem::path& folder) {
  // Its sandbox cannot start as root or in most containers.
  return {"timeout",
          "--kill-after=5",
          "120",
          "env",
          "HOME=" + folder.string(),
          "chromium",
          "--headless",
          "--no-sandbox",
          "--disable-gpu",
          "--disable-dev-shm-usage",
          "--no-first-run",
          "--no-proxy-server",
          "--disable-background-networking",
          "--disable-component-update",
          "--disable-extensions",
          "--host-resolver-rules=MAP * ~NOTFOUND",
          "--remote-debugging-pipe",
          "--window-size=1280,1200",
          "--user-data-dir=" + (folder / "profile").string()};
}

}  // namespace

Browser::Browser(const std::filesystem::path& folder) {
  start(folder);
  const Json tab = call("Target.createTarget", {{"url", "about:blank"}})["targetId"];
  session_ = call("Target.attachToTarget", {{"targetId", tab}, {"flatten", true}})["sessionId"];
  for (const char* method : {"Page.enable", "Runtime.enable", "Log.enable", "Network.enable"}) call(method);
  call("Page.setLifecycleEventsEnabled", {{"enabled", true}});
}

void Browser::start(const std::filesystem::path& folder) {
  std::signal(SIGPIPE, SIG_IGN);
  const auto commands = open_pipe();
  const auto replies = open_pipe();
  commands_ = commands[1];
  replies_ = replies[0];
  std::vector<std::string> words = command_line(folder);
  std::vector<char*> arguments(words.size() + 1);
  std::ranges::transform(words, arguments.begin(), [](std::string& word) { return word.data(); });

  posix_spawn_file_actions_t actions;
  posix_spawn_file_actions_init(&actions);
  posix_spawn_file_actions_adddup2(&actions, commands[0], command_descriptor);
  posix_spawn_file_actions_adddup2(&actions, replies[1], reply_descriptor);
  posix_spawn_file_actions_addopen(&actions, STDOUT_FILENO, (folder / "browser.log").c_str(),
                                   O_WRONLY | O_CREAT, 0600);
  posix_spawn_file_actions_adddup2(&actions, STDOUT_FILENO, STDERR_FILENO);
  const int error = posix_spawnp(&id_, arguments.front(), &actions, nullptr, arguments.data(), environ);
  posix_spawn_file_actions_destroy(&actions);
  close(commands[0]);
  close(replies[1]);
  if (error != 0) throw std::system_error{error, std::generic_category(), "cannot start Chromium"};
}

Browser::~Browser() {
  close(commands_);  // Chromium ends when this pipe does.
  waitpid(id_, nullptr, 0);
  close(replies_);
}

void Browser::open(const std::filesystem::path& page) {
  const Json loader = call("Page.navigate", {{"url", "file://" + page.string()}})["loaderId"];
  while (loader != Json(last_loaded_)) receive();
}

Json Browser::evaluate(const std::string& expression) {
  const std::string next_frame = "new Promise(done => requestAnimationFrame(() => setTimeout(done)))";
  Json reply = call("Runtime.evaluate", {{"expression", next_frame + ".then(() => (" + expression + "))"},
                                         {"awaitPromise", true},
                                         {"returnByValue", true}});
  if (reply.contains("exceptionDetails")) throw std::runtime_error{expression + ": " + reply.dump()};
  return reply["result"]["value"];
}

Json Browser::call(const std::string& method, const Json& parameters) {
  Json command{{"id", ++last_call_}, {"method", method}, {"params", parameters}};
  if (!session_.empty()) command["sessionId"] = session_;
  const std::string text = command.dump() + '\0';
  if (write(commands_, text.data(), text.size()) != std::ssize(text))
    throw std::runtime_error{"Chromium has ended"};
  Json reply;
  while (reply["id"] != last_call_) reply = receive();
  if (reply.contains("error")) throw std::runtime_error{method + ": " + reply.dump()};
  return reply["result"];
}

Json Browser::receive() {
  while (unread_.find('\0') == std::string::npos) {
    std::array<char, 1 << 16> bytes{};
    const ssize_t count = read(replies_, bytes.data(), bytes.size());
    if (count <= 0) throw std::runtime_error{"Chromium has ended"};
    unread_.append(bytes.data(), count);
  }
  Json message = Json::parse(unread_.c_str());
  unread_.erase(0, unread_.find('\0') + 1);

  const std::string event = message.value("method", "");
  if (event == "Runtime.exceptionThrown" || event == "Runtime.consoleAPICalled" || event == "Log.entryAdded")
    complaints_.push_back(message["params"].dump());
  if (event == "Page.lifecycleEvent" && message["params"]["name"] == "load")
    last_loaded_ = message["params"]["loaderId"];
  if (event == "Network.requestWillBeSent") requests_.push_back(message["params"]["request"]["url"]);
  return message;
}

}  // namespace orrery::report
