#include <gmock/gmock.h>

#include <fstream>

#include <orrery/predict.hpp>

#include "support/scratch_folder.hpp"
#include "support/world.hpp"

namespace orrery::testing {
namespace {

using ::testing::AllOf;
using ::testing::HasSubstr;

struct MachineFile : ::testing::Test {
  MachineDescription read(const std::string& text) const {
    std::ofstream{folder.path() / "m.json", std::ios::binary} << text;
    return read_machine_file(folder.path() / "m.json");
  }

  ScratchFolder folder;
};

TEST_F(MachineFile, GivesEveryKeyInSecondsAndBytes) {
  const MachineDescription machine = read(R"({
    "nodes": 8, "ranks_per_node": 2, "cores": 32, "memory_gib": 1.5, "cpu": {"gflops": 40},
    "gpus": {"count": 4, "model": "G", "memory_gib": 80, "link": {"gbytes_per_second": 50}},
    "network": {"latency_us": 2, "gbytes_per_second": 12.5}})");
  EXPECT_EQ(std::tie(machine.nodes, machine.ranks_per_node, machine.cores), std::tuple(8, 2, 32));
  EXPECT_EQ(machine.memory, 3U << 29);
  EXPECT_EQ(machine.core.flops_per_second, 40e9);
  EXPECT_EQ(machine.network.latency, 2e-6);
  EXPECT_EQ(machine.network.bytes_per_second, 12.5e9);
  ASSERT_EQ(machine.gpus.size(), 4U);
  EXPECT_EQ(machine.gpus[3].processor.model, "G");
  EXPECT_EQ(machine.gpus[3].memory, std::size_t{80} << 30);
  EXPECT_EQ(machine.gpus[3].link.bytes_per_second, 50e9);
  EXPECT_EQ(machine.gpus[3].link.latency, std::nullopt);
}

TEST_F(MachineFile, HasThisMachinesCoresByDefault) {
  const MachineDescription here = describe_this_machine();
  EXPECT_EQ(read("{}").cores, here.cores);
  EXPECT_EQ(read("{}").core.model, here.core.model);
  EXPECT_EQ(read("{}").nodes, std::nullopt);
}

TEST_F(MachineFile, MayBeSavedAsEditorsDo) {
  EXPECT_EQ(read("\xef\xbb\xbf{ // Ours.\r\n\t\"cores\": 12.0 /* a socket */\r\n}\r\n\r\n").cores, 12);
}

TEST_F(MachineFile, IsRefusedWithTheCause) {
  const std::pair<std::string, const char*> cases[] = {
      {"", "not JSON"},
      {"[]", "must be an object"},
      {R"({"cores": 4,})", "line 1, column 13"},
      {R"({"core": 4})", "there is no key \"core\": use nodes"},
      {R"({"cores": 4, "cores": 8})", "\"cores\" is given twice"},
      {R"({"cores": "4"})", "cores must be a number from 1 to 4096"},
      {R"({"cores": 2.5})", "whole number"},
      {R"({"network": {"gbytes_per_second": 0}})", "network.gbytes_per_second must be"},
      {R"({"cpu": {}})", "cpu needs a model or gflops"},
      {R"({"gpus": {"gflops": 1000}})", "gpus needs memory_gib"},
      {std::string(1000, '['), "nested too deeply"},
      {std::string(2 << 20, ' '), "larger than 1 MiB"}};
  for (const auto& bad : cases) {
    EXPECT_THAT(message_of<SettingError>([&] { read(bad.first); }),
                AllOf(HasSubstr("m.json"), HasSubstr(bad.second)));
  }
  EXPECT_THAT(message_of<SettingError>([&] { read_machine_file(folder.path() / "absent"); }),
              HasSubstr("No such file"));
}

}  // namespace
}  // namespace orrery::testing
