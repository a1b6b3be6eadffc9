#include <gmock/gmock.h>

#include <orrery/error.hpp>

#include "settings/table.hpp"

namespace orrery::core {
namespace {

using ::testing::AllOf;
using ::testing::ElementsAre;
using ::testing::HasSubstr;
using ::testing::ThrowsMessage;

TEST(Settings, TheProgramWinsOverTheEnvironment) {
  const Settings settings =
      read_settings({.cpus = 3}, {"ORRERY_CPUS=5", "ORRERY_CUDA=1", "ORRERY_HOME=/a b"});
  EXPECT_EQ(settings.cpus, 3);
  EXPECT_EQ(settings.cuda, 1);
  EXPECT_EQ(settings.home, "/a b");
  EXPECT_EQ(settings.policy, std::nullopt);
}

TEST(Settings, BlanksAndWindowsLineEndsAreNotPartOfAValue) {
  const Settings settings = read_settings({}, {"ORRERY_CPUS= 4\r", "ORRERY_POLICY=lws\r", "ORRERY_CUDA="});
  EXPECT_EQ(settings.cpus, 4);
  EXPECT_EQ(settings.policy, "lws");
  EXPECT_EQ(settings.cuda, std::nullopt);
}

TEST(Settings, ABadValueIsRefusedWithWhatIsAllowed) {
  for (const std::string value : {"many", "-1", "2.5", "4097", "99999999999999999999"}) {
    EXPECT_THAT([&] { read_settings({}, {"ORRERY_CPUS=" + value}); },
                ThrowsMessage<SettingError>(
                    AllOf(HasSubstr("ORRERY_CPUS"), HasSubstr(value), HasSubstr("0 to 4096"))));
  }
  EXPECT_THROW(read_settings({.window = 0}, {}), SettingError);
}

TEST(Settings, SizesTakeTheUsualUnits) {
  const auto size = [](const std::string& text) {
    return read_settings({}, {"ORRERY_HOST_MEMORY=" + text}).host_memory;
  };
  EXPECT_EQ(size("4096"), 4096U);
  for (const char* text : {"1536M", "1536m", "1536MB", "1536 MiB", "1.5G", "1572864K"})
    EXPECT_EQ(size(text), 1536U << 20) << text;
  for (const char* text : {"0", "-1M", "M", "1,5G", "12Q", "nan", "1e30"})
    EXPECT_THROW(size(text), SettingError) << text;
}

TEST(Settings, UnknownNamesAreFound) {
  EXPECT_THAT(unknown_settings({"ORRERY_CPU=1", "ORRERY_CPUS=1", "PATH=/bin", "ORRERY_CPUSS="}),
              ElementsAre("ORRERY_CPU", "ORRERY_CPUSS"));
}

TEST(Settings, EachIsDescribedWithItsOrigin) {
  const auto rows =
      describe_settings({.cpus = 3, .cuda = 1, .policy = "lws"}, {.cpus = 3}, {"ORRERY_CUDA=1"});
  ASSERT_EQ(rows.size(), setting_names().size());
  const auto row = [&](std::string_view name) {
    return *std::ranges::find(rows, name, &SettingInForce::name);
  };
  EXPECT_EQ(row("ORRERY_CPUS").value, "3");
  EXPECT_EQ(row("ORRERY_CPUS").source, "program");
  EXPECT_EQ(row("ORRERY_CUDA").source, "environment");
  EXPECT_EQ(row("ORRERY_POLICY").source, "default");
}

}  // namespace
}  // namespace orrery::core
