#include "report/render/page.hpp"

#include <nlohmann/json.hpp>

#include "report/render/packed_column.hpp"
#include "report/render/summary.hpp"

namespace orrery::report {
namespace {

using Json = nlohmann::ordered_json;

constexpr double nanoseconds = 1000;

Json rank_data(const Recording& recording) {
  Json ranks = Json::object();
  auto& members = ranks.get_ref<Json::object_t&>();
  for (std::size_t number = 0; number < recording.ranks.size(); ++number) {
    const Rank& rank = recording.ranks[number];
    if (rank.described)
      members.emplace_back(std::to_string(number), Json{{"host", rank.host}, {"policy", rank.policy}});
  }
  return ranks;
}

Json use_data(const Analysis& analysis) {
  const auto shares_of = [&](const TimeUse& use) {
    Json shares = Json::array();
    for (const double time : use.amounts) shares.push_back(analysis.share_of(time));
    return shares;
  };
  Json ranks = Json::array();
  for (const auto& [rank, use] : analysis.ranks)
    ranks.push_back({{"rank", rank}, {"shares", shares_of(use)}});
  return {{"names", use_names}, {"shares", shares_of(analysis.use)}, {"ranks", std::move(ranks)}};
}

Json traffic_data(const Traffic& traffic) {
  PackedColumn from;
  PackedColumn to;
  PackedColumn messages;
  PackedColumn bytes;
  for (const Link& link : traffic.links) {
    from.add(link.from);
    to.add(link.to);
    messages.add(link.messages);
    bytes.add(link.bytes);
  }
  return {{"from", from.text()}, {"to", to.text()}, {"messages", messages.text()}, {"bytes", bytes.text()}};
}

Json memory_data(const std::vector<MemoryCurve>& curves, double origin) {
  Json list = Json::array();
  for (const MemoryCurve& curve : curves) {
    PackedColumn times;
    PackedColumn bytes;
    for (const MemoryCurve::Step& step : curve.steps) {
      times.add((step.time - origin) * nanoseconds);
      bytes.add(step.bytes);
    }
    list.push_back({{"rank", curve.rank},
                    {"name", curve.memory},
                    {"peak", curve.peak},
                    {"times", times.text()},
                    {"bytes", bytes.text()}});
  }
  return list;
}

/// Without a '<', nothing in the data can end its script element.
void append_escaped(std::string& page, std::string_view json) {
  for (const char character : json) {
    if (character == '<')
      page += "\\u003c";
    else
      page += character;
  }
}

}  // namespace

std::string report_as_page(std::string_view title, const Recording& recording, const Analysis& analysis,
                           const Verdict& verdict) {
  const Interval whole = extent(recording);
  const Period& period = analysis.period;
  const Json data{
      {"title", visible(title)},
      {"summary", summary_as_json(recording, analysis, verdict)},
      {"texts", recording.texts.all()},
      {"length", whole.length() * nanoseconds},
      {"period", {(period.start - whole.start) * nanoseconds, (period.end - whole.start) * nanoseconds}},
      {"ranks", rank_data(recording)},
      {"use", use_data(analysis)},
      {"traffic", traffic_data(analysis.traffic)},
      {"memory", memory_data(analysis.memory, whole.start)},
      {"timeline", timeline_data(recording, analysis, whole.start)}};
  std::string page{page_before_data};
  append_escaped(page, dump(data));
  page += page_after_data;
  return page;
}

}  // namespace orrery::report
