#include "ops/metrics.h"

#include <fmt/core.h>
#include <prometheus/text_serializer.h>

#include <limits>

#include "base/bytes.h"

namespace pgsluice {
namespace {

using prometheus::MetricType;
using Labels = std::vector<prometheus::ClientMetric::Label>;

constexpr std::array<const char*, std::tuple_size_v<Counters::ByOperation>> operation_names{
    "insert", "update", "delete", "truncate", "message", "snapshot"};

class Page {
 public:
  explicit Page(const std::string& slot) : slot_(slot) {}

  void begin(MetricType type, std::string_view name, std::string_view help) {
    families_.push_back(
        {fmt::format("pgsluice_{}{}", name, type == MetricType::Counter ? "_total" : ""),
         std::string(help),
         type,
         {}});
  }

  template <class Number>
  prometheus::ClientMetric& add(Number value, Labels labels = {}) {
    prometheus::ClientMetric& series = families_.back().metric.emplace_back();
    labels.insert(labels.begin(), {"slot", slot_});
    series.label = std::move(labels);
    series.counter.value = series.gauge.value = static_cast<double>(value);
    return series;
  }

  template <class Number>
  void gauge(std::string_view name, std::string_view help, Number value, Labels labels = {}) {
    begin(MetricType::Gauge, name, help);
    add(value, std::move(labels));
  }

  std::string text() const { return prometheus::TextSerializer().Serialize(families_); }

 private:
  const std::string& slot_;
  std::vector<prometheus::MetricFamily> families_;
};

// Prometheus refuses a whole page for one label that is not UTF-8.
std::string table_label(const std::string& table) {
  return table.empty() || !is_utf8(table) ? "(other)" : table;
}

void add_state(Page& page, const Report& report) {
  page.gauge("build_info", "Always 1.", 1, {{"version", PGSLUICE_VERSION}});
  page.gauge("healthy", "1 if /healthz answers 200.", report.healthy());
  page.begin(MetricType::Gauge, "state", "1 for the state that the shipper is in.");
  for (const std::string_view name : state_names) {
    if (name == state_names.at(static_cast<size_t>(State::stopped))) break;
    page.add(name == report.state_name(), {{"state", std::string(name)}});
  }
  if (report.lag_s) {
    page.gauge("lag_seconds", "Every commit older than this is in Kafka.", *report.lag_s);
  }
  page.gauge("unfinished_copies", "Tables whose copy is running or waiting.",
             report.status.unfinished_copies);
  if (const std::optional<CopyProgress>& copy = report.status.copy) {
    // With no label for the table, since each of thousands would leave a series behind.
    page.gauge("current_copy_rows", "Rows sent by the running copy.", copy->rows);
    page.gauge("current_copy_estimated_rows", "The server's estimate of its table's rows.",
               copy->estimated_rows);
  }
}

void add_slot(Page& page, const SlotUsage& slot) {
  page.gauge("lag_bytes", "WAL that has not been confirmed to the slot.", slot.lag_bytes);
  page.gauge("retained_wal_bytes", "WAL that the slot keeps on disk.", slot.retained_bytes);
  if (!slot.headroom_bytes) return;
  page.gauge("wal_headroom_bytes", "WAL that can be written before the slot is lost.",
             *slot.headroom_bytes);
}

void add_counters(Page& page, const Counters& counters) {
  for (const NamedCounter& counter : named_counters) {
    if (counter.help.empty()) continue;
    page.begin(MetricType::Counter, counter.name, counter.help);
    page.add(counters.*counter.member);
  }
  page.begin(MetricType::Counter, "left_out", "Changes that made no record, on purpose.");
  for (const NamedCounter& counter : named_counters) {
    if (!counter.help.empty()) continue;
    page.add(counters.*counter.member, {{"reason", std::string(counter.name)}});
  }
}

void add_rows(Page& page, const Counters& counters) {
  std::map<std::pair<std::string, std::string>, uint64_t> rows;
  for (const auto& [table, counts] : counters.by_table) {
    for (size_t i = 0; i < counts.size(); ++i) {
      if (counts.at(i) > 0) rows[{table_label(table), operation_names.at(i)}] += counts.at(i);
    }
  }
  page.begin(MetricType::Counter, "rows", "Changes and copied rows, by table and operation.");
  for (const auto& [names, count] : rows) {
    page.add(count, {{"table", names.first}, {"operation", names.second}});
  }
}

void add_latencies(Page& page, const Latencies& latencies) {
  page.begin(MetricType::Histogram, "commit_to_ack_seconds",
             "From a change's commit until Kafka had its records.");
  prometheus::ClientMetric::Histogram& histogram = page.add(0).histogram;
  histogram.sample_sum = latencies.sum_s;
  for (size_t i = 0; i < latencies.counts.size(); ++i) {
    histogram.sample_count += latencies.counts.at(i);
    histogram.bucket.push_back(
        {histogram.sample_count, i < Latencies::bounds_s.size()
                                     ? Latencies::bounds_s.at(i)
                                     : std::numeric_limits<double>::infinity()});
  }
}

}  // namespace

std::string metrics_text(const Report& report, const std::string& slot) {
  Page page(slot);
  add_state(page, report);
  if (report.slot) add_slot(page, *report.slot);
  add_counters(page, report.status.counters);
  add_rows(page, report.status.counters);
  add_latencies(page, report.status.counters.latencies);
  return page.text();
}

}  // namespace pgsluice
