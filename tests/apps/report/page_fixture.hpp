#pragma once

#include <gmock/gmock.h>

#include <fstream>

#include "apps/cli/process.hpp"
#include "apps/report/browser.hpp"
#include "apps/report/trace_builder.hpp"
#include "report/render/page.hpp"
#include "support/scratch_folder.hpp"

namespace orrery::report {

using cli::is_in_path;
using cli::Process;
using cli::Words;

struct Point {
  double x = 0;
  double y = 0;
};

/// A report in a browser. Anything on its console fails the test.
class Page : public ::testing::Test {
 protected:
  void SetUp() override {
    if (!is_in_path("chromium")) GTEST_SKIP() << "chromium is not installed";
    browser.emplace(folder.path());
  }

  void TearDown() override {
    if (browser) {
      EXPECT_THAT(browser->complaints(), ::testing::IsEmpty());
    }
  }

  void open(const TraceBuilder& trace, std::string_view title = "run.json") {
    const Recording recording = trace.read();
    const Analysis analysis = trace.analyse();
    const std::filesystem::path file = folder.path() / (std::to_string(++pages) + ".html");
    std::ofstream{file} << report_as_page(title, recording, analysis, judge(recording, analysis));
    browser->open(file);
  }

  std::string text_of(const std::string& id) { return browser->evaluate("byId('" + id + "').textContent"); }

  /// Where the timeline shows that many microseconds in that row.
  Point point_at(double time, int row) {
    const Json point = browser->evaluate("((box, row) => [box.x + timeline.x(" + std::to_string(1000 * time) +
                                         "), box.y + row.y + row.height / 2])" +
                                         "(timeline.canvas.getBoundingClientRect(), timeline.rows[" +
                                         std::to_string(row) + "])");
    return {point[0], point[1]};
  }

  void mouse(const std::string& type, Point point, Json more = {{"button", "left"}, {"clickCount", 1}}) {
    more.update({{"type", type}, {"x", point.x}, {"y", point.y}});
    browser->call("Input.dispatchMouseEvent", more);
  }

  void click(Point point) {
    mouse("mousePressed", point);
    mouse("mouseReleased", point);
  }

  void press(const std::string& selector) {
    browser->evaluate("document.querySelector('" + selector + "').click()");
  }

  /// From a copy of the timeline, since Chromium warns of a canvas that is read often.
  Json colour_at(Point point) {
    return browser->evaluate(R"((([x, y]) => {
      const box = timeline.canvas.getBoundingClientRect(), copy = new OffscreenCanvas(1, 1).getContext('2d');
      copy.drawImage(timeline.canvas, -Math.floor(x - box.x), -Math.floor(y - box.y));
      return [...copy.getImageData(0, 0, 1, 1).data].slice(0, 3);
    }))" + ('(' + Json{point.x, point.y}.dump() + ')'));
  }

  testing::ScratchFolder folder;
  std::optional<Browser> browser;
  int pages = 0;
};

}  // namespace orrery::report
