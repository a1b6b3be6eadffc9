// How models are printed and drawn, for models whose every number is known.

#include <gmock/gmock.h>

#include <nlohmann/json.hpp>

#include "models/log_axis.hpp"
#include "models/phrases.hpp"
#include "models/views.hpp"

namespace orrery::cli {
namespace {

using ::testing::AllOf;
using ::testing::HasSubstr;
using ::testing::Not;

const ModelSeries by_power{
    .hardware = "core",
    .variant = 1,
    .width = 4,
    .points = {{.operand_bytes = {8, 16}, .size = 10, .count = 7, .seconds = {0.3, 0.25}, .median = 0.25},
               {.size = 100, .count = 1, .seconds = {20}, .median = 20}},
    .regression = Regression{.form = Fit::power_plus_constant, .a = 0.002, .b = 2, .c = 0.1, .error = 0.125}};

const ModelSeries by_terms{
    .hardware = "gpu",
    .points = {{.terms = {{"m", 1}, {"k", 2}}, .count = 1, .seconds = {1}, .median = 1},
               {.terms = {{"m", 5}, {"k", 2}}, .count = 1, .seconds = {13}, .median = 13}},
    .regression = Regression{.form = Fit::linear, .c = 2, .coefficients = {{"m", 3}, {"k", -2}}}};

const ModelSeries instant{.hardware = "core", .points = {{.count = 1, .seconds = {0}}}};

int occurrences(const std::string& text, const std::string& part) {
  int count = 0;
  for (auto at = text.find(part); at != std::string::npos; at = text.find(part, at + 1)) ++count;
  return count;
}

TEST(ModelText, GivesTheSamplesTheFitAndItsError) {
  EXPECT_THAT(model_as_text({"f", {by_power, by_terms, instant}}),
              AllOf(HasSubstr("f on core, variant 1, width 4\n"
                              "fit: seconds = 0.002 n^2 + 0.1, median error 12.5%\n"
                              "  n = 10, operand bytes 8 16\n"
                              "    measured 7, median 0.25 s, fitted 0.3 s (+20.0%)\n"
                              "    samples 3.000e-01 2.500e-01\n"),
                    HasSubstr("fit: seconds = 2 + 3 m - 2 k,"), HasSubstr("n = 0, m = 5, k = 2\n"),
                    HasSubstr("f on core\nno fit\n")));
}

TEST(ModelJson, GivesTheSamplesTheFitAndItsError) {
  const auto series = nlohmann::json::parse(model_as_json({"f", {by_power, by_terms, instant}})).at("series");
  EXPECT_EQ(series[0].at("count"), 8);
  EXPECT_EQ(series[0].at("fit").dump(),
            R"({"a":0.002,"b":2.0,"c":0.1,"error":0.125,"form":"power_plus_constant"})");
  EXPECT_EQ(series[0].at("points")[0].at("seconds").dump(), "[0.3,0.25]");
  EXPECT_EQ(series[1].at("fit").at("coefficients")[1].dump(), R"({"name":"k","value":-2.0})");
  EXPECT_EQ(series[1].at("points")[1].at("fitted"), 13);
  EXPECT_TRUE(series[2].at("fit").is_null());
}

TEST(ModelPlot, HasEachSampleMedianAndFit) {
  const std::string svg = model_as_svg({"f", {by_power, instant}});
  EXPECT_EQ(occurrences(svg, "<circle"), 4 + 3);
  EXPECT_EQ(occurrences(svg, "<polyline"), 1);
  EXPECT_THAT(svg, AllOf(HasSubstr("median error 12.5%"), Not(HasSubstr("nan")), Not(HasSubstr("inf")),
                         Not(HasSubstr(">fitted seconds<"))));
}

TEST(ModelPlot, OfAFitToOtherTermsThanTheSizeIsOverTheFittedSeconds) {
  EXPECT_THAT(model_as_svg({"f", {by_terms}}),
              AllOf(HasSubstr(">fitted seconds<"), Not(HasSubstr(">size n<"))));
}

TEST(LogAxis, SpansWholePowersOfTenAndKeepsAPlaceForZero) {
  const LogAxis axis{{0.02, 7}, 0, 300};
  EXPECT_DOUBLE_EQ(axis.position(0.1), 100);
  EXPECT_DOUBLE_EQ(axis.position(HUGE_VAL), 300);
  EXPECT_EQ(axis.ticks().front().label, "1e-2");
  const LogAxis with_zero{{0, 1}, 0, 300};
  EXPECT_EQ(with_zero.ticks().front().label, "0");
  EXPECT_LT(with_zero.position(0), with_zero.position(1));
}

TEST(ModelNames, StayTextEverywhere) {
  const std::string name = "<b>&\033[2J\n\xc2\x9b\xff{}";
  ModelSeries series = by_terms;
  series.hardware = name;
  series.regression->coefficients[0].name = name;
  for (ModelPoint& point : series.points) point.terms[0].name = name;
  const StoredModel model{name, {series}};
  for (const std::string& output : {model_as_text(model), model_as_json(model), model_as_svg(model),
                                    list_as_text(name, {model}), list_as_json(name, {model})}) {
    EXPECT_EQ(output.find_first_of("\033\x9b\xff"), std::string::npos) << output;
    EXPECT_THAT(output, HasSubstr("[2J\\n"));
  }
  EXPECT_THAT(model_as_svg(model), AllOf(HasSubstr("&lt;b&gt;&amp;"), Not(HasSubstr("<b>"))));
  EXPECT_EQ(printable("größe"), "größe");
}

TEST(ModelNames, GiveAPlainFileInTheCurrentFolder) {
  EXPECT_EQ(plot_file_name("dtrsm_left"), "dtrsm_left.svg");
  EXPECT_EQ(plot_file_name("../a/b"), "___a_b.svg");
  EXPECT_EQ(plot_file_name("-rf\n"), "_rf_.svg");
  EXPECT_EQ(plot_file_name(""), "_.svg");
  EXPECT_EQ(plot_file_name(std::string(999, 'x')).size(), 64 + 4);
}

}  // namespace
}  // namespace orrery::cli
